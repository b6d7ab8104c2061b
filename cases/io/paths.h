// Which file a path names, and which files this command reads and writes.
#ifndef CASES_IO_PATHS_H
#define CASES_IO_PATHS_H

#include "cases/io/failure.h"

// These give text to free.
char *folder_of(const char *path);
// The absolute path with every link followed. Neither the file nor its folders need exist.
char *resolved_path(const char *path);

bool is_separator(char character);
bool is_absolute(const char *path);
const char *file_name_of(const char *path);
bool is_same_file(const char *a, const char *b);

// From now on, this process and its children never replace or remove that file, by any name.
// `path` may be NULL.
void protect_input(const char *path);
bool is_input(const char *path);
bool require_no_input(const char *path, Failure *failure);

// Reserves a file for one of the command's options, so that a clash shows before anything is
// written. It fails for an input, and for a file that is reserved under another option or name.
bool claim_output(const char *option, const char *path, Failure *failure);

#endif
