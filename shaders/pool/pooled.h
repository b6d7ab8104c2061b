// The result of pooling some cells: their best rank and its position; or the bits of their f32 sum,
// and of that sum shrunk so that it cannot overflow. Results combine in any order, because a tie
// goes to the lower position.
#include "common/halves.h"
#include "common/ranks.h"

#define AVERAGING (SPEC_MODE == MODE_AVERAGE)
#define INDEXING (SPEC_MODE == MODE_MAX_INDEXED)

FUNCTION bool is_finite_bits(uint bits)
{
    return (bits & 0x7f800000u) != 0x7f800000u;
}

FUNCTION uint2 nothing_pooled(ENV)
{
    return AVERAGING ? UINT2(0u, 0u) : UINT2(0xffffffffu, NO_INDEX);
}

// This and combine_as() select between the modes, as a loop has too many of them for branches.
FUNCTION uint2 pooled_cell(ENV, uint element, uint position)
{
    uint rank = loose_rank(params.rank, at_top(element, SPEC_CELL_BYTES));
    uint tied = max(rank, params.rank.least);
    uint2 best = UINT2(INDEXING ? tied : rank, position);
    uint bits = widen(element, SPEC_CELL_BYTES, params.is_bf16 != 0u);
    EXACT float shrunk = as_float(bits) * as_float(SHRINK_BITS);
    uint2 sums = UINT2(bits, as_uint(shrunk));
    return AVERAGING ? sums : best;
}

// With `is_in_order`, b's cells are known to come after a's, or to be among them.
FUNCTION uint2 combine_as(uint2 a, uint2 b, bool is_in_order)
{
    EXACT float sum = as_float(a.x) + as_float(b.x);
    EXACT float shrunk = as_float(a.y) + as_float(b.y);
    uint2 sums = UINT2(as_uint(sum), as_uint(shrunk));
    bool is_better = b.x < a.x;
    bool ties = b.x == a.x;
    bool is_earlier = !is_in_order && b.y < a.y;
    bool wins_a_tie = ties && is_earlier;
    uint position = is_better || wins_a_tie ? b.y : a.y;
    uint2 best = UINT2(min(a.x, b.x), INDEXING ? position : 0u);
    return AVERAGING ? sums : best;
}

FUNCTION uint2 combine(uint2 a, uint2 b)
{
    return combine_as(a, b, false);
}

// The output element. An average may have overflowed.
FUNCTION uint finish(ENV, uint2 pooled, float cells)
{
    if (AVERAGING)
        return narrow(as_uint(as_float(pooled.x) / cells), SPEC_CELL_BYTES, params.is_bf16 != 0u);
    return bits_of_rank(params.rank, pooled.x) >> (32u - 8u * SPEC_CELL_BYTES);
}

// The bits of an f32. Finite cells have a finite average: the shrunk sum has lost the smallest of
// them, so it serves only where the other has overflowed.
FUNCTION uint safe_average(uint2 pooled, float cells)
{
    if (is_finite_bits(pooled.x))
        return as_uint(as_float(pooled.x) / cells);
    uint bits = as_uint(as_float(pooled.y) / cells);
    EXACT float grown =
        as_float((bits & 0x80000000u) | min(bits & 0x7fffffffu, LARGEST_SHRUNK_BITS)) *
        as_float(GROW_BITS);
    return is_finite_bits(pooled.y) ? as_uint(grown) : pooled.y;
}

FUNCTION uint finish_safely(ENV, uint2 pooled, float cells)
{
    if (AVERAGING)
        return narrow(safe_average(pooled, cells), SPEC_CELL_BYTES, params.is_bf16 != 0u);
    return finish(env, pooled, cells);
}

// `found` is as find_cell() gives it.
FUNCTION uint2 pool_found(ENV, uint2 found)
{
    return pooled_cell(env, LOAD(x, SPEC_CELL_BYTES, found.x), found.y);
}
