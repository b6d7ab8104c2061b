// What a check prints as it goes: for people, or in the form that deqp-runner reads.
#ifndef CONFORMANCE_REPORT_CONSOLE_H
#define CONFORMANCE_REPORT_CONSOLE_H

#include "cases/io/text.h"

typedef struct {
    bool speaks_deqp;
    bool shows_bar; // on standard error
} Console;

// Prints a line at once. No argument can make it pass for the start or the end of a dEQP case.
void console_say(const char *format, ...) PRINTF_LIKE(1);

// `done` is from 0 to 1.
void console_begin_case(const Console *console, const char *name, double done, size_t failed);
void console_end_case(const Console *console, const json_t *result);
void console_show_reproducer(const json_t *reproducer);

#endif
