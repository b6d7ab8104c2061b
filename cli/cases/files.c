#include "cli/cases/files.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

// Windows editors start UTF-8 with a byte order mark, which is skipped.
static FILE *open_text(const char *path, Failure *failure)
{
    FILE *stream = fopen(path, "rb");
    int first = stream ? fgetc(stream) : EOF;
    if (!stream)
        set_failure(failure, TAMIS_INVALID, "cannot read %s: %s", path, strerror(errno));
    else if (first != 0xef || fgetc(stream) != 0xbb || fgetc(stream) != 0xbf)
        ungetc(first, stream);
    return stream;
}

json_t *read_json(const char *path, Failure *failure)
{
    FILE *stream = open_text(path, failure);
    if (!stream)
        return NULL;
    json_error_t error;
    json_t *root = json_loadf(stream, JSON_REJECT_DUPLICATES, &error);
    if (!root && ferror(stream))
        set_failure(failure, TAMIS_INVALID, "cannot read %s: %s", path, strerror(errno));
    else if (!root)
        set_failure(failure, TAMIS_INVALID, "%s:%d:%d: not valid JSON in UTF-8: %s", path,
                    error.line, error.column, error.text);
    fclose(stream);
    return root;
}

bool read_lines(const char *path, bool (*take)(void *user, char *line, Failure *failure),
                void *user, Failure *failure)
{
    FILE *stream = open_text(path, failure);
    if (!stream)
        return false;
    char *line = NULL;
    size_t room = 0;
    bool taken = true;
    for (ssize_t length, number = 1; taken && (length = getline(&line, &room, stream)) >= 0;
         number++) {
        taken = strlen(line) == (size_t)length || REJECT(failure, "this is not text in UTF-8");
        while (length > 0 && isspace((unsigned char)line[length - 1]))
            line[--length] = '\0';
        char *start = line + strspn(line, " \t");
        taken = taken && (!*start || *start == '#' || take(user, start, failure));
        if (!taken)
            set_failure(failure, TAMIS_INVALID, "%s:%zd: %s", path, number, failure->text);
    }
    taken =
        taken && (!ferror(stream) || REJECT(failure, "cannot read %s: %s", path, strerror(errno)));
    free(line);
    fclose(stream);
    return taken;
}

// NULL where a file must be written through: a pipe, a device, the target of standard output, or
// that of a link into a folder where nothing can be created. A link is followed, not replaced.
static char *path_to_replace(const char *path)
{
    struct stat found, output;
    if (lstat(path, &found) != 0 || S_ISREG(found.st_mode))
        return format_text("%s", path);
    if (stat(path, &found) != 0 || !S_ISREG(found.st_mode))
        return NULL;
    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        if (fstat(stream, &output) == 0 && output.st_dev == found.st_dev &&
            output.st_ino == found.st_ino)
            return NULL;
    }
    char *target = realpath(path, NULL), *folder = target ? format_text("%s", target) : NULL;
    if (folder && access(dirname(folder), W_OK) != 0) {
        free(target);
        target = NULL;
    }
    free(folder);
    return target;
}

bool write_whole_file(const char *path, const void *header, size_t header_size, const void *body,
                      size_t body_size, Failure *failure)
{
    char *target = path_to_replace(path);
    bool is_direct = !target;
    char *partial = format_text("%s.%ld.partial", is_direct ? path : target, (long)getpid());
    FILE *file = fopen(is_direct ? path : partial, "wb");
    bool written = file && fwrite(header, 1, header_size, file) == header_size &&
                   fwrite(body, 1, body_size, file) == body_size;
    if (file)
        written = fclose(file) == 0 && written;
    written = written && (is_direct || rename(partial, target) == 0);
    if (!written) {
        set_failure(failure, TAMIS_INVALID, "cannot write %s: %s", path, strerror(errno));
        remove(partial);
    }
    free(partial);
    free(target);
    return written;
}
