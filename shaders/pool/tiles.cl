// Pooling of windows that overlap, so that each cell is read from memory about once. A group owns a
// tile of the output. It loads the input under the tile into shared memory, four cells at a time,
// pools that down, and pools the result across. Any depth is pooled as it is loaded.
//
// With channels first, a quad is four columns, and the tile may hold several planes. With channels
// last (FORM_CHANNELS_LAST), a quad is four channels.
#include "prelude.h"

#include "common/params.h"
#include "pool/params.h"

STRUCT(Tile)
{
    uint4 values[TILE_QUADS]; // the input's lines, then the pooled lines
    uint4 positions[(TILE_QUADS - 1u) * (SPEC_MODE / MODE_MAX_INDEXED) + 1u];
};

#define Shared Tile
#include "pool/geometry.h"
#include "pool/pooled.h"

#include "pool/quads.h"

#define CHANNELS_LAST (SPEC_FORM == FORM_CHANNELS_LAST)

// The first cell under the tile, counted from the start of the padding. With channels first it is
// moved back to a multiple of four columns of the input, so that loads are aligned.
STRUCT(Corner)
{
    uint row;
    uint column;
    uint shift;
};

FUNCTION Pooled4 tile_get(ENV, uint at)
{
    return make_pooled4(lds.values[at], lds.positions[INDEXING ? at : 0u]);
}

FUNCTION void tile_put(ENV, uint at, Pooled4 pooled)
{
    SET_SHARED_QUAD(lds.values[at], pooled.values);
    if (INDEXING)
        SET_SHARED_QUAD(lds.positions[at], pooled.positions);
}

FUNCTION bool is_within(uint at, uint begin, uint end)
{
    return at - begin < end - begin;
}

// A bit for each of the four cells from `first` on that lies in a range.
FUNCTION uint cells_within(uint first, uint begin, uint end)
{
    return to_uint(is_within(first, begin, end)) | to_uint(is_within(first + 1u, begin, end)) << 1 |
           to_uint(is_within(first + 2u, begin, end)) << 2 |
           to_uint(is_within(first + 3u, begin, end)) << 3;
}

FUNCTION Pooled4 load_quad(ENV, Output place, Window d, uint row, uint column)
{
    PoolWindows down = params.windows[1];
    PoolWindows across = params.windows[2];
    uint channels = params.axes[CHANNEL].extent;
    uint real = CHANNELS_LAST ? cells_within(place.at[CHANNEL], 0u, channels)
                              : cells_within(column, across.read_begin, across.read_end);
    bool has_rest = CHANNELS_LAST ? is_within(column, across.read_begin, across.read_end)
                                  : place.at[CHANNEL] < channels;
    uint slices =
        real != 0u && has_rest && is_within(row, down.read_begin, down.read_end) ? d.count : 0u;

    uint step = params.axes[CHANNELS_LAST ? CHANNEL : WIDTH].x_stride;
    Pooled4 pooled = nothing_pooled4(env);
    for (uint slice = 0u; slice < slices; slice++) {
        uint depth = d.first + slice * params.windows[0].dilation;
        uint at = x_offset(env, place, depth, row - down.pad, column - across.pad);
        uint position = position_in_plane(env, depth, row - down.pad, column - across.pad);
        Pooled4 cells = read_pooled4(env, at, step, real, position, CHANNELS_LAST ? 0u : 1u);
        pooled = combine4(pooled, cells);
    }
    return pooled;
}

FUNCTION void load_tile(ENV, Output first, Window d, Corner corner, uint lane)
{
    uint quads = params.input_quads;
    uint shift = params.channel_shift;
    for (uint at = lane; at < quads; at += GROUP_SIZE) {
        uint line = divide(at, params.line_quads);
        uint quad = at - line * params.line_quads.value;
        uint plane = divide(line, params.input_rows);
        Output place = first;
        place.at[CHANNEL] += CHANNELS_LAST ? 4u * (quad & low_bits(shift)) : plane;
        tile_put(env, at,
                 load_quad(env, place, d, corner.row + line - plane * params.input_rows.value,
                           corner.column + (CHANNELS_LAST ? quad >> shift : 4u * quad)));
    }
}

FUNCTION Pooled4 pool_quads(ENV, uint from, uint taps, uint step)
{
    Pooled4 pooled = tile_get(env, from);
    for (uint tap = 1u; tap < taps; tap++)
        pooled = combine4(pooled, tile_get(env, from + tap * step));
    return pooled;
}

FUNCTION void pool_down(ENV, uint lines, uint lane)
{
    PoolWindows down = params.windows[1];
    uint pitch = params.line_quads.value;
    for (uint at = lane; at < lines * pitch; at += GROUP_SIZE) {
        uint line = divide(at, params.line_quads);
        uint plane = divide(line, params.output_rows);
        uint top = plane * params.input_rows.value +
                   (line - plane * params.output_rows.value) * down.stride;
        tile_put(
            env, params.input_quads + at,
            pool_quads(env, top * pitch + at - line * pitch, down.taps, down.dilation * pitch));
    }
}

FUNCTION uint2 pool_cells(ENV, uint from, uint taps, uint step)
{
    uint2 pooled = nothing_pooled(env);
    for (uint tap = 0u; tap < taps; tap++, from += step)
        pooled = combine(pooled, UINT2(SHARED_WORD(lds.values, from),
                                       INDEXING ? SHARED_WORD(lds.positions, from) : 0u));
    return pooled;
}

// Four channels, or the columns that make up one word of the output.
STRUCT(Item)
{
    Output place;
    uint count; // of them that exist
    uint from;  // in the pooled lines
};

FUNCTION Item find_item(ENV, Output first, Corner corner, uint number)
{
    uint shift = params.channel_shift;
    uint stride = params.windows[2].stride;
    uint line = divide(number, params.output_line);
    uint along = number - line * params.output_line.value;
    uint plane = divide(line, params.output_rows);
    uint column = CHANNELS_LAST ? along >> shift : along * COLUMNS_IN_WORD;
    uint channel_quad = along & low_bits(shift);
    Output place = first;
    place.at[CHANNEL] += CHANNELS_LAST ? 4u * channel_quad : plane;
    place.at[HEIGHT] += line - plane * params.output_rows.value;
    place.at[WIDTH] += column;
    uint start = params.input_quads + line * params.line_quads.value;

    Item item;
    item.place = place;
    item.from = CHANNELS_LAST ? start + (column * stride << shift) + channel_quad
                              : 4u * start + corner.shift + column * stride;
    item.count = CHANNELS_LAST ? min(4u, params.axes[CHANNEL].extent - place.at[CHANNEL])
                               : min(COLUMNS_IN_WORD, params.axes[WIDTH].extent - place.at[WIDTH]);
    if (place.at[CHANNEL] >= params.axes[CHANNEL].extent ||
        place.at[HEIGHT] >= params.axes[HEIGHT].extent ||
        place.at[WIDTH] >= params.axes[WIDTH].extent)
        item.count = 0u;
    return item;
}

// False if an average needs mending.
FUNCTION bool pool_across(ENV, Output place, Window d, uint from, uint count)
{
    PoolWindows across = params.windows[2];
    Pooled4 channels = nothing_pooled4(env);
    if (CHANNELS_LAST)
        channels = pool_quads(env, from, across.taps, across.dilation << params.channel_shift);
    Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
    uint y_at = y_offset(env, place);
    uint4 values = UINT4(0u, 0u, 0u, 0u);
    UNROLL
    for (uint i = 0u; i < (CHANNELS_LAST ? 4u : COLUMNS_IN_WORD); i++) {
        if (i > 0u && i >= count)
            continue;
        uint2 pooled =
            CHANNELS_LAST ? pooled_at(channels, i)
                          : pool_cells(env, from + i * across.stride, across.taps, across.dilation);
        Window w = find_window(env, WIDTH, place.at[WIDTH] + (CHANNELS_LAST ? 0u : i));
        values = with_component(values, i, finish(env, pooled, cells_counted(d, h, w)));
        Output own = place;
        own.at[CHANNEL] += CHANNELS_LAST ? i : 0u;
        if (INDEXING)
            write_index(env, y_at + i, index_of(env, own, pooled.y));
    }
    write_values(env, y_at, values, count);
    return find_broken(env, values, count) == 0u;
}

FUNCTION void write_tile(ENV, Output first, Window d, Corner corner, uint lines, uint lane)
{
    uint items = lines * params.output_line.value;
    uint first_broken = items;
    for (uint number = lane; number < items; number += GROUP_SIZE) {
        Item item = find_item(env, first, corner, number);
        if (item.count > 0u && !pool_across(env, item.place, d, item.from, item.count))
            first_broken = min(first_broken, number);
    }
    // This has a loop of its own, as it would add to the registers of that one.
    for (uint number = first_broken; AVERAGING && number < items; number += GROUP_SIZE) {
        Item item = find_item(env, first, corner, number);
        write_averages_again(env, item.place, CHANNELS_LAST, item.count);
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Output first = find_output(env, group, CHANNELS_LAST);
    Window d = find_window(env, DEPTH, first.at[DEPTH]);
    Corner corner;
    corner.row = (params.axes[HEIGHT].origin + first.at[HEIGHT]) * params.windows[1].stride;
    corner.column = (params.axes[WIDTH].origin + first.at[WIDTH]) * params.windows[2].stride;
    corner.shift = CHANNELS_LAST ? 0u : (corner.column - params.windows[2].pad) & 3u;
    corner.column -= corner.shift;
    uint lines = params.chunk_rows * (CHANNELS_LAST ? 1u : params.chunk_channels);

    load_tile(env, first, d, corner, lane);
    group_barrier();
    pool_down(env, lines, lane);
    group_barrier();
    write_tile(env, first, d, corner, lines, lane);
}

#include "main.h"
