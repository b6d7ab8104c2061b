// reduce.h for cells of up to 32 bits.
#include "prelude.h"

#define Pooled uint2
#define PARTIAL PAIR
#define SET_PARTIAL SET_PAIR
#include "pool/tree.h"

#include "pool/pooled.h"

FUNCTION void write_pooled(ENV, Output place, uint y_at, Pooled pooled, Window d, Window h,
                           Window w)
{
    STORE(y, SPEC_CELL_BYTES, y_at, finish_safely(env, pooled, cells_counted(d, h, w)));
    if (INDEXING)
        write_index(env, y_at, index_of(env, place, pooled.y));
}

#include "pool/reduce.h"

#include "main.h"
