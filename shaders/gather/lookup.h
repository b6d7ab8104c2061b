// What every gather kernel shares: its buffers, and finding where a piece of the output comes from.
#include "common/params.h"
#include "gather/params.h"

#define Params GatherParams
#define BUFFERS(READ, WRITE) READ(0, x) READ(1, indices) WRITE(2, y) WRITE(3, fault)
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/walk.h"

// What look_up gives in place of an offset. Real ones are below 2^31.
#define FILL_WITH_ZERO 0xffffffffu
#define OTHER_WINDOW 0xfffffffeu

#define PADDING 0xfffffffeu // in place of a start, which is below this

// The start on one axis, PADDING or NO_INDEX. All 64 bits of an index count.
FUNCTION uint find_start(ENV, GatherComponent axis, uint index_at)
{
    uint at = (index_at + axis.offset) * params.index_words;
    uint low = WORD(indices, at);
    uint high = params.index_words == 2u ? WORD(indices, at + 1u) : spread_sign(low);
    if (params.has_padding != 0u && (low & high) == 0xffffffffu)
        return PADDING;
    if (params.wraps != 0u && high >= 0x80000000u) {
        low += axis.size;
        high += to_uint(low < axis.size);
    }
    if (high == 0u && low <= axis.last_start)
        return low;
    if (params.clamps == 0u)
        return NO_INDEX;
    return high >= 0x80000000u ? 0u : axis.last_start;
}

// Adds the starts from the index vector at index_at to x_at, giving an offset in the bound window.
FUNCTION uint look_up(ENV, uint x_at, uint index_at)
{
    for (uint i = 0u; i < params.component_count; i++) {
        GatherComponent axis = params.components[i];
        uint start = find_start(env, axis, index_at);
        if (start >= PADDING) {
            if (start == NO_INDEX && params.reports != 0u)
                atomic_or_with(WORD(fault, 0u), 1u);
            return params.window_begin == 0u ? FILL_WITH_ZERO : OTHER_WINDOW;
        }
        x_at += start * axis.x_stride;
    }
    return x_at - params.window_begin < params.window_size ? x_at - params.window_begin
                                                           : OTHER_WINDOW;
}

FUNCTION uint read_unit(ENV, uint from)
{
    return from >= OTHER_WINDOW ? 0u : LOAD(x, SPEC_UNIT_BYTES, from);
}
