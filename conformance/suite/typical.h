// Cases with the shapes of common networks, at sizes that are worth timing.
#ifndef CONFORMANCE_SUITE_TYPICAL_H
#define CONFORMANCE_SUITE_TYPICAL_H

#include "cases/case.h"

// False past the last. Otherwise the caller frees the case.
bool typical_case(int number, Case *c);

#endif
