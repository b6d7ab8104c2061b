// The built-in cases. Each is valid, and depends only on its name and the seed.
#ifndef CLI_SUITE_SUITE_H
#define CLI_SUITE_SUITE_H

#include "cli/cases/case.h"

enum { SUITE_CASES_PER_OP = 100 };

// Case `number` of an operation, to be freed. Any number gives a case.
void suite_case(tamis_op op, int number, uint64_t seed, Case *c);

#endif
