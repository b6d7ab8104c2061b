// Divides each index by params.divisor. Padding stays -1 in both results. An invocation owns one.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, indices) WRITE(1, quotients) WRITE(2, remainders)
#include "common/points.h"

// Long division, as (low word, high word, remainder). The divisor is below 2^31.
FUNCTION uint4 divide_wide(uint low, uint high, uint by)
{
    uint upper = high / by;
    uint rest = high - upper * by;
    uint lower = 0u;
    for (uint bit = 32u; bit > 0u; bit--) {
        rest = rest << 1 | (low >> (bit - 1u) & 1u);
        lower = lower << 1 | to_uint(rest >= by);
        rest -= rest >= by ? by : 0u;
    }
    return UINT4(lower, upper, rest, 0u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint point = group * GROUP_SIZE + lane;
    if (point >= params.points)
        return;
    bool is_wide = params.index_words == 2u;
    uint at = point * params.index_words;
    uint low = WORD(indices, at);
    uint high = is_wide ? WORD(indices, at + 1u) : spread_sign(low);
    uint4 split = UINT4(NO_INDEX, NO_INDEX, NO_INDEX, NO_INDEX);
    if (high == 0u) {
        uint quotient = low / params.divisor;
        split = UINT4(quotient, 0u, low - quotient * params.divisor, 0u);
    } else if (high != NO_INDEX) {
        split = divide_wide(low, high, params.divisor);
    }
    WORD(quotients, at) = split.x;
    WORD(remainders, at) = split.z;
    if (is_wide) {
        WORD(quotients, at + 1u) = split.y;
        WORD(remainders, at + 1u) = split.w;
    }
}

#include "main.h"
