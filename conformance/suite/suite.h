// The built-in cases. Each is valid, and depends only on its name and the seed.
#ifndef CONFORMANCE_SUITE_SUITE_H
#define CONFORMANCE_SUITE_SUITE_H

#include "conformance/suite/random.h"

// Calls `visit` with every name, in a fixed order.
void suite_visit(void (*visit)(void *user, const char *name), void *user);

// False if there is no such case. Otherwise the caller frees it.
bool suite_named(const char *name, uint64_t seed, Case *c);

// The case OP.drawn.NUMBER, which exists for any number.
void suite_case(tamis_op op, int number, uint64_t seed, Case *c);
// Likewise OP.types.NUMBER and OP.f64.NUMBER. False for an operation that has none.
bool suite_drawn(tamis_op op, Types types, int number, uint64_t seed, Case *c);
bool suite_needs_f64(const char *name);

// The same in every release, so that a name keeps its inputs and its place in the quick tier.
uint64_t suite_hash(const char *name, uint64_t seed);

#endif
