// Reading files of text.
#ifndef CASES_IO_TEXT_FILES_H
#define CASES_IO_TEXT_FILES_H

#include "cases/io/failure.h"

#include <jansson.h>

enum { I64_DIGITS = 19 };

// NULL on a failure. NaN and Infinity become the strings "nan" and "inf", and an integer past the
// range of i64 the string of its digits.
json_t *read_json(const char *path, Failure *failure);

// Calls `take` with each line, without the space at its end.
bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure);

// A line without the space before it, or NULL if it is empty or a # comment.
char *content_of(char *line);

#endif
