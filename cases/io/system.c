#include "cases/io/system.h"

#include <string.h>

uv_fs_t file_request;

uv_fs_t *renew_file_request(void)
{
    uv_fs_req_cleanup(&file_request);
    return &file_request;
}

// In the system's own words, where libuv's codes are the system's.
const char *error_text(int code)
{
#ifdef _WIN32
    return uv_strerror(code);
#else
    return strerror(-code);
#endif
}

int examine(const char *path, uv_stat_t *found)
{
    int code = FILE_CALL(stat, path);
    *found = code == 0 ? file_request.statbuf : (uv_stat_t){0};
    return code;
}

int write_all(int descriptor, const char *bytes, size_t count, int64_t offset)
{
    enum { MOST_AT_ONCE = 1 << 30 };
    for (size_t done = 0; done < count;) {
        size_t left = count - done;
        const uv_buf_t part =
            uv_buf_init((char *)bytes + done, left < MOST_AT_ONCE ? (unsigned)left : MOST_AT_ONCE);
        int written =
            FILE_CALL(write, descriptor, &part, 1, offset < 0 ? -1 : offset + (int64_t)done);
        if (written < 0)
            return written;
        done += (size_t)written;
    }
    return 0;
}
