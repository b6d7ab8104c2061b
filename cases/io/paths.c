#include "cases/io/paths.h"

#include "cases/io/system.h"
#include "cases/io/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
static const char separators[] = "/\\:";
#else
static const char separators[] = "/";
#endif
#if defined(_WIN32) || defined(__APPLE__)
enum { IGNORES_CASE = true };
#else
enum { IGNORES_CASE = false };
#endif

// From a file's identity to how the command named it.
static json_t *inputs, *outputs;

bool is_separator(char character)
{
    return character && strchr(separators, character);
}

bool is_absolute(const char *path)
{
    return is_separator(path[0]) || (path[0] && path[1] == ':' && is_separator(':'));
}

const char *file_name_of(const char *path)
{
    const char *name = path + strlen(path);
    while (name > path && !is_separator(name[-1]))
        name--;
    return name;
}

char *folder_of(const char *path)
{
    return format_text("%.*s.", (int)(file_name_of(path) - path), path);
}

// The longest start of a path that exists, with its links followed. `rest` is what comes after it.
static char *resolve_start(const char *path, const char **rest)
{
    *rest = path + strlen(path);
    for (;;) {
        char *start = *rest > path ? format_text("%.*s", (int)(*rest - path), path) : NULL;
        int code = FILE_CALL(realpath, start ? start : ".");
        free(start);
        if (code == 0 || *rest == path)
            return format_text("%s", code == 0 ? (const char *)file_request.ptr : ".");
        for (--*rest; *rest > path && !is_separator((*rest)[-1]);)
            --*rest;
    }
}

// Takes one step past what exists, if that may lead back to something that does: through a link
// that dangles, or out of a folder that is yet to be made. False if none is left.
static bool follow_missing(char **path)
{
    const char *rest;
    char *done = resolve_start(*path, &rest), *next = NULL;
    for (int depth = 0; *rest && !next; rest += strspn(rest, separators)) {
        size_t length = strcspn(rest, separators), parent = strlen(done);
        bool is_up = length == 2 && strncmp(rest, "..", 2) == 0;
        if (is_up && depth > 0) {
            done[file_name_of(done) - done - 1] = '\0';
            next = --depth == 0 ? format_text("%s%s", done, rest + length) : NULL;
        } else if (length > 1 || rest[0] != '.') {
            append_text(&done, "/%.*s", (int)length, rest);
            if (depth++ == 0 && FILE_CALL(readlink, done) == 0)
                next = format_text("%.*s%s%s", is_absolute(file_request.ptr) ? 0 : (int)parent + 1,
                                   done, (const char *)file_request.ptr, rest + length);
        }
        rest += length;
    }
    free(*path);
    *path = next ? next : format_text("%s", done);
    free(done);
    return next != NULL;
}

char *resolved_path(const char *path)
{
    enum { MOST_DETOURS = 40 };
    char *resolved = format_text("%s", path);
    for (int detours = 0; detours < MOST_DETOURS && follow_missing(&resolved);)
        detours++;
    return resolved;
}

// Windows and macOS usually ignore case, so two new files may be one.
static char *as_the_system_spells(char *path)
{
    for (char *at = path; IGNORES_CASE && *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return path;
}

// The device and inode, or for a file that is not there yet its place. NULL for a pipe, a device or
// a folder, none of which is ever replaced.
static char *identity_of(const char *path)
{
    uv_stat_t found;
    if (examine(path, &found) != 0) {
        char *resolved = resolved_path(path);
        if (examine(resolved, &found) != 0)
            return as_the_system_spells(resolved);
        free(resolved);
    }
    if (!is_of_type(&found, S_IFREG))
        return NULL;
    return format_text("%" PRIu64 ":%" PRIu64, found.st_dev, found.st_ino);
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
