#ifndef CLI_CASES_GLOB_H
#define CLI_CASES_GLOB_H

#include <stdbool.h>

// As fnmatch(), which Windows lacks: *, ?, [a-z], [!a-z], [[:digit:]], and \ to quote.
bool matches_glob(const char *glob, const char *name);

#endif
