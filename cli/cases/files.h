#ifndef CLI_CASES_FILES_H
#define CLI_CASES_FILES_H

#include "cli/cases/failure.h"

// Creates a folder and any above it.
bool make_folders(const char *path, Failure *failure);

// Writes a header and a body under another name, then renames: the file is whole or untouched.
bool write_whole_file(const char *path, const void *header, size_t header_size, const void *body,
                      size_t body_size, Failure *failure);

#endif
