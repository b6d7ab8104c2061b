#include "cases/io/files.h"

#include "cases/io/paths.h"
#include "cases/io/replacing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Takes the result of a call.
static bool was_written(int code, const char *path, Failure *failure)
{
    return code >= 0 || REJECT(failure, "cannot write %s: %s", path, error_text(code));
}

// A start of the path that is a drive or a server can be neither made nor examined. So a failure
// counts only if the whole is no folder in the end.
bool make_folders(const char *path, Failure *failure)
{
    bool has_failed = false, is_folder = false;
    for (const char *end = path + (path[0] != '\0');; end++) {
        if (*end && !is_separator(*end))
            continue;
        char *folder = format_text("%.*s", (int)(end - path), path);
        int code = FILE_CALL(mkdir, folder, 0777);
        uv_stat_t found;
        is_folder = examine(folder, &found) == 0 && is_of_type(&found, S_IFDIR);
        if (!is_folder && !has_failed)
            set_failure(failure, TAMIS_INVALID, "cannot create folder %s: %s", folder,
                        error_text(code));
        has_failed = !is_folder;
        free(folder);
        if (!*end)
            return is_folder;
    }
}

// The descriptor that a link such as /dev/stdout leads to, or -1.
static int standard_stream_at(const char *path)
{
    uv_stat_t found;
    const uv_stat_t *other = &file_request.statbuf;
    if (FILE_CALL(lstat, path) != 0 || !is_of_type(other, S_IFLNK) || examine(path, &found) != 0)
        return -1;
    for (int descriptor = 1; descriptor <= 2; descriptor++) {
        if (FILE_CALL(fstat, descriptor) == 0 && other->st_dev == found.st_dev &&
            other->st_ino == found.st_ino)
            return descriptor;
    }
    return -1;
}

bool is_stream(const char *path)
{
    uv_stat_t found;
    return examine(path, &found) == 0 && !is_of_type(&found, S_IFDIR) &&
           (!is_of_type(&found, S_IFREG) || standard_stream_at(path) >= 0);
}

bool is_terminal(FILE *stream)
{
    return uv_guess_handle(fileno(stream)) == UV_TTY;
}

bool has_contents(const char *path)
{
    uv_stat_t found;
    return examine(path, &found) == 0 && found.st_size > 0 && !is_stream(path);
}

// Renaming asks only the folder's permission, and root needs none, so the file is asked here.
static bool require_replaceable(const char *path, Failure *failure)
{
    if (!require_no_input(path, failure))
        return false;
    if (!file_name_of(path)[0])
        return REJECT(failure, "cannot write \"%s\": it is not a file's name", path);
    uv_stat_t found;
    int code = examine(path, &found);
    if (code != 0)
        return code == UV_ENOENT || was_written(code, path, failure);
    if (is_of_type(&found, S_IFDIR))
        return REJECT(failure, "cannot write %s: it is a folder", path);
    if (!(found.st_mode & 0222))
        return REJECT(failure, "cannot write %s: it is read-only", path);
    return was_written(FILE_CALL(access, path, W_OK), path, failure);
}

bool remove_file(const char *path, Failure *failure)
{
    if (FILE_CALL(access, path, F_OK) != 0)
        return true;
    if (!require_replaceable(path, failure))
        return false;
    int code = FILE_CALL(unlink, path);
    return code == 0 || REJECT(failure, "cannot remove %s: %s", path, error_text(code));
}

static char *temporary_name(const char *target)
{
    static unsigned serial;
    int folder_length = (int)(file_name_of(target) - target);
    return format_text("%.*s.tamis.%ld.%u", folder_length, target, (long)uv_os_getpid(), serial++);
}

// These give 0, or a negative code.

static int create_beside_target(NewFile *file, int mode)
{
    char *folder = folder_of(file->target);
    file->descriptor = create_unnamed(folder, mode);
    free(folder);
    if (file->descriptor >= 0)
        return 0;
    char *name = temporary_name(file->target);
    file->descriptor = FILE_CALL(open, name, UV_FS_O_CREAT | UV_FS_O_EXCL | UV_FS_O_WRONLY, mode);
    if (file->descriptor < 0) {
        free(name);
        return file->descriptor;
    }
    file->temporary = name;
    return 0;
}

static int open_stream(NewFile *file)
{
    int standard = standard_stream_at(file->path);
    fflush(stdout);
    file->descriptor =
        standard >= 0 ? duplicate(standard) : FILE_CALL(open, file->path, UV_FS_O_WRONLY, 0);
    return file->descriptor < 0 ? file->descriptor : 0;
}

static int open_replacement(NewFile *file)
{
    uv_stat_t old;
    file->target = resolved_path(file->path);
    bool exists = examine(file->target, &old) == 0;
    int code = create_beside_target(file, exists ? (int)(old.st_mode & 0700) : 0666);
    return code == 0 && exists ? copy_permissions(file, &old) : code;
}

// A link cannot replace a file, so one with no name gets a name first.
static int put_in_place(NewFile *file)
{
    int code = 0;
    if (!file->temporary) {
        file->temporary = temporary_name(file->target);
        code = give_name(file->descriptor, file->temporary);
    }
    code = code == 0 ? FILE_CALL(rename, file->temporary, file->target) : code;
    if (code == 0) {
        free(file->temporary);
        file->temporary = NULL;
    }
    return code;
}

bool file_set_add(FileSet *set, const char *path, const void *header, size_t header_size,
                  const void *body, size_t body_size, Failure *failure)
{
    if (!require_replaceable(path, failure))
        return false;
    set->files = resize(set->files, (size_t)(set->count + 1) * sizeof *set->files);
    NewFile *file = &set->files[set->count++];
    *file = (NewFile){.path = format_text("%s", path), .descriptor = -1};
    // A network file system reports a full disk only when a descriptor is closed.
    return was_written(is_stream(path) ? open_stream(file) : open_replacement(file), path,
                       failure) &&
           was_written(write_all(file->descriptor, header, header_size, -1), path, failure) &&
           was_written(write_all(file->descriptor, body, body_size, -1), path, failure) &&
           was_written(FILE_CALL(close, duplicate(file->descriptor)), path, failure);
}

bool file_set_commit(FileSet *set, Failure *failure)
{
    for (int i = 0; i < set->count; i++) {
        NewFile *file = &set->files[i];
        if (file->target && !was_written(put_in_place(file), file->path, failure))
            return false;
    }
    return true;
}

void file_set_free(FileSet *set)
{
    for (int i = 0; i < set->count; i++) {
        NewFile *file = &set->files[i];
        if (file->temporary)
            FILE_CALL(unlink, file->temporary);
        if (file->descriptor >= 0)
            FILE_CALL(close, file->descriptor);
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
    int lock = lock_folder(folder);
    char *text = revise(path, user, failure);
    bool written = text && write_whole_file(path, text, strlen(text), "", 0, failure);
    FILE_CALL(close, lock);
    free(text);
    free(folder);
    free(target);
    return written;
}
