#ifndef CLI_CASES_FILES_H
#define CLI_CASES_FILES_H

#include "cli/cases/failure.h"

#include <jansson.h>

// Creates a folder and any above it.
bool make_folders(const char *path, Failure *failure);

// NULL on a failure.
json_t *read_json(const char *path, Failure *failure);

// Calls `take` with each line that is not empty or a # comment, without the space round it.
bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure);

// Writes a header and a body under another name, then renames: the file is whole or untouched.
bool write_whole_file(const char *path, const void *header, size_t header_size, const void *body,
                      size_t body_size, Failure *failure);

#endif
