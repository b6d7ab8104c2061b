// What a check prints as it goes: for people, or in the form that deqp-runner reads.
#ifndef CLI_CONFORMANCE_CONSOLE_H
#define CLI_CONFORMANCE_CONSOLE_H

#include "cli/cases/attributes.h"

#include <stdio.h>

typedef struct {
    bool speaks_deqp;
    FILE *deqp_log; // may be NULL
    bool shows_bar; // on standard error
} Console;

// `done` is from 0 to 1.
void console_begin_case(const Console *console, const char *name, double done, size_t failed);
void console_end_case(const Console *console, const json_t *result);
void console_show_reproducer(const json_t *reproducer);

#endif
