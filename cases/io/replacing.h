// What replacing a file needs and libuv lacks. Each gives a descriptor or 0, or a negative code.
#ifndef CASES_IO_REPLACING_H
#define CASES_IO_REPLACING_H

#include "cases/io/files.h"
#include "cases/io/system.h"

// A file with no name leaves nothing behind if the process is killed. Only Linux has them.
int create_unnamed(const char *folder, int mode);
int give_name(int descriptor, const char *path);

// From the file's target, which `old` describes.
int copy_permissions(const NewFile *file, const uv_stat_t *old);

int duplicate(int descriptor);
// Waits for the lock, which ends as the descriptor is closed.
int lock_folder(const char *folder);

#endif
