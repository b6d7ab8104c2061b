// Seeded random values and tensors.
//
// C leaves open the order in which arguments and initializers are evaluated, so make one draw in a
// statement: then every compiler gives the same cases.
#ifndef CONFORMANCE_SUITE_RANDOM_H
#define CONFORMANCE_SUITE_RANDOM_H

#include "cases/case.h"

// A released case keeps its inputs, so later types have cases of their own.
typedef enum {
    TYPES_USUAL,
    TYPES_RARE,  // the others that need no device feature
    TYPES_F64,   // with arithmetic in f64
    TYPES_HEADS, // the usual ones, in a raw head
    TYPES_HEADS_F64,
    TYPES_KINDS,
} Types;

static inline bool needs_f64(Types types)
{
    return types == TYPES_F64 || types == TYPES_HEADS_F64;
}

typedef struct {
    uint64_t state;
    Types types;
} Random;

uint64_t random_bits(Random *random);
int64_t random_between(Random *random, int64_t low, int64_t high); // inclusive
bool random_one_in(Random *random, int64_t chances);
double random_unit(Random *random);
double random_normal(Random *random);
void random_permutation(Random *random, int64_t *values, int count);

// Mostly just either side of a power of two, where tiles, groups and levels begin and end.
int64_t random_size(Random *random, int64_t most_bits);

#define RANDOM_PICK(random, array) ((array)[random_between(random, 0, COUNT_OF(array) - 1)])

tamis_dtype random_dtype(Random *random);
tamis_dtype random_float_dtype(Random *random);
tamis_dtype random_index_dtype(Random *random);

typedef enum {
    VALUES_NORMAL,
    VALUES_FEW,     // mostly ties
    VALUES_SPECIAL, // NaNs, infinities, signed zeros and denormals among ordinary values
    VALUES_RISING,
    VALUES_FALLING,
    VALUES_PERIODIC, // the best all fall to a few lanes
    VALUES_ANY_BITS,
    VALUES_KINDS,
} Values;

// A zeroed array. Without the memory for it, the tool says so and exits.
tamis_array new_array(tamis_layout layout);
tamis_array random_array(Random *random, tamis_layout layout, Values values);

// Mostly from 0 to `most`, and now and then beyond either.
tamis_array random_counts(Random *random, tamis_layout layout, int64_t most);

// Boxes [count, 4] as corners, scattered round count / 20 objects as a detector's are.
tamis_array clustered_boxes(Random *random, int64_t count);

// Sometimes turns a dense input into a view with the same values: permuted, padded and offset, and
// perhaps broadcast.
void maybe_make_view(Random *random, Input *input);

#endif
