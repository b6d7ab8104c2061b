// Gather with a look-up for each element. An invocation owns four neighbours in a line of the
// output: their loads are in flight together, and narrow ones make whole words.
#include "prelude.h"

#include "gather/lookup.h"

FUNCTION uint look_up_nth(ENV, uint4 at, uint i)
{
    if (at.w + i >= params.line_length)
        return OTHER_WINDOW;
    return look_up(env, at.x + i * params.line_x_stride, at.y + i * params.line_index_stride);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    uint4 at = walk_to(env, item);
    uint4 from = UINT4(look_up_nth(env, at, 0u), look_up_nth(env, at, 1u), look_up_nth(env, at, 2u),
                       look_up_nth(env, at, 3u));
    uint4 units = UINT4(read_unit(env, from.x), read_unit(env, from.y), read_unit(env, from.z),
                        read_unit(env, from.w));
    if (params.line_y_stride == 1u && from.x != OTHER_WINDOW && from.y != OTHER_WINDOW &&
        from.z != OTHER_WINDOW && from.w != OTHER_WINDOW) {
        STORE4(y, SPEC_UNIT_BYTES, at.z, units);
        return;
    }
    UNROLL
    for (uint i = 0u; i < 4u; i++) {
        if (component(from, i) != OTHER_WINDOW)
            STORE(y, SPEC_UNIT_BYTES, at.z + i * params.line_y_stride, component(units, i));
    }
}

#include "main.h"
