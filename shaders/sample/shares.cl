// Gives each value that top-k has selected its probability. An invocation owns params.per_item.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, shares) READ(1, values) READ(2, counts) READ(3, work)
#include "sample/common.h"

#include "sample/selected.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane, number = divide(item, params.parts);
    if (number >= params.rows)
        return;
    uint4 row = walk_to(env, number);
    uint best = best_selected_key(env, row), count = count_taking_part(env, row.w, params.k);
    uint2 total = UINT2(0u, 0u);
    for (uint part = 0u; part < params.sums; part++)
        total = wide_add(total, PAIR(work, number * params.sums + part));
    for (uint rank = 0u; params.sums == 0u && rank < count; rank++)
        total = add_weight(env, total, key_of_logit(selected_bits(env, row, rank)), best);
    uint first = (item - number * params.parts.value) * params.per_item;
    for (uint rank = first; rank < min(first + params.per_item, params.k); rank++) {
        uint key = key_of_logit(selected_bits(env, row, rank));
        uint share =
            as_uint(share_of(depth_of(key, best, DEPTH_OF_A_NAT), total, params.lost_bits));
        WORD(shares, row.y + rank * params.values_step) =
            rank < count && key != NO_KEY ? share : 0u;
    }
}

#include "main.h"
