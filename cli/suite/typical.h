// Cases with the shapes of common networks, at sizes that are worth timing.
#ifndef CLI_SUITE_TYPICAL_H
#define CLI_SUITE_TYPICAL_H

#include "cli/cases/case.h"

// False past the last. Otherwise the caller frees the case.
bool typical_case(int number, Case *c);

#endif
