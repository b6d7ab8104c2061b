#include "api/base/text_file.h"

#include "api/base/error.h"
#include "api/base/platform.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static size_t mark_length(const char *text)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t length = sizeof byte_order_mark - 1;
    return strncmp(text, byte_order_mark, length) == 0 ? length : 0;
}

static tamis_status read_all(FILE *file, size_t most_bytes, char **text)
{
    for (size_t size = 0, room = 4096;; room *= 2) {
        char *larger = realloc(*text, room + 1);
        if (!larger)
            return OUT_OF_MEMORY();
        *text = larger;
        size += fread(larger + size, 1, room - size, file);
        larger[size] = '\0';
        if (ferror(file))
            return INVALID("%s", strerror(errno));
        if (strlen(larger) < size)
            return INVALID("it has zero bytes, so it is not text in UTF-8. If it is UTF-16, which "
                           "Windows calls Unicode, save it as UTF-8");
        if (size > most_bytes)
            return INVALID("it has more than %zu bytes", most_bytes);
        if (size < room) {
            memmove(larger, larger + mark_length(larger), size + 1 - mark_length(larger));
            return TAMIS_OK;
        }
    }
}

tamis_status tms_text_read(const char *path, size_t most_bytes, char **text)
{
    *text = NULL;
    FILE *file = tms_file_open(path, false);
    tamis_status status = file ? read_all(file, most_bytes, text) : INVALID("%s", strerror(errno));
    if (file)
        fclose(file);
    if (status == TAMIS_OK)
        return TAMIS_OK;
    free(*text);
    *text = NULL;
    return FAIL(status, "cannot read %s: %s", path, tamis_last_error());
}

char *tms_text_next_line(char **rest)
{
    if (!**rest)
        return NULL;
    char *line = *rest + mark_length(*rest); // files may have been joined
    char *end = line + strcspn(line, "\r\n");
    *rest = end + (*end != '\0') + (end[0] == '\r' && end[1] == '\n');
    while (end > line && strchr(" \t", end[-1]))
        end--;
    *end = '\0';
    return line;
}
