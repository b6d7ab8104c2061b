#include "cli/cases/failure.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void set_failure(Failure *failure, tamis_status status, const char *format, ...)
{
    Failure described = {status, ""};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(described.text, sizeof described.text, format, arguments);
    va_end(arguments);
    *failure = described;
}

void *allocate(size_t bytes)
{
    void *memory = calloc(bytes + 1, 1);
    if (!memory) {
        fputs("tamis: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

char *format_text(const char *format, ...)
{
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    char *text = allocate(size);
    vsnprintf(text, size, format, again);
    va_end(again);
    va_end(arguments);
    return text;
}
