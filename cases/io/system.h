// The operating system, through libuv. On Windows this brings all of windows.h, so keep it out
// of headers that many files include.
#ifndef CASES_IO_SYSTEM_H
#define CASES_IO_SYSTEM_H

#include <stdbool.h>
#include <sys/stat.h>
#include <uv.h>
#ifndef _WIN32
#include <unistd.h> // for the modes of access(), which libuv defines on Windows
#endif

// Calls uv_fs_FUNCTION and waits. It gives the result, or a negative code for error_text().
#define FILE_CALL(function, ...) uv_fs_##function(NULL, renew_file_request(), __VA_ARGS__, NULL)

// What the latest call left, such as `statbuf` or `ptr`. Only the main thread makes any.
extern uv_fs_t file_request;
uv_fs_t *renew_file_request(void);

const char *error_text(int code);

static inline bool is_of_type(const uv_stat_t *found, unsigned type)
{
    return (found->st_mode & S_IFMT) == type;
}

// Follows links. `found` is all zeros after a failure.
int examine(const char *path, uv_stat_t *found);

// An offset of -1 is the descriptor's own.
int write_all(int descriptor, const char *bytes, size_t count, int64_t offset);

#endif
