// reduce.h for the maximum of cells of 64 bits. What is pooled is a key and its position.
#include "prelude.h"

#define Pooled uint4
#define PARTIAL QUAD
#define SET_PARTIAL SET_QUAD
#include "pool/tree.h"

#include "common/keys.h"

#define IS_FLOAT (params.key.negative_mask != 0u)

FUNCTION Pooled nothing_pooled(ENV)
{
    return UINT4(params.lowest_key, IS_FLOAT ? 0u : 0xffffffffu, NO_INDEX, 0u);
}

FUNCTION Pooled pool_found(ENV, uint2 found)
{
    uint2 element = PAIR(x, found.x);
    uint2 key = wide_key_of(params.key, element.y, element.x);
    return UINT4(key.x, key.y, found.y, 0u);
}

FUNCTION Pooled combine(Pooled a, Pooled b)
{
    bool is_better = a.x != b.x ? b.x < a.x : a.y != b.y ? b.y < a.y : b.z < a.z;
    return is_better ? b : a;
}

FUNCTION void write_pooled(ENV, Output place, uint y_at, Pooled pooled, Window d, Window h,
                           Window w)
{
    uint flip =
        params.key.flip ^ (spread_sign(pooled.x ^ params.key.flip) & params.key.negative_mask);
    uint high = pooled.x ^ flip;
    bool is_nan = IS_FLOAT && high == params.key.nan_bits;
    SET_PAIR(PAIR(y, y_at), UINT2(is_nan ? 0xffffffffu : pooled.y ^ (0u - (flip & 1u)), high));
    if (SPEC_MODE == MODE_MAX_INDEXED)
        write_index(env, y_at, index_of(env, place, pooled.z));
}

#include "pool/reduce.h"

#include "main.h"
