// The first launch of sampling. An invocation owns a block, and finds its best token; its group
// leaves their best key and their worst. It also readies the row's part of `work`.
#include "prelude.h"

STRUCT(Extremes)
{
    uint best; // inverted
    uint worst;
};

#define Shared Extremes
#define HAS_BIAS
#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, bias) READ(2, randoms) WRITE(3, work)
#include "sample/common.h"

#include "sample/tokens.h"

// Of -10,000. Masks are no higher, and would stretch the bins over nothing.
#define MASKED_KEY 0xc61c4000u

// `seen` is the best key, its index and the worst key.
FUNCTION uint4 see_token(uint4 seen, uint key, uint index)
{
    uint old = seen.y;
    return UINT4(min(seen.x, key), key < seen.x ? index : old,
                 max(seen.z, key < MASKED_KEY ? key : 0u), 0u);
}

FUNCTION uint4 see_four(uint4 seen, uint4 keys, uint4 indices)
{
    return see_token(see_token(see_token(see_token(seen, keys.x, indices.x), keys.y, indices.y),
                               keys.z, indices.z),
                     keys.w, indices.w);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = divide(group, params.parts), part = group - number * params.parts.value;
    uint4 row = walk_to(env, number);
    uint row_at = number * params.pitch, block = part * GROUP_SIZE + lane;
    if (lane == 0u)
        lds.best = lds.worst = 0u;
    group_barrier();
    uint4 seen = UINT4(NO_KEY, 0u, 0u, 0u);
    for (uint first = 0u; first < 1u << params.block_bits; first += 8u) {
        uint4 near = four_of_block(env, block, first), far = four_of_block(env, block, first + 4u);
        uint4 near_keys = keys_at(env, row, near), far_keys = keys_at(env, row, far);
        seen = see_four(see_four(seen, near_keys, near), far_keys, far);
    }
    atomic_raise_to(lds.best, ~seen.x);
    atomic_raise_to(lds.worst, seen.z);
    if (params.source == FROM_BLOCKS)
        SET_PAIR(PAIR(work, (row_at + params.list_at) / 2u + block), UINT2(seen.x, seen.y));
    for (uint at = block; params.source == FROM_LIST && at < BINS * TALLY_WORDS;
         at += params.blocks)
        WORD(work, row_at + params.tallies_at + at) = 0u;
    if (block == 0u) {
        WORD(work, row_at + ROW_UNIFORM) = WORD(randoms, row.z);
        WORD(work, row_at + ROW_LISTED) = 0u;
    }
    group_barrier();
    if (lane == 0u)
        SET_PAIR(PAIR(work, (row_at + ROW_PEAKS) / 2u + part), UINT2(~lds.best, lds.worst));
}

#include "main.h"
