// What goes to standard error: failures, and once each the library's warnings.
#ifndef CASES_IO_WARNINGS_H
#define CASES_IO_WARNINGS_H

#include "cases/io/failure.h"

// Returns EXIT_FAILURE.
int report(const Failure *failure);

void show_warning(const char *message);
// A tamis_log_callback that shows them.
void log_warning(void *user, int32_t level, const char *message);

// Whether one told of a file that could not be written, which fails the command.
bool has_warned_of_unwritten_file(void);

#endif
