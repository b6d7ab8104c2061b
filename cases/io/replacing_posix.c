#define _GNU_SOURCE // NOLINT: for O_TMPFILE and flock
#include "cases/io/replacing.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

static int or_code(int result)
{
    return result < 0 ? -errno : result;
}

// It gets its name through /proc. Android's security policy forbids that link.
int create_unnamed(const char *folder, int mode)
{
#if defined(O_TMPFILE) && !defined(__ANDROID__)
    if (access("/proc/self/fd", X_OK) == 0)
        return FILE_CALL(open, folder, O_TMPFILE | O_WRONLY, mode);
#endif
    (void)folder;
    (void)mode;
    return UV_ENOTSUP;
}

int give_name(int descriptor, const char *path)
{
    char own[32];
    snprintf(own, sizeof own, "/proc/self/fd/%d", descriptor);
    return or_code(linkat(AT_FDCWD, own, AT_FDCWD, path, AT_SYMLINK_FOLLOW));
}

// With an access list, the mode's bits for the group are only a mask over that list.
static int copy_access_list(const NewFile *file)
{
#ifdef __linux__
    static const char name[] = "system.posix_acl_access";
    static char list[1 << 16];
    ssize_t size = getxattr(file->target, name, list, sizeof list);
    if (size > 0)
        return or_code(fsetxattr(file->descriptor, name, list, (size_t)size, 0));
    fremovexattr(file->descriptor, name); // the folder's default list, which the old file lacked
#endif
    (void)file;
    return 0;
}

// Only root can give a file away. Where not even the group can be kept, its rights do not pass to
// another.
int copy_permissions(const NewFile *file, const uv_stat_t *old)
{
    bool keeps_group = fchown(file->descriptor, (uid_t)old->st_uid, (gid_t)old->st_gid) == 0 ||
                       fchown(file->descriptor, (uid_t)-1, (gid_t)old->st_gid) == 0;
    mode_t kept = S_IRWXU | S_IRWXO | (keeps_group ? S_IRWXG : 0);
    int code = copy_access_list(file);
    return code == 0 ? or_code(fchmod(file->descriptor, (mode_t)old->st_mode & kept)) : code;
}

int duplicate(int descriptor)
{
    return or_code(dup(descriptor));
}

int lock_folder(const char *folder)
{
    int lock = FILE_CALL(open, folder, O_RDONLY, 0);
    flock(lock, LOCK_EX);
    return lock;
}
