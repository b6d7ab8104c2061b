#ifndef CASES_IO_GLOB_H
#define CASES_IO_GLOB_H

#include <stdbool.h>

// As fnmatch(), which Windows lacks: *, ?, [a-z], [!a-z], [[:digit:]], and \ to quote.
bool matches_glob(const char *glob, const char *name);

#endif
