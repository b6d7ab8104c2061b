#include "cases/io/replacing.h"

#include <io.h>
#include <stdlib.h>

int create_unnamed(const char *folder, int mode)
{
    (void)folder;
    (void)mode;
    return UV_ENOTSUP;
}

int give_name(int descriptor, const char *path)
{
    (void)descriptor;
    (void)path;
    return UV_ENOTSUP;
}

// A file system with no access lists has none to lose.
int copy_permissions(const NewFile *file, const uv_stat_t *old)
{
    enum { LARGEST_LIST = 1 << 17 };
    (void)old;
    void *list = allocate(LARGEST_LIST);
    DWORD size;
    int code = 0;
    if (GetFileSecurityA(file->target, DACL_SECURITY_INFORMATION, list, LARGEST_LIST, &size) &&
        !SetFileSecurityA(file->temporary, DACL_SECURITY_INFORMATION, list))
        code = uv_translate_sys_error((int)GetLastError());
    free(list);
    return code;
}

int duplicate(int descriptor)
{
    int copy = _dup(descriptor);
    return copy < 0 ? UV_EMFILE : copy;
}

// A folder cannot be locked, so a file in it stands for it, and goes as it is closed. While it is
// going, it is denied to others just as in a folder that cannot be written.
int lock_folder(const char *folder)
{
    enum { PAUSE_MS = 5, MOST_DENIALS = 100 };
    char *path = format_text("%s/.tamis.lock", folder);
    int flags = UV_FS_O_CREAT | UV_FS_O_WRONLY | UV_FS_O_EXLOCK | UV_FS_O_TEMPORARY;
    int lock = FILE_CALL(open, path, flags, 0666);
    for (int denials = 0; lock == UV_EBUSY || (lock == UV_EPERM && denials++ < MOST_DENIALS);) {
        uv_sleep(PAUSE_MS);
        lock = FILE_CALL(open, path, flags, 0666);
    }
    free(path);
    return lock;
}
