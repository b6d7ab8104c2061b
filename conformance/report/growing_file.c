// A kill can cut a write short only between pages. So an addition that fits one page is written in
// place. Any other replaces the file, and doubles its room.
#include "conformance/report/growing_file.h"

#include "cases/io/files.h"
#include "cases/io/system.h"

#include <stdlib.h>
#include <string.h>

enum { PAGE_BYTES = 4096 };

void growing_file_stage(GrowingFile *file, size_t kept_size, const char *text)
{
    if (!file->path)
        return;
    size_t length = strlen(text);
    file->size = kept_size + length;
    if (file->size >= file->capacity) {
        file->capacity = 2 * file->size + 1;
        file->body = resize(file->body, file->capacity);
    }
    memcpy(file->body + kept_size, text, length + 1);
}

static void close_descriptor(GrowingFile *file)
{
    if (file->is_open)
        FILE_CALL(close, file->descriptor);
    file->is_open = false;
}

static void replace(GrowingFile *file, size_t room, const char *ending)
{
    close_descriptor(file);
    char *rest = format_text("%*s%s", (int)room, "", ending);
    FileSet set = {0};
    Failure failure;
    if (file_set_add(&set, file->path, file->body, file->size, rest, strlen(rest), &failure) &&
        file_set_commit(&set, &failure)) {
        file->descriptor = set.files[0].descriptor;
        set.files[0].descriptor = -1;
        file->is_open = true;
        file->room_start = file->size;
        file->room_end = file->size + room;
    } else if (file->failure.status == TAMIS_OK) {
        file->failure = failure;
    }
    file_set_free(&set);
    free(rest);
}

// What has gone down a stream cannot be taken back, so that gets its text once, at the end.
void growing_file_publish(GrowingFile *file, const char *ending)
{
    if (file->path && !is_stream(file->path))
        replace(file, file->size + PAGE_BYTES, ending);
}

void growing_file_append(GrowingFile *file, const char *text, const char *ending)
{
    growing_file_stage(file, file->size, text);
    if (!file->is_open)
        return;
    size_t length = strlen(text), start = file->room_start, left = PAGE_BYTES - start % PAGE_BYTES;
    if (length > left)
        start += left;
    if (length <= PAGE_BYTES && start + length <= file->room_end &&
        write_all(file->descriptor, text, length, (int64_t)start) == 0)
        file->room_start = start + length;
    else
        growing_file_publish(file, ending);
}

bool growing_file_close(GrowingFile *file, const char *ending, Failure *failure)
{
    if (file->path && ending)
        replace(file, 0, ending);
    close_descriptor(file);
    free(file->body);
    *failure = file->failure;
    return failure->status == TAMIS_OK;
}
