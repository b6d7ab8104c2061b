// What every pooling kernel shares: its buffers, and where an output and its window lie.
#include "common/params.h"
#include "pool/params.h"

#define Params PoolParams
#define BUFFERS(READ, WRITE) READ(0, x) WRITE(1, y) WRITE(2, indices)
#include "bindings.h"

#include "common/arithmetic.h"
#include "pool/window.h"

// Coordinates within the launch's box of outputs.
STRUCT(Output)
{
    uint at[5];
};

// The first output of an item. Items are in the order of the output's memory.
FUNCTION Output find_output(ENV, uint item, bool channels_last)
{
    Output place;
    place.at[CHANNEL] = 0u;
    if (channels_last) {
        uint outer = divide(item, params.axes[CHANNEL].items);
        place.at[CHANNEL] = item - outer * params.axes[CHANNEL].items.value;
        item = outer;
    }
    UNROLL
    for (int axis = WIDTH; axis >= DEPTH; axis--) {
        uint outer = divide(item, params.axes[axis].items);
        place.at[axis] = item - outer * params.axes[axis].items.value;
        item = outer;
    }
    place.at[BATCH] = item;
    if (!channels_last) {
        place.at[BATCH] = divide(item, params.axes[CHANNEL].items);
        place.at[CHANNEL] = item - place.at[BATCH] * params.axes[CHANNEL].items.value;
    }
    place.at[CHANNEL] *= params.chunk_channels;
    place.at[HEIGHT] *= params.chunk_rows;
    place.at[WIDTH] *= params.chunk_columns;
    return place;
}

FUNCTION uint y_offset(ENV, Output place)
{
    uint offset = 0u;
    UNROLL
    for (int axis = BATCH; axis <= WIDTH; axis++)
        offset += place.at[axis] * params.axes[axis].y_stride;
    return offset;
}

// Of a cell in the output's plane. The terms may wrap round; their sum is within the binding.
FUNCTION uint x_offset(ENV, Output place, uint d, uint h, uint w)
{
    return place.at[BATCH] * params.axes[BATCH].x_stride +
           place.at[CHANNEL] * params.axes[CHANNEL].x_stride + d * params.axes[DEPTH].x_stride +
           h * params.axes[HEIGHT].x_stride + w * params.axes[WIDTH].x_stride - params.x_shift;
}

FUNCTION uint position_in_plane(ENV, uint d, uint h, uint w)
{
    return (d * params.windows[1].size + h) * params.windows[2].size + w;
}

FUNCTION Window find_window(ENV, int axis, uint coordinate)
{
    return nth_window(params.windows[axis - DEPTH], params.axes[axis].origin + coordinate);
}

// The offset in x, and the position, of a cell of a window. They count in row-major order.
FUNCTION uint2 find_cell(ENV, Output place, Window d, Window h, Window w, uint cell)
{
    // Global pooling is lowered to one axis where it can be, and then never divides.
    uint row = cell < w.count ? 0u : cell / w.count;
    uint slice = row < h.count ? 0u : row / h.count;
    uint depth = d.first + slice * params.windows[0].dilation;
    uint height = h.first + (row - slice * h.count) * params.windows[1].dilation;
    uint width = w.first + (cell - row * w.count) * params.windows[2].dilation;
    return UINT2(x_offset(env, place, depth, height, width),
                 position_in_plane(env, depth, height, width));
}

FUNCTION float cells_counted(Window d, Window h, Window w)
{
    EXACT float cells = to_float(d.counted) * to_float(h.counted) * to_float(w.counted);
    return fmax(cells, 1.0f);
}

FUNCTION uint index_of_plane(ENV, Output place)
{
    return (params.axes[BATCH].origin + place.at[BATCH]) * params.index_batch_stride +
           (params.axes[CHANNEL].origin + place.at[CHANNEL]) * params.index_channel_stride;
}

// From a row-major position in a plane to the convention that was asked for.
FUNCTION uint index_in(ENV, uint plane_index, uint position)
{
    if (position == NO_INDEX)
        return NO_INDEX;
    if (params.column_major_width != 0u)
        position = to_column_major(position, params.column_major_depth, params.column_major_height,
                                   params.column_major_width);
    return plane_index + position * params.index_cell_stride;
}

FUNCTION uint index_of(ENV, Output place, uint position)
{
    return index_in(env, index_of_plane(env, place), position);
}

FUNCTION void write_index(ENV, uint y_at, uint index)
{
    if (params.index_words == 1u)
        WORD(indices, y_at) = index;
    else
        SET_PAIR(PAIR(indices, y_at), UINT2(index, index == NO_INDEX ? NO_INDEX : 0u));
}
