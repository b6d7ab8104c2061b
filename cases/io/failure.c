#include "cases/io/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void set_failure(Failure *failure, tamis_status status, const char *format, ...)
{
    Failure described = {status, ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(described.text, sizeof described.text, format, arguments);
    va_end(arguments);
    *failure = described;
}

void *or_exit(void *memory)
{
    if (!memory) {
        fputs("tamis: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *allocate(size_t bytes)
{
    return or_exit(calloc(bytes + 1, 1));
}

void *resize(void *memory, size_t bytes)
{
    return or_exit(realloc(memory, bytes + 1));
}

void append_formatted(char **text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    size_t used = *text ? strlen(*text) : 0, size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    *text = resize(*text, used + size);
    vsnprintf(*text + used, size, format, arguments);
}

char *format_text(const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    append_formatted(&text, format, arguments);
    va_end(arguments);
    return text;
}

void append_text(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    append_formatted(text, format, arguments);
    va_end(arguments);
}
