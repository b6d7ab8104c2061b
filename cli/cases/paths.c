#include "cli/cases/paths.h"

#include "cli/cases/text.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// From a file's identity to how the command named it.
static json_t *inputs, *outputs;

char *folder_of(const char *path)
{
    char *copy = format_text("%s", path), *folder = format_text("%s", dirname(copy));
    free(copy);
    return folder;
}

const char *file_name_of(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

// realpath() would do, but that it stops at the first name that does not exist yet.
char *resolved_path(const char *path)
{
    enum { MOST_LINKS = 40 };
    char *done = path[0] == '/' ? NULL : realpath(".", NULL), *rest = format_text("%s", path);
    append_text(&done, "%s", "");
    int links = 0;
    for (size_t at = strspn(rest, "/"); rest[at]; at += strspn(rest + at, "/")) {
        size_t length = strcspn(rest + at, "/"), parent = strlen(done);
        append_text(&done, "/%.*s", (int)length, rest + at);
        at += length;
        char target[PATH_MAX] = "";
        if (strcmp(done + parent, "/.") == 0) {
            done[parent] = '\0';
        } else if (strcmp(done + parent, "/..") == 0) {
            done[parent] = '\0';
            done[parent ? file_name_of(done) - done - 1 : 0] = '\0';
        } else if (readlink(done, target, sizeof target - 1) > 0 && links++ < MOST_LINKS) {
            done[target[0] == '/' ? 0 : parent] = '\0';
            char *followed = format_text("%s%s", target, rest + at);
            free(rest);
            rest = followed;
            at = 0;
        }
    }
    free(rest);
    return done;
}

// The device and inode, or for a file that is not there yet its place. NULL for a pipe, a device or
// a folder, none of which is ever replaced.
static char *identity_of(const char *path)
{
    char *resolved = resolved_path(path);
    struct stat found;
    if (stat(path, &found) != 0 && stat(resolved, &found) != 0)
        return resolved;
    free(resolved);
    if (!S_ISREG(found.st_mode))
        return NULL;
    return format_text("%ju:%ju", (uintmax_t)found.st_dev, (uintmax_t)found.st_ino);
}

bool is_same_file(const char *a, const char *b)
{
    char *first = identity_of(a), *second = identity_of(b);
    bool is_same = first && second && strcmp(first, second) == 0;
    free(first);
    free(second);
    return is_same;
}

static void remember(json_t **files, const char *path, const char *naming)
{
    if (!*files)
        *files = json_object();
    char *identity = identity_of(path);
    if (identity)
        json_object_set_new_nocheck(*files, identity, json_string_nocheck(naming));
    free(identity);
}

static const char *recall(const json_t *files, const char *path)
{
    char *identity = files ? identity_of(path) : NULL;
    const char *naming = identity ? json_string_value(json_object_get(files, identity)) : NULL;
    free(identity);
    return naming;
}

void protect_input(const char *path)
{
    if (path)
        remember(&inputs, path, path);
}

bool is_input(const char *path)
{
    return recall(inputs, path) != NULL;
}

bool require_no_input(const char *path, Failure *failure)
{
    const char *input = recall(inputs, path);
    return !input ||
           REJECT(failure, "cannot write %s: that would replace the input %s", path, input);
}

bool claim_output(const char *option, const char *path, Failure *failure)
{
    if (!require_no_input(path, failure))
        return false;
    char *naming = format_text("%s %s", option, path);
    const char *earlier = recall(outputs, path);
    bool is_free = !earlier || strcmp(earlier, naming) == 0;
    if (is_free)
        remember(&outputs, path, naming);
    else
        set_failure(failure, TAMIS_INVALID, "%s and %s are the same file", earlier, naming);
    free(naming);
    return is_free;
}
