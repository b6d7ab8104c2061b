// Running the tool and the examples as a user does.
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include "tests/support/support.h"

#include <stdio.h>

enum { OUTPUT_BYTES = 1 << 16 };

// Of the latest command, or of read_all().
extern char output[OUTPUT_BYTES];

void read_all(FILE *file);

// Runs a shell command, which must exit so and print `words` on either stream.
void expect_run(const char *command, int status, const char *words);

#endif
