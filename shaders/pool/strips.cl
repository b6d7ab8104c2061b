// Pooling of the commonest windows, from registers. An invocation owns four outputs side by side,
// and slides down params.chunk_rows rows of them: it pools each row of the input across once, and
// keeps the last few. The four are columns, or channels in FORM_CHANNELS_LAST.
#include "prelude.h"

#include "pool/geometry.h"
#include "pool/pooled.h"

#include "pool/quads.h"

#define CHANNELS_LAST (SPEC_FORM == FORM_CHANNELS_LAST)
#define TAPS to_uint(SPEC_TAPS)
#define STRIDE to_uint(SPEC_STRIDE)
#define PAD to_uint(SPEC_PAD)

// What stays the same down a strip.
STRUCT(Strip)
{
    uint at; // of the first cell under it, were that in row 0 of the first slice
    uint position;
    uint real;    // a bit for each cell across the strip's input that is not padding
    uint counted; // likewise for those that an average divides by
    uint count;   // of its four outputs that exist
    uint step;    // between the four cells of a quad
    uint column_step;
    uint plane_index;
};

FUNCTION Pooled4 read_columns(ENV, Strip strip, uint at, uint position, uint real, uint first)
{
    return read_pooled4(env, at + first * strip.step, strip.step, real >> first & 15u,
                        position + first, 1u);
}

FUNCTION uint2 read_column(ENV, Strip strip, uint at, uint position, uint real, uint i)
{
    if ((real >> i & 1u) == 0u)
        return nothing_pooled(env);
    return pooled_cell(env, LOAD(x, SPEC_CELL_BYTES, at + i * strip.step), position + i);
}

FUNCTION Pooled4 moved_left(Pooled4 four, uint2 last)
{
    return join_pooled(pooled_at(four, 1u), pooled_at(four, 2u), pooled_at(four, 3u), last);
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
FUNCTION Pooled4 pool_columns(ENV, Strip strip, uint at, uint position, uint real)
{
    uint end = PAD + 4u * STRIDE;
    Pooled4 tap = read_columns(env, strip, at, position, real, PAD);
    Pooled4 pooled = tap;
    if (STRIDE == 2u) {
        Pooled4 more = read_columns(env, strip, at, position, real, PAD + 4u);
        Pooled4 even = every_other(tap, more, 0u);
        Pooled4 odd = every_other(tap, more, 1u);
        pooled = combine4(even, odd);
        tap = PAD != 0u ? odd : even;
    }
    if (PAD != 0u)
        pooled =
            combine4(moved_right(read_column(env, strip, at, position, real, 0u), tap), pooled);
    UNROLL
    for (uint extra = 0u; PAD + STRIDE + extra < TAPS; extra++) {
        tap = moved_left(tap, read_column(env, strip, at, position, real, end + extra));
        pooled = combine4(pooled, tap);
    }
    return pooled;
}

FUNCTION Pooled4 pool_channels(ENV, Strip strip, uint at, uint position, uint real)
{
    Pooled4 pooled = nothing_pooled4(env);
    UNROLL
    for (uint tap = 0u; tap < TAPS; tap++)
        pooled =
            combine4(pooled, read_pooled4(env, at + tap * strip.column_step, strip.step,
                                          (real >> tap & 1u) != 0u ? low_bits(strip.count) : 0u,
                                          position + tap, 0u));
    return pooled;
}

// `row` counts from the start of the padding. With indices a window has one slice at most, as a
// loop over more would not fit a Mali's registers.
FUNCTION Pooled4 pool_row(ENV, Strip strip, uint slices, uint row)
{
    PoolWindows down = params.windows[1];
    uint at = strip.at + (row - down.pad) * params.axes[HEIGHT].x_stride;
    uint position = strip.position + (row - down.pad) * params.windows[2].size;
    uint real = slices > 0u && row >= down.read_begin && row < down.read_end ? strip.real : 0u;
    Pooled4 pooled = nothing_pooled4(env);
    for (uint slice = 0u; slice < (INDEXING ? 1u : slices); slice++) {
        if (CHANNELS_LAST)
            pooled = combine4(pooled, pool_channels(env, strip, at, position, real));
        else
            pooled = combine4(pooled, pool_columns(env, strip, at, position, real));
        at += params.windows[0].dilation * params.axes[DEPTH].x_stride;
        position += position_in_plane(env, params.windows[0].dilation, 0u, 0u);
    }
    return pooled;
}

// A bit for each of the cells from `start` on that lies in a range.
FUNCTION uint cells_within(uint start, uint begin, uint end)
{
    return low_bits(taps_before(end, start, 12u, 1u)) &
           ~low_bits(taps_before(begin, start, 12u, 1u));
}

FUNCTION Strip find_strip(ENV, Output place, Window d)
{
    PoolWindows across = params.windows[2];
    uint start = (params.axes[WIDTH].origin + place.at[WIDTH]) * STRIDE;
    int inner = CHANNELS_LAST ? CHANNEL : WIDTH;
    Strip strip;
    strip.at = x_offset(env, place, d.first, 0u, start - across.pad);
    strip.position = position_in_plane(env, d.first, 0u, start - across.pad);
    strip.real = cells_within(start, across.read_begin, across.read_end);
    strip.counted = cells_within(start, across.counted_begin, across.counted_end);
    strip.count = min(4u, params.axes[inner].extent - place.at[inner]);
    strip.step = params.axes[inner].x_stride;
    strip.column_step = params.axes[WIDTH].x_stride;
    strip.plane_index = index_of_plane(env, place);
    return strip;
}

// Writes the index of one of the four outputs, and returns its value. `lines` is the rows, in all
// slices, that an average divides by.
FUNCTION uint finish_nth(ENV, Strip strip, uint y_at, Pooled4 pooled, uint lines, uint i)
{
    if (INDEXING && i < strip.count)
        write_index(
            env, y_at + i,
            index_in(env,
                     strip.plane_index + (CHANNELS_LAST ? i * params.index_channel_stride : 0u),
                     pooled_at(pooled, i).y));
    uint columns = popcount(strip.counted >> (CHANNELS_LAST ? 0u : i * STRIDE) & low_bits(TAPS));
    return finish(env, pooled_at(pooled, i), to_float(max(lines * columns, 1u)));
}

// False if an average needs mending.
FUNCTION bool write_four(ENV, Strip strip, uint y_at, Pooled4 pooled, uint lines)
{
    uint4 values = UINT4(finish_nth(env, strip, y_at, pooled, lines, 0u),
                         finish_nth(env, strip, y_at, pooled, lines, 1u),
                         finish_nth(env, strip, y_at, pooled, lines, 2u),
                         finish_nth(env, strip, y_at, pooled, lines, 3u));
    write_values(env, y_at, values, strip.count);
    return find_broken(env, values, strip.count) == 0u;
}

// This comes after the strip, whose registers it would otherwise add to.
FUNCTION void mend_rows(ENV, Output place, uint first, uint end, uint count)
{
    for (place.at[HEIGHT] = first; place.at[HEIGHT] < end; place.at[HEIGHT]++)
        write_averages_again(env, place, CHANNELS_LAST, count);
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
    uint row = (params.axes[HEIGHT].origin + place.at[HEIGHT]) * STRIDE;
    uint y_at = y_offset(env, place);

    Pooled4 pooled = nothing_pooled4(env);
    Pooled4 latest = pooled;
    Pooled4 earlier = pooled;
    uint first_broken = end;
    for (uint fresh = TAPS; place.at[HEIGHT] < end; place.at[HEIGHT]++, fresh = STRIDE) {
        for (uint i = 0u; i < fresh; i++, row++) {
            earlier = latest;
            latest = pool_row(env, strip, d.count, row);
            pooled = combine4(pooled, latest);
        }
        PoolWindows down = params.windows[1];
        uint rows = taps_before(down.counted_end, row - TAPS, TAPS, 1u) -
                    taps_before(down.counted_begin, row - TAPS, TAPS, 1u);
        if (!write_four(env, strip, y_at, pooled, d.counted * rows))
            first_broken = min(first_broken, place.at[HEIGHT]);
        // The rows that the next window shares with this one.
        pooled = TAPS == STRIDE ? nothing_pooled4(env) : latest;
        if (TAPS - STRIDE == 2u)
            pooled = combine4(earlier, latest);
        y_at += params.axes[HEIGHT].y_stride;
    }
    if (AVERAGING)
        mend_rows(env, place, first_broken, end, strip.count);
}

#include "main.h"
