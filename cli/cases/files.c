#define _GNU_SOURCE // NOLINT: for O_TMPFILE and flock
#include "cli/cases/files.h"

#include "cli/cases/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/xattr.h>
#endif

static bool cannot_write(const char *path, Failure *failure)
{
    return REJECT(failure, "cannot write %s: %s", path, strerror(errno));
}

bool make_folders(const char *path, Failure *failure)
{
    char *folder = format_text("%s/", path);
    bool made = true;
    for (char *slash = strchr(folder + 1, '/'); slash && made; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        struct stat existing;
        if (mkdir(folder, 0777) != 0) {
            int error = errno;
            if (stat(folder, &existing) != 0 || !S_ISDIR(existing.st_mode))
                made = REJECT(failure, "cannot create folder %s: %s", folder, strerror(error));
        }
        *slash = '/';
    }
    free(folder);
    return made;
}

// The descriptor that a link such as /dev/stdout leads to, or -1.
static int standard_stream_at(const char *path)
{
    struct stat link, found, stream;
    if (lstat(path, &link) != 0 || !S_ISLNK(link.st_mode) || stat(path, &found) != 0)
        return -1;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fstat(descriptor, &stream) == 0 && stream.st_dev == found.st_dev &&
            stream.st_ino == found.st_ino)
            return descriptor;
    }
    return -1;
}

bool is_stream(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && !S_ISDIR(found.st_mode) &&
           (!S_ISREG(found.st_mode) || standard_stream_at(path) >= 0);
}

bool has_contents(const char *path)
{
    struct stat found;
    return stat(path, &found) == 0 && found.st_size > 0 && !is_stream(path);
}

// Renaming asks only the folder's permission, and root needs none, so the file is asked here.
static bool require_replaceable(const char *path, Failure *failure)
{
    struct stat found;
    if (!require_no_input(path, failure))
        return false;
    if (!file_name_of(path)[0])
        return REJECT(failure, "cannot write \"%s\": it is not a file's name", path);
    if (stat(path, &found) != 0)
        return errno == ENOENT || cannot_write(path, failure);
    if (S_ISDIR(found.st_mode))
        return REJECT(failure, "cannot write %s: it is a folder", path);
    if (!(found.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)))
        return REJECT(failure, "cannot write %s: it is read-only", path);
    return access(path, W_OK) == 0 || cannot_write(path, failure);
}

bool remove_file(const char *path, Failure *failure)
{
    if (access(path, F_OK) != 0)
        return true;
    return require_replaceable(path, failure) &&
           (unlink(path) == 0 || REJECT(failure, "cannot remove %s: %s", path, strerror(errno)));
}

static char *temporary_name(const char *target)
{
    static unsigned serial;
    int folder_length = (int)(file_name_of(target) - target);
    return format_text("%.*s.tamis.%ld.%u", folder_length, target, (long)getpid(), serial++);
}

// A file with no name leaves nothing behind if the process is killed. Not every system has them.
static void create_beside_target(NewFile *file, mode_t mode)
{
#ifdef O_TMPFILE
    char *folder = folder_of(file->target);
    if (access("/proc/self/fd", X_OK) == 0) // through which it gets its name
        file->descriptor = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
    free(folder);
    if (file->descriptor >= 0)
        return;
#endif
    char *name = temporary_name(file->target);
    file->descriptor = open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
    if (file->descriptor >= 0)
        file->temporary = name;
    else
        free(name);
}

// With an access list, the mode's bits for the group are only a mask over that list.
static bool copy_access_list(int descriptor, const char *old_path)
{
#ifdef __linux__
    static const char name[] = "system.posix_acl_access";
    static char list[1 << 16];
    ssize_t size = getxattr(old_path, name, list, sizeof list);
    if (size > 0)
        return fsetxattr(descriptor, name, list, (size_t)size, 0) == 0;
    fremovexattr(descriptor, name); // the folder's default list, which the old file did not have
#else
    (void)descriptor;
    (void)old_path;
#endif
    return true;
}

// Only root can give a file away. Where not even the group can be kept, its rights do not pass to
// another.
static bool copy_permissions(int descriptor, const char *old_path, const struct stat *old)
{
    bool keeps_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                       fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
    mode_t kept = S_IRWXU | S_IRWXO | (keeps_group ? S_IRWXG : 0);
    return copy_access_list(descriptor, old_path) && fchmod(descriptor, old->st_mode & kept) == 0;
}

static bool open_stream(NewFile *file)
{
    int standard = standard_stream_at(file->path);
    fflush(stdout);
    file->descriptor = standard >= 0 ? dup(standard) : open(file->path, O_WRONLY | O_CLOEXEC);
    return file->descriptor >= 0;
}

static bool open_replacement(NewFile *file)
{
    struct stat old;
    file->target = resolved_path(file->path);
    bool exists = stat(file->target, &old) == 0;
    create_beside_target(file, exists ? old.st_mode & S_IRWXU : 0666);
    return file->descriptor >= 0 &&
           (!exists || copy_permissions(file->descriptor, file->target, &old));
}

static bool write_all(int descriptor, const char *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = write(descriptor, bytes + done, count - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool file_set_add(FileSet *set, const char *path, const void *header, size_t header_size,
                  const void *body, size_t body_size, Failure *failure)
{
    if (!require_replaceable(path, failure))
        return false;
    set->files = resize(set->files, (size_t)(set->count + 1) * sizeof *set->files);
    NewFile *file = &set->files[set->count++];
    *file = (NewFile){.path = format_text("%s", path), .descriptor = -1};
    bool is_open = is_stream(path) ? open_stream(file) : open_replacement(file);
    // A network file system reports a full disk only when a descriptor is closed.
    bool written = is_open && write_all(file->descriptor, header, header_size) &&
                   write_all(file->descriptor, body, body_size) &&
                   close(dup(file->descriptor)) == 0;
    return written || cannot_write(path, failure);
}

// A link cannot replace a file, so one with no name gets a name first.
static bool put_in_place(NewFile *file)
{
    if (!file->temporary) {
        char own[32];
        snprintf(own, sizeof own, "/proc/self/fd/%d", file->descriptor);
        file->temporary = temporary_name(file->target);
        if (linkat(AT_FDCWD, own, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) != 0)
            return false;
    }
    if (rename(file->temporary, file->target) != 0)
        return false;
    free(file->temporary);
    file->temporary = NULL;
    return true;
}

bool file_set_commit(FileSet *set, Failure *failure)
{
    for (int i = 0; i < set->count; i++) {
        if (set->files[i].target && !put_in_place(&set->files[i]))
            return cannot_write(set->files[i].path, failure);
    }
    return true;
}

void file_set_free(FileSet *set)
{
    for (int i = 0; i < set->count; i++) {
        NewFile *file = &set->files[i];
        if (file->temporary)
            unlink(file->temporary);
        if (file->descriptor >= 0)
            close(file->descriptor);
        free(file->path);
        free(file->target);
        free(file->temporary);
    }
    free(set->files);
    *set = (FileSet){0};
}

bool require_writable(const char *path, Failure *failure)
{
    if (is_stream(path)) // opening a pipe would end its reader
        return require_no_input(path, failure);
    FileSet trial = {0};
    bool is_writable = file_set_add(&trial, path, "", 0, "", 0, failure);
    file_set_free(&trial);
    return is_writable;
}

bool reserve_file(const char *option, const char *path, Failure *failure)
{
    return !path || (claim_output(option, path, failure) && require_writable(path, failure));
}

bool write_whole_file(const char *path, const void *header, size_t header_size, const void *body,
                      size_t body_size, Failure *failure)
{
    FileSet set = {0};
    bool written = file_set_add(&set, path, header, header_size, body, body_size, failure) &&
                   file_set_commit(&set, failure);
    file_set_free(&set);
    return written;
}

// The lock is on the folder, since each update makes the file another one.
bool update_file(const char *path, char *(*revise)(const char *path, void *user, Failure *failure),
                 void *user, Failure *failure)
{
    char *target = resolved_path(path), *folder = folder_of(target);
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    char *text = revise(path, user, failure);
    bool written = text && write_whole_file(path, text, strlen(text), "", 0, failure);
    close(lock);
    free(text);
    free(folder);
    free(target);
    return written;
}
