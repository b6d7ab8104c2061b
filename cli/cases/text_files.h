// Reading files of text.
#ifndef CLI_CASES_TEXT_FILES_H
#define CLI_CASES_TEXT_FILES_H

#include "cli/cases/failure.h"

#include <jansson.h>

// NULL on a failure.
json_t *read_json(const char *path, Failure *failure);

// Calls `take` with each line, without the space at its end.
bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure);

// A line without the space before it, or NULL if it is empty or a # comment.
char *content_of(char *line);

#endif
