// Pooling along one axis, for windows too large to pool whole. An invocation owns an output, and
// neighbouring ones read neighbouring cells. Between passes a cell has four bytes: an average as
// f32, or a maximum at the top of a word.
#include "prelude.h"

#include "common/params.h"
#include "pool/params.h"

#define Params SlideParams
#define BUFFERS(READ, WRITE) READ(0, x) WRITE(1, y) WRITE(2, indices) READ(3, earlier)
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/walk.h"
#include "pool/window.h"

#include "pool/pooled.h"

#define CHAIN 64u // additions in a row, which keeps long sums accurate

FUNCTION uint2 with_cell(ENV, uint2 pooled, uint start, uint cell)
{
    uint at = start + cell * params.x_step;
    uint position = cell * params.position_step;
    if (INDEXING && SPEC_FORM == FORM_FROM_PARTIALS) {
        uint before = WORD(earlier, at);
        position = before == NO_INDEX ? NO_INDEX : before + position;
    }
    return combine(pooled, pool_found(env, UINT2(at, position)));
}

FUNCTION uint2 pool_chain(ENV, uint start, uint cell, uint count)
{
    uint step = params.windows.dilation;
    uint2 pooled = nothing_pooled(env);
    for (; count >= 4u; count -= 4u, cell += 4u * step) {
        pooled = with_cell(env, with_cell(env, pooled, start, cell), start, cell + step);
        pooled = with_cell(env, with_cell(env, pooled, start, cell + 2u * step), start,
                           cell + 3u * step);
    }
    for (; count > 0u; count--, cell += step)
        pooled = with_cell(env, pooled, start, cell);
    return pooled;
}

FUNCTION void write_position(ENV, uint at, uint plane_index, uint position)
{
    uint index = position;
    if (params.column_major_width != 0u)
        index = to_column_major(position, params.column_major_depth, params.column_major_height,
                                params.column_major_width);
    index = position == NO_INDEX
                ? NO_INDEX
                : params.first_index + plane_index + index * params.index_cell_stride;
    if (params.index_words == 1u)
        WORD(indices, at) = index;
    else
        SET_PAIR(PAIR(indices, at), UINT2(index, index == NO_INDEX ? NO_INDEX : 0u));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    uint4 at = walk_to(env, item);
    Window window = nth_window(params.windows, at.z);
    uint2 pooled = nothing_pooled(env);
    for (uint done = 0u; done < window.count; done += CHAIN)
        pooled =
            combine(pooled, pool_chain(env, at.x, window.first + done * params.windows.dilation,
                                       min(window.count - done, CHAIN)));

    uint bits = AVERAGING ? safe_average(pooled, to_float(max(window.counted, 1u)))
                          : bits_of_rank(params.rank, pooled.x);
    uint bytes = params.y_bytes;
    STORE(y, bytes, at.y,
          AVERAGING ? narrow(bits, bytes, params.is_bf16 != 0u) : bits >> (32u - 8u * bytes));
    if (INDEXING)
        write_position(env, at.y, at.w, pooled.y);
}

#include "main.h"
