#include "cases/io/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { NOT_UTF8 = -1 };

typedef struct {
    int32_t code; // or NOT_UTF8, for one byte
    int bytes;
} Character;

static Character first_character(const char *text)
{
    static const int32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const Character invalid = {.code = NOT_UTF8, .bytes = 1};
    const unsigned char *byte = (const unsigned char *)text;
    if (byte[0] < 0x80)
        return (Character){.code = byte[0], .bytes = 1};
    if (byte[0] < 0xc0 || byte[0] >= 0xf8)
        return invalid;
    int bytes = 2 + (byte[0] >= 0xe0) + (byte[0] >= 0xf0);
    int32_t code = byte[0] & (0x7f >> bytes);
    for (int i = 1; i < bytes; i++) {
        if ((byte[i] & 0xc0) != 0x80)
            return invalid;
        code = code << 6 | (byte[i] & 0x3f);
    }
    bool is_surrogate = code >= 0xd800 && code <= 0xdfff;
    if (code < least_code[bytes] || code > 0x10ffff || is_surrogate)
        return invalid;
    return (Character){.code = code, .bytes = bytes};
}

// Not a control, a separator of lines, or one of the two codes that XML forbids.
static bool is_visible(int32_t code)
{
    return code >= ' ' && !(code >= 0x7f && code <= 0x9f) && code != 0x2028 && code != 0x2029 &&
           code != 0xfffe && code != 0xffff;
}

bool is_printable(const char *text)
{
    while (is_visible(first_character(text).code))
        text += first_character(text).bytes;
    return !*text;
}

char *printable(const char *text)
{
    Draft draft = {0};
    Draft *out = &draft;
    while (*text) {
        const Character next = first_character(text);
        for (int i = 0; i < next.bytes; i++)
            draft_print(out, is_visible(next.code) ? "%c" : "\\x%02x", (unsigned char)*text++);
    }
    return draft_end(&draft);
}

void print_line(FILE *out, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    char *line = printable(text);
    fprintf(out, "%s\n", line);
    free(line);
    free(text);
}

void print_escaped(Draft *out, const char *text)
{
    while (*text) {
        const Character next = first_character(text);
        if (strchr("<>&\"'#\n\r\t", *text)) // '#' starts the markers of a dEQP log
            draft_print(out, "&#%d;", *text);
        else if (is_visible(next.code))
            draft_add_bytes(out, text, (size_t)next.bytes);
        else
            draft_add(out, "?");
        text += next.bytes;
    }
}

void print_markup(Draft *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *next; (next = strstr(format, "%s")); format = next + 2) {
        draft_add_bytes(out, format, (size_t)(next - format));
        print_escaped(out, va_arg(arguments, const char *));
    }
    draft_add(out, format);
    va_end(arguments);
}

json_t *text_as_json(const char *text)
{
    char *valid = format_text("%s", text);
    for (char *at = valid; *at; at += first_character(at).bytes) {
        if (first_character(at).code == NOT_UTF8)
            *at = '?';
    }
    json_t *string = json_string(valid);
    free(valid);
    return string;
}

char *percent_encoded(const char *text)
{
    Draft draft = {0};
    Draft *out = &draft;
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        draft_print(out, isgraph(*byte) && !strchr("%,#", *byte) ? "%c" : "%%%02X", *byte);
    return draft_end(&draft);
}

void percent_decode(char *text)
{
    char *decoded = text;
    while (*text) {
        if (text[0] == '%' && isxdigit((unsigned char)text[1]) &&
            isxdigit((unsigned char)text[2])) {
            const char digits[] = {text[1], text[2], '\0'};
            *decoded++ = (char)strtol(digits, NULL, 16);
            text += 3;
        } else {
            *decoded++ = *text++;
        }
    }
    *decoded = '\0';
}
