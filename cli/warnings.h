// The library's warnings, each printed once on standard error.
#ifndef CLI_WARNINGS_H
#define CLI_WARNINGS_H

#include "cli/cases/failure.h"

void show_warning(const char *message);
// A tamis_log_callback that shows them.
void log_warning(void *user, int32_t level, const char *message);

// Whether one told of a file that could not be written, which fails the command.
bool has_warned_of_unwritten_file(void);

#endif
