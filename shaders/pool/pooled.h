// The result of pooling some cells: the bits of their f32 sum, or their best key and its position.
// Results combine in any order, because a tie goes to the lower position.
#include "common/halves.h"
#include "common/keys.h"

#define AVERAGING (SPEC_MODE == MODE_AVERAGE)
#define INDEXING (SPEC_MODE == MODE_MAX_INDEXED)

FUNCTION uint2 nothing_pooled(ENV)
{
    return UINT2(AVERAGING ? 0u : params.lowest_key, NO_INDEX);
}

FUNCTION uint2 pooled_cell(ENV, uint element, uint position)
{
    return UINT2(AVERAGING ? widen(element, SPEC_CELL_BYTES, params.is_bf16 != 0u)
                           : key_of(params.key, SPEC_CELL_BYTES, element),
                 position);
}

FUNCTION uint2 combine(uint2 a, uint2 b)
{
    if (AVERAGING) {
        EXACT float sum = as_float(a.x) + as_float(b.x);
        return UINT2(as_uint(sum), 0u);
    }
    if (!INDEXING)
        return UINT2(min(a.x, b.x), 0u);
    return b.x < a.x || (b.x == a.x && b.y < a.y) ? b : a;
}

// The output element.
FUNCTION uint finish(ENV, uint2 pooled, float cells)
{
    if (AVERAGING)
        return narrow(as_uint(as_float(pooled.x) / cells), SPEC_CELL_BYTES, params.is_bf16 != 0u);
    return element_of(params.key, SPEC_CELL_BYTES, pooled.x);
}
