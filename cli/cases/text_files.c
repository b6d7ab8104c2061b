#include "cli/cases/text_files.h"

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

bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure)
{
    FILE *stream = open_text(path, failure);
    if (!stream)
        return false;
    char *line = NULL;
    size_t room = 0;
    bool taken = true;
    for (ssize_t length, number = 1; taken && (length = getline(&line, &room, stream)) >= 0;
         number++) {
        taken = strlen(line) == (size_t)length || REJECT(failure, "this is not text in UTF-8");
        while (length > 0 && isspace((unsigned char)line[length - 1]))
            line[--length] = '\0';
        taken = taken && take(user, line, failure);
        if (!taken)
            set_failure(failure, TAMIS_INVALID, "%s:%zd: %s", path, number, failure->text);
    }
    taken =
        taken && (!ferror(stream) || REJECT(failure, "cannot read %s: %s", path, strerror(errno)));
    free(line);
    fclose(stream);
    return taken;
}

char *content_of(char *line)
{
    line += strspn(line, " \t");
    return *line && *line != '#' ? line : NULL;
}
