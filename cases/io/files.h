// The one way to write a file. It is whole or untouched, even if the process is killed. A link is
// followed, and a file that is replaced keeps its mode and owner. Neither an input (see paths.h)
// nor a read-only file is replaced or removed.
#ifndef CASES_IO_FILES_H
#define CASES_IO_FILES_H

#include "cases/io/failure.h"

#include <stdio.h>

// Creates a folder and any above it.
bool make_folders(const char *path, Failure *failure);

// Whether writing to the path would replace a file that has something in it.
bool has_contents(const char *path);
// A pipe, a device, or a name for standard output. It is written through, and never replaced.
bool is_stream(const char *path);
bool is_terminal(FILE *stream);

// Finds what would stop the file from being written, without touching it.
bool require_writable(const char *path, Failure *failure);
// The same, and claim_output(). `path` may be NULL.
bool reserve_file(const char *option, const char *path, Failure *failure);

// A file that is not there is no failure.
bool remove_file(const char *path, Failure *failure);

// A file that is written, but not yet in its place.
typedef struct {
    char *path;
    char *target;    // where the path leads, or NULL for a stream
    char *temporary; // NULL while it has no name
    int descriptor;
} NewFile;

// Files that are all written before any takes its place. It starts as {0}.
typedef struct {
    NewFile *files;
    int count;
} FileSet;

bool file_set_add(FileSet *set, const char *path, const void *header, size_t header_size,
                  const void *body, size_t body_size, Failure *failure);
bool file_set_commit(FileSet *set, Failure *failure);
// Discards what was not committed.
void file_set_free(FileSet *set);

// A set of one.
bool write_whole_file(const char *path, const void *header, size_t header_size, const void *body,
                      size_t body_size, Failure *failure);

// Writes the text that `revise` makes from the file, unless that is NULL for a failure. Processes
// that update one file take turns, so that none loses what another has added.
bool update_file(const char *path, char *(*revise)(const char *path, void *user, Failure *failure),
                 void *user, Failure *failure);

#endif
