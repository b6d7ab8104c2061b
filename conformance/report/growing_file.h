// A file that is whole after each addition, even if the process is killed, at a cost in proportion
// to its size. It is a body, then spaces for the body to grow into, then an ending.
#ifndef CONFORMANCE_REPORT_GROWING_FILE_H
#define CONFORMANCE_REPORT_GROWING_FILE_H

#include "cases/io/failure.h"

#include <stddef.h>

// It starts as zeros but for the path. With no path, the calls do nothing.
typedef struct {
    const char *path;
    char *body;
    size_t size, capacity;
    bool is_open; // on disk, with the fields below
    int descriptor;
    size_t room_start, room_end;
    Failure failure; // the first
} GrowingFile;

// Until the file has been published, this only collects the text.
void growing_file_append(GrowingFile *file, const char *text, const char *ending);
// Adds text that is not valid by itself, or takes some back. Either needs publishing.
void growing_file_stage(GrowingFile *file, size_t kept_size, const char *text);
void growing_file_publish(GrowingFile *file, const char *ending);

// Writes the file without its spaces, or with a NULL ending not at all. False if any write failed.
bool growing_file_close(GrowingFile *file, const char *ending, Failure *failure);

#endif
