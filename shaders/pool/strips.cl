// Pooling of the commonest windows, from registers. An invocation owns four outputs side by side,
// and slides down params.chunk_rows rows of them: it pools each row of the input across once, and
// keeps the last few. The four are columns, or channels in FORM_CHANNELS_LAST. Only in FORM_DEEP
// may a window have several slices.
//
// No window is empty. So for padding it reads the nearest real cell, which a maximum has in its
// window anyway, and which an average masks. Then no load has a test, and all of a step's are in
// flight together.
#include "prelude.h"

#include "pool/geometry.h"
#include "pool/pooled.h"

#include "pool/quads.h"

#define CHANNELS_LAST (SPEC_FORM % FORM_DEEP == FORM_CHANNELS_LAST)
#define DEEP (SPEC_FORM >= FORM_DEEP)
#define TAPS to_uint(SPEC_TAPS)
#define STRIDE to_uint(SPEC_STRIDE)
#define PAD to_uint(SPEC_PAD)

// What stays the same down a strip. Its columns count from the first under it, padding included.
STRUCT(Strip)
{
    uint at; // of its first column, were that in row 0 of the first slice
    uint position;
    uint first_real; // of its columns
    uint last_real;
    uint counted; // a bit for each column that an average divides by
    uint count;   // of its four outputs that exist
    uint slices;
    bool is_aligned; // for loads of four; a constant where it is used
};

FUNCTION uint real_column(Strip strip, uint column)
{
    return min(max(column, strip.first_real), strip.last_real);
}

// Zero adds nothing to a sum.
FUNCTION uint masked(uint element, bool is_real)
{
    return AVERAGING && !is_real ? 0u : element;
}

FUNCTION uint4 masked4(uint4 elements, bool is_real)
{
    return UINT4(masked(elements.x, is_real), masked(elements.y, is_real),
                 masked(elements.z, is_real), masked(elements.w, is_real));
}

FUNCTION uint load_column(ENV, Strip strip, uint at, uint column)
{
    uint real = real_column(strip, column);
    uint step = strip.is_aligned ? 1u : params.axes[WIDTH].x_stride;
    return masked(LOAD(x, SPEC_CELL_BYTES, at + real * step), real == column);
}

// In an aligned strip, the first quad is real, and the second is either that or all padding.
FUNCTION Pooled4 read_columns(ENV, Strip strip, uint at, uint first)
{
    if (!strip.is_aligned)
        return pooled_cells(
            env,
            UINT4(load_column(env, strip, at, first), load_column(env, strip, at, first + 1u),
                  load_column(env, strip, at, first + 2u), load_column(env, strip, at, first + 3u)),
            first, 1u);
    bool is_real = first == PAD || first <= strip.last_real;
    uint4 cells = LOAD_ALIGNED4(x, SPEC_CELL_BYTES, at + (is_real ? first : PAD));
    cells = UINT4(is_real ? cells.x : cells.w, is_real ? cells.y : cells.w,
                  is_real ? cells.z : cells.w, cells.w);
    return pooled_cells(env, masked4(cells, is_real), first, 1u);
}

FUNCTION uint2 read_column(ENV, Strip strip, uint at, uint column)
{
    return pooled_cell(env, load_column(env, strip, at, column), column);
}

FUNCTION Pooled4 moved_right(uint2 first, Pooled4 four)
{
    return join_pooled(first, pooled_at(four, 0u), pooled_at(four, 1u), pooled_at(four, 2u));
}

FUNCTION Pooled4 every_other(Pooled4 a, Pooled4 b, uint first)
{
    return join_pooled(pooled_at(a, first), pooled_at(a, first + 2u), pooled_at(b, first),
                       pooled_at(b, first + 2u));
}

// The four windows span up to nine cells, of which those after the padding start a quad. A tap is
// one cell of each window. The cells are in no array, which several drivers would put in memory.
FUNCTION Pooled4 pool_columns(ENV, Strip strip, uint at)
{
    uint end = PAD + 4u * STRIDE;
    Pooled4 tap = read_columns(env, strip, at, PAD);
    Pooled4 pooled = tap;
    if (STRIDE == 2u) {
        Pooled4 more = read_columns(env, strip, at, PAD + 4u);
        Pooled4 even = every_other(tap, more, 0u);
        Pooled4 odd = every_other(tap, more, 1u);
        pooled = combine4_as(even, odd, true);
        tap = PAD != 0u ? odd : even;
    }
    if (PAD != 0u)
        pooled = combine4_as(moved_right(read_column(env, strip, at, 0u), tap), pooled, true);
    UNROLL
    for (uint extra = 0u; PAD + STRIDE + extra < TAPS; extra++) {
        tap = moved_left(tap, read_column(env, strip, at, end + extra));
        pooled = combine4_as(pooled, tap, true);
    }
    return pooled;
}

// Past the last channel, that one is read again.
FUNCTION Pooled4 read_channels(ENV, Strip strip, uint at, uint column)
{
    uint real = real_column(strip, column);
    uint step = params.axes[CHANNEL].x_stride;
    uint last = strip.count - 1u;
    at += real * params.axes[WIDTH].x_stride;
    uint4 cells;
    if (strip.is_aligned)
        cells = LOAD_ALIGNED4(x, SPEC_CELL_BYTES, at);
    else
        cells =
            UINT4(LOAD(x, SPEC_CELL_BYTES, at), LOAD(x, SPEC_CELL_BYTES, at + min(last, 1u) * step),
                  LOAD(x, SPEC_CELL_BYTES, at + min(last, 2u) * step),
                  LOAD(x, SPEC_CELL_BYTES, at + last * step));
    return pooled_cells(env, masked4(cells, real == column), column, 0u);
}

FUNCTION Pooled4 pool_channels(ENV, Strip strip, uint at)
{
    Pooled4 pooled = read_channels(env, strip, at, 0u);
    UNROLL
    for (uint tap = 1u; tap < TAPS; tap++)
        pooled = combine4_as(pooled, read_channels(env, strip, at, tap), true);
    return pooled;
}

// `row` counts from the start of the padding. A position is the strip's column, plus 16 times
// `row`.
FUNCTION Pooled4 pool_row(ENV, Strip strip, uint slice, uint row)
{
    PoolWindows down = params.windows[1];
    uint real = min(max(row, down.read_begin), down.read_end - 1u);
    uint at = strip.at + (real - down.pad) * params.axes[HEIGHT].x_stride +
              slice * params.windows[0].dilation * params.axes[DEPTH].x_stride;
    Pooled4 pooled;
    if (CHANNELS_LAST)
        pooled = pool_channels(env, strip, at);
    else
        pooled = pool_columns(env, strip, at);
    return make_pooled4(masked4(pooled.values, real == row), pooled.positions + 16u * real);
}

// Two rows, in all slices. With indices a window has only one, as a loop over more would take too
// many registers.
STRUCT(Rows)
{
    Pooled4 upper, lower;
};

// With a `count` of one, both are the same.
FUNCTION Rows pool_rows(ENV, Strip strip, uint row, uint count)
{
    Rows rows;
    rows.upper = nothing_pooled4(env);
    rows.lower = rows.upper;
    for (uint slice = 0u; slice < (DEEP ? strip.slices : 1u); slice++) {
        Pooled4 upper = pool_row(env, strip, slice, row);
        Pooled4 lower = upper;
        if (count == 2u)
            lower = pool_row(env, strip, slice, row + 1u);
        rows.upper = INDEXING ? upper : combine4(rows.upper, upper);
        rows.lower = INDEXING ? lower : combine4(rows.lower, lower);
    }
    return rows;
}

// A bit for each of the cells from `start` on that lies in a range.
FUNCTION uint cells_within(uint start, uint begin, uint end)
{
    return low_bits(taps_before(end, start, 12u, 1u)) &
           ~low_bits(taps_before(begin, start, 12u, 1u));
}

FUNCTION bool is_aligned_strip(ENV, Strip strip)
{
    uint across = params.axes[CHANNELS_LAST ? CHANNEL : WIDTH].x_stride;
    uint others = params.axes[HEIGHT].x_stride | params.axes[DEPTH].x_stride |
                  (CHANNELS_LAST ? params.axes[WIDTH].x_stride : 0u);
    uint end = strip.last_real + 1u - PAD;
    bool is_whole = CHANNELS_LAST ? strip.count == 4u
                                  : strip.first_real <= PAD && (end == 4u || end >= 4u * STRIDE);
    return across == 1u && others % 4u == 0u && is_whole &&
           IS_ALIGNED4(x, SPEC_CELL_BYTES, strip.at + PAD);
}

FUNCTION Strip find_strip(ENV, Output place, Window d)
{
    PoolWindows across = params.windows[2];
    uint start = (params.axes[WIDTH].origin + place.at[WIDTH]) * STRIDE;
    int inner = CHANNELS_LAST ? CHANNEL : WIDTH;
    Strip strip;
    strip.at = x_offset(env, place, d.first, 0u, start - across.pad);
    strip.position =
        position_in_plane(env, d.first, 0u - params.windows[1].pad, start - across.pad);
    strip.first_real = across.read_begin - min(across.read_begin, start);
    strip.last_real = across.read_end - 1u - start;
    strip.counted = cells_within(start, across.counted_begin, across.counted_end);
    strip.count = min(4u, params.axes[inner].extent - place.at[inner]);
    strip.slices = d.count;
    strip.is_aligned = false;
    return strip;
}

FUNCTION uint position_of(ENV, Strip strip, uint found)
{
    return strip.position + found / 16u * params.windows[2].size + real_column(strip, found % 16u);
}

// `lines` is the rows, in all slices, that an average divides by.
FUNCTION uint finish_nth(ENV, Strip strip, Pooled4 pooled, uint lines, uint i)
{
    uint columns = popcount(strip.counted >> (CHANNELS_LAST ? 0u : i * STRIDE) & low_bits(TAPS));
    return finish(env, pooled_at(pooled, i), to_float(max(lines * columns, 1u)));
}

// False if an average needs mending.
FUNCTION bool write_four(ENV, Strip strip, uint y_at, uint plane_index, Pooled4 pooled, uint lines)
{
    uint4 values =
        UINT4(finish_nth(env, strip, pooled, lines, 0u), finish_nth(env, strip, pooled, lines, 1u),
              finish_nth(env, strip, pooled, lines, 2u), finish_nth(env, strip, pooled, lines, 3u));
    write_values(env, y_at, values, strip.count);
    if (INDEXING) {
        uint4 found = pooled.positions;
        write_indices(env, y_at, plane_index, CHANNELS_LAST ? params.index_channel_stride : 0u,
                      UINT4(position_of(env, strip, found.x), position_of(env, strip, found.y),
                            position_of(env, strip, found.z), position_of(env, strip, found.w)),
                      strip.count);
    }
    return !may_be_broken(env, values);
}

// Returns the first row of outputs that needs mending, or else `end`.
FUNCTION uint slide(ENV, Strip strip, Output place, uint end, uint counted_slices)
{
    uint row = (params.axes[HEIGHT].origin + place.at[HEIGHT]) * STRIDE;
    uint y_at = y_offset(env, place);
    uint plane_index = index_of_plane(env, place);
    // The rows that a window shares with the one before it.
    Rows held;
    held.upper = nothing_pooled4(env);
    held.lower = held.upper;
    if (TAPS > STRIDE)
        held = pool_rows(env, strip, row, TAPS - STRIDE);
    uint first_broken = end;
    for (uint output_row = place.at[HEIGHT]; output_row < end; output_row++, row += STRIDE) {
        Rows fresh = pool_rows(env, strip, row + TAPS - STRIDE, STRIDE);
        Pooled4 pooled = fresh.upper;
        if (TAPS - STRIDE == 2u)
            pooled = combine4_as(combine4_as(held.upper, held.lower, true), pooled, true);
        else if (TAPS > STRIDE)
            pooled = combine4_as(held.lower, pooled, true);
        if (STRIDE == 2u)
            pooled = combine4_as(pooled, fresh.lower, true);
        held.upper = held.lower;
        held.lower = fresh.lower;

        PoolWindows down = params.windows[1];
        uint rows = taps_before(down.counted_end, row, TAPS, 1u) -
                    taps_before(down.counted_begin, row, TAPS, 1u);
        if (!write_four(env, strip, y_at, plane_index, pooled, counted_slices * rows))
            first_broken = min(first_broken, output_row);
        y_at += params.axes[HEIGHT].y_stride;
    }
    return first_broken;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    Output place = find_output(env, item, CHANNELS_LAST);
    Window d = find_window(env, DEPTH, place.at[DEPTH]);
    Strip strip = find_strip(env, place, d);
    uint end = min(place.at[HEIGHT] + params.chunk_rows, params.axes[HEIGHT].extent);
    uint first_broken;
    if (is_aligned_strip(env, strip)) {
        strip.is_aligned = true;
        first_broken = slide(env, strip, place, end, d.counted);
    } else {
        first_broken = slide(env, strip, place, end, d.counted);
    }
    // This comes after the strip, whose registers it would otherwise add to.
    for (place.at[HEIGHT] = first_broken; AVERAGING && place.at[HEIGHT] < end; place.at[HEIGHT]++)
        write_averages_again(env, place, CHANNELS_LAST, strip.count);
}

#include "main.h"
