// Weighs rows for top-k's probabilities. A team of lanes owns a part of a row, and each a block.
#include "prelude.h"

STRUCT(TeamSums)
{
    uint low[GROUP_SIZE];
    uint high[GROUP_SIZE];
};

#define Shared TeamSums
#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, values) READ(2, counts) WRITE(3, work)
#include "sample/common.h"

#include "sample/selected.h"
#include "sample/tokens.h"

FUNCTION uint2 weigh_block(ENV, uint4 row, uint block)
{
    uint best = best_selected_key(env, row), count = count_taking_part(env, row.z, params.size);
    uint2 sum = UINT2(0u, 0u);
    for (uint first = 0u; first < 1u << params.block_bits; first += 4u) {
        uint4 at = four_of_block(env, block, first), keys = keys_at(env, row, at);
        sum = add_weight(env, sum, keys.x | (at.x < count ? 0u : NO_KEY), best);
        sum = add_weight(env, sum, keys.y | (at.y < count ? 0u : NO_KEY), best);
        sum = add_weight(env, sum, keys.z | (at.z < count ? 0u : NO_KEY), best);
        sum = add_weight(env, sum, keys.w | (at.w < count ? 0u : NO_KEY), best);
    }
    return sum;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint team = lane >> params.team_bits, member = lane & low_bits(params.team_bits);
    uint item = group * (GROUP_SIZE >> params.team_bits) + team,
         number = divide(item, params.parts);
    lds.low[lane] = lds.high[lane] = 0u;
    group_barrier();
    if (number < params.rows) {
        uint part = item - number * params.parts.value;
        uint2 sum = weigh_block(env, walk_to(env, number), (part << params.team_bits) + member);
        ADD_WEIGHT(lds.low[team], lds.high[team], sum);
    }
    group_barrier();
    if (number < params.rows && member == 0u)
        SET_PAIR(PAIR(work, item), UINT2(lds.low[team], lds.high[team]));
}

#include "main.h"
