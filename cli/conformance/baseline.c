#include "cli/conformance/baseline.h"

#include "cli/cases/files.h"
#include "cli/cases/text_files.h"
#include "cli/conformance/session.h"

#include <stdlib.h>

// The words are those of deqp-runner's baselines. NULL for a result that is no failure.
static const char *failure_word(const json_t *result)
{
    if (has_status(result, "pass") || has_status(result, "skip"))
        return NULL;
    return has_status(result, "crash") ? "Crash" : has_status(result, "hang") ? "Timeout" : "Fail";
}

static bool read_line(void *baseline, char *line, Failure *failure)
{
    line = content_of(line);
    if (!line)
        return true;
    line[strcspn(line, "#")] = '\0';
    char *comma = strchr(line, ',');
    char *word = comma ? comma + 1 + strspn(comma + 1, " \t") : NULL;
    if (word)
        word[strcspn(word, " \t")] = '\0';
    const char *status = word ? word : "Fail";

    line[strcspn(line, ", \t")] = '\0';
    if (strcmp(status, "Fail") != 0 && strcmp(status, "Crash") != 0 &&
        strcmp(status, "Timeout") != 0)
        return REJECT(failure, "the status is \"%s\", but must be Fail, Crash or Timeout", status);
    return json_object_set_new(baseline, line, json_string(status)) == 0 ||
           REJECT(failure, "the name is not UTF-8");
}

bool baseline_read(const char *path, json_t *baseline, Failure *failure)
{
    return read_lines(path, read_line, baseline, failure);
}

void baseline_apply(const json_t *baseline, json_t *result)
{
    const char *known = text_in(baseline, text_in(result, "name")), *word = failure_word(result);
    if (word && strcmp(word, known) == 0)
        json_object_set(result, "known", json_true());
    if (known[0] && has_status(result, "pass"))
        json_object_update_new(result, json_pack("{sb, ss}", "unexpected_pass", true, "message",
                                                 "it passes, but the baseline says that it fails"));
}

bool baseline_write(const char *path, const json_t *results, Failure *failure)
{
    char *text = format_text("# Known failures, for tamis check --baseline\n");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        if (failure_word(result))
            append_text(&text, "%s,%s\n", text_in(result, "name"), failure_word(result));
    }
    bool written = write_whole_file(path, text, strlen(text), "", 0, failure);
    free(text);
    return written;
}
