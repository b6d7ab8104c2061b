// Cases that are aimed at something. A grid has one for each choice of a word from each of its
// lists.
#ifndef CONFORMANCE_SUITE_GRIDS_H
#define CONFORMANCE_SUITE_GRIDS_H

#include "conformance/suite/random.h"

enum { MAX_GRID_AXES = 3 };

// A word, with its position in its list and the number after its first letter, if it has one.
typedef struct {
    int position;
    int64_t number;
} Word;

typedef struct {
    tamis_op op;
    const char *name;
    const char *variants;             // those to prefer in turn, as a further list, or NULL
    const char *lists[MAX_GRID_AXES]; // words with a space after each
    void (*make)(Random *random, const Word *words, Case *c);
} Grid;

// Ends with a row of zeros. Names are released with the suite: add words and rows, and change none.
extern const Grid suite_grids[];

#endif
