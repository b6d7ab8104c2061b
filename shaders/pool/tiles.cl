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

// Whether a window has one slice, and each quad under the tile is aligned, and real or all padding.
FUNCTION bool is_plain_tile(ENV, Output first, Window d, Corner corner)
{
    PoolWindows across = params.windows[2];
    uint at = x_offset(env, first, d.first, 0u, corner.column - across.pad);
    uint edges = CHANNELS_LAST
                     ? params.axes[CHANNEL].extent
                     : (across.read_begin - corner.column) | (across.read_end - corner.column);
    uint others =
        params.axes[HEIGHT].x_stride | params.axes[CHANNELS_LAST ? WIDTH : CHANNEL].x_stride;
    return d.count == 1u && params.axes[CHANNELS_LAST ? CHANNEL : WIDTH].x_stride == 1u &&
           (edges | others) % 4u == 0u && IS_ALIGNED4(x, SPEC_CELL_BYTES, at);
}

FUNCTION Pooled4 load_plain_quad(ENV, Output place, Window d, uint row, uint column)
{
    PoolWindows down = params.windows[1];
    PoolWindows across = params.windows[2];
    bool has_row = is_within(row, down.read_begin, down.read_end);
    bool has_column = is_within(column, across.read_begin, across.read_end);
    bool has_channel = place.at[CHANNEL] < params.axes[CHANNEL].extent;
    if (!(has_row && has_column && has_channel))
        return nothing_pooled4(env);
    uint at = x_offset(env, place, d.first, row - down.pad, column - across.pad);
    return pooled_cells(env, LOAD_ALIGNED4(x, SPEC_CELL_BYTES, at),
                        position_in_plane(env, d.first, row - down.pad, column - across.pad),
                        CHANNELS_LAST ? 0u : 1u);
}

FUNCTION void load_tile(ENV, Output first, Window d, Corner corner, uint lane, bool is_plain)
{
    uint quads = params.input_quads;
    uint shift = params.channel_shift;
    for (uint at = lane; at < quads; at += GROUP_SIZE) {
        uint line = divide(at, params.line_quads);
        uint quad = at - line * params.line_quads.value;
        uint plane = CHANNELS_LAST ? 0u : divide(line, params.input_rows);
        Output place = first;
        place.at[CHANNEL] += CHANNELS_LAST ? 4u * (quad & low_bits(shift)) : plane;
        uint row = corner.row + line - plane * params.input_rows.value;
        uint column = corner.column + (CHANNELS_LAST ? quad >> shift : 4u * quad);
        if (is_plain)
            tile_put(env, at, load_plain_quad(env, place, d, row, column));
        else
            tile_put(env, at, load_quad(env, place, d, row, column));
    }
}

FUNCTION Pooled4 pool_quads(ENV, uint from, uint taps, uint step)
{
    Pooled4 pooled = tile_get(env, from);
    uint tap = 1u;
    for (; tap + 2u <= taps; tap += 2u, from += 2u * step)
        pooled =
            combine4(combine4(pooled, tile_get(env, from + step)), tile_get(env, from + 2u * step));
    if (tap < taps)
        pooled = combine4(pooled, tile_get(env, from + step));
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

FUNCTION uint2 tile_cell(ENV, uint at)
{
    return UINT2(SHARED_WORD(lds.values, at), INDEXING ? SHARED_WORD(lds.positions, at) : 0u);
}

// Past `last`, that one is read again.
FUNCTION Pooled4 tile_cells(ENV, uint at, uint step, uint last)
{
    return join_pooled(tile_cell(env, at), tile_cell(env, at + min(last, 1u) * step),
                       tile_cell(env, at + min(last, 2u) * step), tile_cell(env, at + last * step));
}

// Four windows that are one tap apart, which share all but three of their three or more taps.
FUNCTION Pooled4 pool_neighbours(ENV, uint from, uint taps, uint step)
{
    uint2 shared_cells = nothing_pooled(env);
    uint end = from + taps * step;
    for (uint at = from + 3u * step; at < end; at += step)
        shared_cells = combine(shared_cells, tile_cell(env, at));
    uint2 third = combine(tile_cell(env, from + 2u * step), shared_cells);
    uint2 second = combine(tile_cell(env, from + step), third);
    uint2 one_after = tile_cell(env, end);
    uint2 two_after = combine(one_after, tile_cell(env, end + step));
    uint2 three_after = combine(two_after, tile_cell(env, end + 2u * step));
    return join_pooled(combine(tile_cell(env, from), second), combine(second, one_after),
                       combine(third, two_after), combine(shared_cells, three_after));
}

FUNCTION Pooled4 pool_columns(ENV, uint from, uint count)
{
    PoolWindows across = params.windows[2];
    if (across.stride == across.dilation && count == 4u && across.taps >= 3u)
        return pool_neighbours(env, from, across.taps, across.stride);
    Pooled4 pooled = tile_cells(env, from, across.stride, count - 1u);
    for (uint tap = 1u; tap < across.taps; tap++)
        pooled = combine4(pooled,
                          tile_cells(env, from + tap * across.dilation, across.stride, count - 1u));
    return pooled;
}

// Four channels, or four columns.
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
    uint plane = CHANNELS_LAST ? 0u : divide(line, params.output_rows);
    uint column = CHANNELS_LAST ? along >> shift : along * 4u;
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
                               : min(4u, params.axes[WIDTH].extent - place.at[WIDTH]);
    if (place.at[CHANNEL] >= params.axes[CHANNEL].extent ||
        place.at[HEIGHT] >= params.axes[HEIGHT].extent ||
        place.at[WIDTH] >= params.axes[WIDTH].extent)
        item.count = 0u;
    return item;
}

// A tile's windows are not adaptive.
FUNCTION uint count_cells(ENV, int axis, uint coordinate)
{
    PoolWindows windows = params.windows[axis - DEPTH];
    uint start = (params.axes[axis].origin + coordinate) * windows.stride;
    return taps_before(windows.counted_end, start, windows.taps, windows.dilation) -
           taps_before(windows.counted_begin, start, windows.taps, windows.dilation);
}

FUNCTION uint finish_nth(ENV, Output place, Pooled4 pooled, float lines, uint i)
{
    EXACT float cells =
        lines * to_float(count_cells(env, WIDTH, place.at[WIDTH] + (CHANNELS_LAST ? 0u : i)));
    return finish(env, pooled_at(pooled, i), fmax(cells, 1.0f));
}

// False if an average needs mending.
FUNCTION bool pool_across(ENV, Output place, Window d, uint from, uint count)
{
    PoolWindows across = params.windows[2];
    Pooled4 pooled;
    if (CHANNELS_LAST)
        pooled = pool_quads(env, from, across.taps, across.dilation << params.channel_shift);
    else
        pooled = pool_columns(env, from, count);
    EXACT float lines = to_float(d.counted) * to_float(count_cells(env, HEIGHT, place.at[HEIGHT]));
    uint4 values =
        UINT4(finish_nth(env, place, pooled, lines, 0u), finish_nth(env, place, pooled, lines, 1u),
              finish_nth(env, place, pooled, lines, 2u), finish_nth(env, place, pooled, lines, 3u));
    uint y_at = y_offset(env, place);
    write_values(env, y_at, values, count);
    if (INDEXING)
        write_indices(env, y_at, index_of_plane(env, place),
                      CHANNELS_LAST ? params.index_channel_stride : 0u, pooled.positions, count);
    return !may_be_broken(env, values);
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
        if (item.count > 0u)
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

    if (is_plain_tile(env, first, d, corner))
        load_tile(env, first, d, corner, lane, true);
    else
        load_tile(env, first, d, corner, lane, false);
    group_barrier();
    pool_down(env, lines, lane);
    group_barrier();
    write_tile(env, first, d, corner, lines, lane);
}

#include "main.h"
