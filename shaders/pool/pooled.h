// The result of pooling some cells: their best key and its position; or the bits of their f32 sum,
// and of that sum shrunk so that it cannot overflow. Results combine in any order, because a tie
// goes to the lower position.
#include "common/halves.h"
#include "common/keys.h"

#define AVERAGING (SPEC_MODE == MODE_AVERAGE)
#define INDEXING (SPEC_MODE == MODE_MAX_INDEXED)

FUNCTION bool is_finite_bits(uint bits)
{
    return (bits & 0x7f800000u) != 0x7f800000u;
}

FUNCTION uint2 nothing_pooled(ENV)
{
    return AVERAGING ? UINT2(0u, 0u) : UINT2(params.lowest_key, NO_INDEX);
}

FUNCTION uint2 pooled_cell(ENV, uint element, uint position)
{
    if (!AVERAGING)
        return UINT2(key_of(params.key, SPEC_CELL_BYTES, element), position);
    uint bits = widen(element, SPEC_CELL_BYTES, params.is_bf16 != 0u);
    EXACT float shrunk = as_float(bits) * as_float(SHRINK_BITS);
    return UINT2(bits, as_uint(shrunk));
}

FUNCTION uint2 combine(uint2 a, uint2 b)
{
    if (AVERAGING) {
        EXACT float sum = as_float(a.x) + as_float(b.x);
        EXACT float shrunk = as_float(a.y) + as_float(b.y);
        return UINT2(as_uint(sum), as_uint(shrunk));
    }
    if (!INDEXING)
        return UINT2(min(a.x, b.x), 0u);
    return b.x < a.x || (b.x == a.x && b.y < a.y) ? b : a;
}

// The output element. An average may have overflowed.
FUNCTION uint finish(ENV, uint2 pooled, float cells)
{
    if (AVERAGING)
        return narrow(as_uint(as_float(pooled.x) / cells), SPEC_CELL_BYTES, params.is_bf16 != 0u);
    return element_of(params.key, SPEC_CELL_BYTES, pooled.x);
}

// Likewise, but finite cells have a finite average. The shrunk sum has lost the smallest cells, so
// it serves only where the other has overflowed.
FUNCTION uint finish_safely(ENV, uint2 pooled, float cells)
{
    if (!AVERAGING || is_finite_bits(pooled.x))
        return finish(env, pooled, cells);
    uint bits = as_uint(as_float(pooled.y) / cells);
    EXACT float grown =
        as_float((bits & 0x80000000u) | min(bits & 0x7fffffffu, LARGEST_SHRUNK_BITS)) *
        as_float(GROW_BITS);
    return narrow(is_finite_bits(pooled.y) ? as_uint(grown) : pooled.y, SPEC_CELL_BYTES,
                  params.is_bf16 != 0u);
}

FUNCTION uint2 pool_nth_cell(ENV, Output place, Window d, Window h, Window w, uint cell)
{
    uint2 found = find_cell(env, place, d, h, w, cell);
    return pooled_cell(env, LOAD(x, SPEC_CELL_BYTES, found.x), found.y);
}
