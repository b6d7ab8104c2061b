// Lists the tokens in the spans that narrow.cl has found. An invocation owns a block.
#include "prelude.h"

#define HAS_BIAS
#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, bias) WRITE(3, work)
#include "sample/common.h"

#include "sample/tokens.h"

// The order of arrival varies from run to run, but nothing that follows depends on it.
FUNCTION void collect_token(ENV, uint row_at, uint4 firsts, uint4 lengths, uint key, uint index)
{
    uint4 into = key - firsts;
    if ((to_uint(into.x < lengths.x) | to_uint(into.y < lengths.y) | to_uint(into.z < lengths.z)) !=
        0u) {
        uint slot = atomic_add_to(WORD(work, row_at + ROW_LISTED), 1u);
        if (slot < params.list_room)
            SET_PAIR(PAIR(work, (row_at + params.list_at) / 2u + slot), UINT2(key, index));
    }
}

FUNCTION uint4 of_each_span(ENV, uint at)
{
    return UINT4(WORD(work, at), WORD(work, at + SPAN_WORDS), WORD(work, at + 2u * SPAN_WORDS), 0u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = divide(group, params.parts), row_at = number * params.pitch;
    uint block = (group - number * params.parts.value) * GROUP_SIZE + lane;
    uint4 row = walk_to(env, number);
    uint4 firsts = of_each_span(env, row_at + params.spans_at);
    uint4 lengths = of_each_span(env, row_at + params.spans_at + 1u) + 1u - firsts;
    for (uint first = 0u; first < 1u << params.block_bits; first += 4u) {
        uint4 indices = four_of_block(env, block, first), keys = keys_at(env, row, indices);
        collect_token(env, row_at, firsts, lengths, keys.x, indices.x);
        collect_token(env, row_at, firsts, lengths, keys.y, indices.y);
        collect_token(env, row_at, firsts, lengths, keys.z, indices.z);
        collect_token(env, row_at, firsts, lengths, keys.w, indices.w);
    }
}

#include "main.h"
