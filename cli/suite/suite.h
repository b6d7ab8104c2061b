// The built-in cases. Each is valid, and depends only on its name and the seed.
#ifndef CLI_SUITE_SUITE_H
#define CLI_SUITE_SUITE_H

#include "cli/cases/case.h"

// Calls `visit` with every name, in a fixed order.
void suite_visit(void (*visit)(void *user, const char *name), void *user);

// False if there is no such case. Otherwise the caller frees it.
bool suite_named(const char *name, uint64_t seed, Case *c);

// The case OP.drawn.NUMBER, which exists for any number.
void suite_case(tamis_op op, int number, uint64_t seed, Case *c);

// The same in every release, so that a name keeps its inputs and its place in the quick tier.
uint64_t suite_hash(const char *name, uint64_t seed);

#endif
