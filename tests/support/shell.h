// Running the tool and the examples as a user does.
#ifndef TESTS_SUPPORT_SHELL_H
#define TESTS_SUPPORT_SHELL_H

#include "tests/support/support.h"

#include <stdio.h>

// Before a command, gives it a driver with this fault: see faulty_opencl.c.
// The sanitizer's runtime would rather be the first library.
#define FAULTY(fault)                                                               \
    "ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=" FAULTY_OPENCL \
    " TAMIS_FAULT=" fault " "

enum { OUTPUT_BYTES = 1 << 16 };

// Of the latest command, or of read_all().
extern char output[OUTPUT_BYTES];

void read_all(FILE *file);

// Runs a shell command, which must exit so and print `words` on either stream.
void expect_run(const char *command, int status, const char *words);

#endif
