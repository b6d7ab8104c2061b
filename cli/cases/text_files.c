#include "cli/cases/text_files.h"

#include "cli/cases/draft.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Windows editors start UTF-8 with a byte order mark, which is skipped.
static FILE *open_text(const char *path, Failure *failure)
{
    FILE *stream = fopen(path, "rb");
    int first = stream ? fgetc(stream) : EOF;
    if (!stream)
        set_failure(failure, TAMIS_INVALID, "cannot read %s: %s", path, strerror(errno));
    else if (first != 0xef || fgetc(stream) != 0xbb || fgetc(stream) != 0xbf)
        ungetc(first, stream);
    return stream;
}

json_t *read_json(const char *path, Failure *failure)
{
    FILE *stream = open_text(path, failure);
    if (!stream)
        return NULL;
    json_error_t error;
    json_t *root = json_loadf(stream, JSON_REJECT_DUPLICATES, &error);
    if (!root && ferror(stream))
        set_failure(failure, TAMIS_INVALID, "cannot read %s: %s", path, strerror(errno));
    else if (!root)
        set_failure(failure, TAMIS_INVALID, "%s:%d:%d: not valid JSON in UTF-8: %s", path,
                    error.line, error.column, error.text);
    fclose(stream);
    return root;
}

static bool read_line(FILE *stream, Draft *line)
{
    line->size = 0;
    for (int byte = 0; byte != '\n' && (byte = fgetc(stream)) != EOF;)
        draft_add_bytes(line, &(char){(char)byte}, 1);
    return line->size > 0;
}

bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure)
{
    FILE *stream = open_text(path, failure);
    if (!stream)
        return false;
    Draft line = {0};
    bool taken = true;
    for (size_t number = 1; taken && read_line(stream, &line); number++) {
        taken = strlen(line.text) == line.size || REJECT(failure, "this is not text in UTF-8");
        while (line.size > 0 && isspace((unsigned char)line.text[line.size - 1]))
            line.text[--line.size] = '\0';
        taken = taken && take(user, line.text, failure);
        if (!taken)
            set_failure(failure, TAMIS_INVALID, "%s:%zu: %s", path, number, failure->text);
    }
    taken =
        taken && (!ferror(stream) || REJECT(failure, "cannot read %s: %s", path, strerror(errno)));
    free(line.text);
    fclose(stream);
    return taken;
}

char *content_of(char *line)
{
    line += strspn(line, " \t");
    return *line && *line != '#' ? line : NULL;
}
