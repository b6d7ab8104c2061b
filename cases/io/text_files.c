#include "cases/io/text_files.h"

#include "api/base/text_file.h"
#include "cases/io/draft.h"

#include <stdlib.h>
#include <string.h>

static bool read_text(const char *path, char **text, Failure *failure)
{
    return succeeded(tms_text_read(path, SIZE_MAX / 4, text), failure);
}

static size_t length_of_string(const char *quoted)
{
    size_t length = 1;
    while (quoted[length] && quoted[length] != '"')
        length += 1 + (quoted[length] == '\\' && quoted[length + 1]);
    return length + (quoted[length] != '\0');
}

static void add_word(Draft *out, const char *word, size_t length)
{
    static const char *const respelt[][2] = {
        {"NaN", "\"nan\""}, {"Infinity", "\"inf\""}, {"-Infinity", "\"-inf\""}, {"-0", "-0.0"}};
    for (int i = 0; i < COUNT_OF(respelt); i++) {
        if (strlen(respelt[i][0]) == length && strncmp(word, respelt[i][0], length) == 0) {
            draft_add(out, respelt[i][1]);
            return;
        }
    }
    const char *digits = word + (word[0] == '-'),
               *largest = word[0] == '-' ? "9223372036854775808" : "9223372036854775807";
    size_t count = strspn(digits, "0123456789");
    bool is_huge =
        digits + count == word + length &&
        (count > I64_DIGITS || (count == I64_DIGITS && strncmp(digits, largest, count) > 0));
    draft_add(out, is_huge ? "\"" : "");
    draft_add_bytes(out, word, length);
    draft_add(out, is_huge ? "\"" : "");
}

// Python writes numbers that Jansson refuses, or reads as others. Here they become strings.
static char *with_numbers_respelt(const char *text)
{
    static const char ends[] = "\",:[]{} \t\r\n";
    Draft draft = {0};
    for (size_t length; *text; text += length) {
        length = strcspn(text, ends);
        if (length > 0) {
            add_word(&draft, text, length);
        } else {
            length = *text == '"' ? length_of_string(text) : 1;
            draft_add_bytes(&draft, text, length);
        }
    }
    return draft_end(&draft);
}

json_t *read_json(const char *path, Failure *failure)
{
    char *text;
    if (!read_text(path, &text, failure))
        return NULL;
    char *respelt = with_numbers_respelt(text);
    free(text);
    json_error_t error;
    json_t *root = json_loads(respelt, JSON_REJECT_DUPLICATES, &error);
    if (!root)
        set_failure(failure, TAMIS_INVALID, "%s:%d:%d: not valid JSON in UTF-8: %s", path,
                    error.line, error.column, error.text);
    free(respelt);
    return root;
}

bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure)
{
    char *text, *line;
    if (!read_text(path, &text, failure))
        return false;
    bool taken = true;
    char *rest = text;
    for (size_t number = 1; taken && (line = tms_text_next_line(&rest)); number++) {
        taken = take(user, line, failure);
        if (!taken)
            set_failure(failure, TAMIS_INVALID, "%s:%zu: %s", path, number, failure->text);
    }
    free(text);
    return taken;
}

char *content_of(char *line)
{
    line += strspn(line, " \t");
    return *line && *line != '#' ? line : NULL;
}
