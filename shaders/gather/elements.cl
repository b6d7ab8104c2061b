// Gather with a look-up for each element. An invocation owns four neighbours in a line of the
// output: their loads are in flight together, and narrow ones make whole words.
#include "prelude.h"

#include "gather/lookup.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    uint4 at = walk_to(env, item);

    uint from[4];
    bool whole = params.line_y_stride == 1u;
    UNROLL
    for (uint i = 0u; i < 4u; i++) {
        from[i] = OTHER_WINDOW;
        if (at.w + i < params.line_length)
            from[i] =
                look_up(env, at.x + i * params.line_x_stride, at.y + i * params.line_index_stride);
        whole = whole && from[i] != OTHER_WINDOW;
    }
    uint4 units = UINT4(read_unit(env, from[0]), read_unit(env, from[1]), read_unit(env, from[2]),
                        read_unit(env, from[3]));
    if (whole) {
        STORE4(y, SPEC_UNIT_BYTES, at.z, units);
        return;
    }
    UNROLL
    for (uint i = 0u; i < 4u; i++) {
        if (from[i] != OTHER_WINDOW)
            STORE(y, SPEC_UNIT_BYTES, at.z + i * params.line_y_stride, component(units, i));
    }
}

#include "main.h"
