#include "cli/cases/files.h"

#include <errno.h>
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

bool write_whole_file(const char *path, const void *header, size_t header_size, const void *body,
                      size_t body_size, Failure *failure)
{
    char *partial = format_text("%s.%ld.partial", path, (long)getpid());
    FILE *file = fopen(partial, "wb");
    bool written = file && fwrite(header, 1, header_size, file) == header_size &&
                   fwrite(body, 1, body_size, file) == body_size;
    if (file)
        written = fclose(file) == 0 && written;
    written = written && rename(partial, path) == 0;
    if (!written) {
        set_failure(failure, TAMIS_INVALID, "cannot write %s: %s", path, strerror(errno));
        remove(partial);
    }
    free(partial);
    return written;
}
