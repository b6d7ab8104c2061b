// Why a step of the tool failed. Functions that take one return false after filling it in.
#ifndef CASES_IO_FAILURE_H
#define CASES_IO_FAILURE_H

#include "api/base/count_of.h"
#include "api/base/printf_like.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <tamis/tamis.h>

typedef struct {
    tamis_status status;
    char text[1200];
} Failure;

// The arguments may include the failure's own text.
void set_failure(Failure *failure, tamis_status status, const char *format, ...) PRINTF_LIKE(3);

#define REJECT(failure, ...) (set_failure(failure, TAMIS_INVALID, __VA_ARGS__), false)
#define BLAME(failure, subject) \
    (set_failure(failure, (failure)->status, "%s: %s", subject, (failure)->text), false)

// Takes the status of a library call, and its message if it failed.
static inline bool succeeded(tamis_status status, Failure *failure)
{
    if (status != TAMIS_OK)
        set_failure(failure, status, "%s", tamis_last_error());
    return status == TAMIS_OK;
}

// Without memory for its own small needs, the tool says so and exits.
void *or_exit(void *memory);
// Zeroed.
void *allocate(size_t bytes);
void *resize(void *memory, size_t bytes);
char *format_text(const char *format, ...) PRINTF_LIKE(1);
// `*text` may be NULL.
void append_text(char **text, const char *format, ...) PRINTF_LIKE(2);
void append_formatted(char **text, const char *format, va_list arguments);

#endif
