#include "conformance/report/baseline.h"

#include "cases/io/files.h"
#include "cases/io/text_files.h"
#include "conformance/report/report.h"

#include <stdlib.h>

typedef struct {
    const char *name, *status;
} Known;

// Without the space and the quotes round it, which a spreadsheet may add.
static char *unwrapped(char *field)
{
    static const char wrapping[] = " \t\"";
    for (char *end = field + strlen(field); end > field && strchr(wrapping, end[-1]);)
        *--end = '\0';
    return field + strspn(field, wrapping);
}

// Cuts the content of a line up in place. With no comma, a spreadsheet's or a person's other ways
// to part the fields serve.
static bool parse_line(char *line, Known *known, Failure *failure)
{
    line[strcspn(line, "#")] = '\0';
    char *end = line + strcspn(line, strchr(line, ',') ? "," : "; \t");
    char *status = end + strspn(end, ",; \t\"");
    status[strcspn(status, ",; \t\"")] = '\0';
    *end = '\0';
    char *name = unwrapped(line);
    percent_decode(name);
    *known = (Known){.name = name, .status = status[0] ? status : "Fail"};
    return !status[0] || strcmp(status, "Fail") == 0 || strcmp(status, "Crash") == 0 ||
           strcmp(status, "Timeout") == 0 ||
           REJECT(failure, "the status is \"%s\", but must be Fail, Crash or Timeout", status);
}

static bool read_line(void *baseline, char *line, Failure *failure)
{
    Known known;
    if (!content_of(line))
        return true;
    return parse_line(content_of(line), &known, failure) &&
           (json_object_set_new(baseline, known.name, json_string(known.status)) == 0 ||
            REJECT(failure, "the name is not UTF-8"));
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

typedef struct {
    json_t *judged; // for each name, the word of a failure that has no line yet, or else null
    Draft *out;
} Update;

// A case that was skipped was not judged. One that ran many times has failed if any run did.
static json_t *judged_names(const json_t *results)
{
    json_t *judged = json_object();
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i);
        const char *name = text_in(result, "name"), *word = failure_word(result);
        if (!has_status(result, "skip") && !json_is_string(json_object_get(judged, name)))
            json_object_set_new(judged, name, word ? json_string(word) : json_null());
    }
    return judged;
}

static void print_entry(Draft *out, const char *name, const char *word, const char *comment)
{
    char *encoded = percent_encoded(name);
    draft_print(out, "%s,%s%s%s\n", encoded, word, comment[0] ? " " : "", comment);
    free(encoded);
}

static bool copy_line(void *user, char *line, Failure *failure)
{
    Update *update = user;
    char *copy = format_text("%s", line);
    Known known = {.name = "", .status = ""};
    bool is_read = !content_of(copy) || parse_line(content_of(copy), &known, failure);
    const json_t *now = json_object_get(update->judged, known.name);
    const char *word = json_string_value(now);
    if (!now || (word && strcmp(word, known.status) == 0))
        draft_print(update->out, "%s\n", line);
    else if (word)
        print_entry(update->out, known.name, word, line + strcspn(line, "#"));
    if (word)
        json_object_set_new(update->judged, known.name, json_null());
    free(copy);
    return is_read;
}

static char *revise(const char *path, void *judged, Failure *failure)
{
    Draft draft = {0};
    Update update = {.judged = judged, .out = &draft};
    bool is_read = true;
    if (has_contents(path))
        is_read = read_lines(path, copy_line, &update, failure);
    else
        draft_add(update.out, "# Known failures, for tamis check --baseline\n");
    for (void *at = json_object_iter(judged); at; at = json_object_iter_next(judged, at)) {
        const char *word = json_string_value(json_object_iter_value(at));
        if (word)
            print_entry(update.out, json_object_iter_key(at), word, "");
    }
    char *text = draft_end(&draft);
    if (is_read)
        return text;
    free(text);
    return NULL;
}

bool baseline_update(const char *path, const json_t *results, Failure *failure)
{
    json_t *judged = judged_names(results);
    bool written = update_file(path, revise, judged, failure);
    json_decref(judged);
    return written;
}
