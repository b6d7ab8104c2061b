// Pooling of the commonest windows, from registers. An invocation owns four outputs side by side,
// and slides down params.chunk_rows rows of them: it pools each row of the input across once, and
// keeps the last few. The four are columns, or channels if SPEC_FORM is 1.
#include "prelude.h"

#include "pool/geometry.h"
#include "pool/pooled.h"

#include "pool/quads.h"

#define CHANNELS_LAST (SPEC_FORM != 0u)
#define TAPS (SPEC_WINDOW / 100u)
#define STRIDE (SPEC_WINDOW / 10u % 10u)
#define PAD (SPEC_WINDOW % 10u)

// What stays the same down a strip.
STRUCT(Strip)
{
    uint at; // of the first cell under it, were that in row 0 of the first slice
    uint position;
    uint real;  // a bit for each cell across the strip's input that is not padding
    uint count; // of its four outputs that exist
    uint step;  // between the four cells of a quad
    uint column_step;
};

// The four windows span up to nine cells, of which those after the padding start a quad.
FUNCTION Pooled4 pool_columns(ENV, Strip strip, uint at, uint position, uint real)
{
    uint2 cells[12];
    UNROLL
    for (uint quad = 0u; quad < STRIDE; quad++) {
        uint first = PAD + 4u * quad;
        Pooled4 four = read_pooled4(env, at + first * strip.step, strip.step, real >> first & 15u,
                                    position + first, 1u);
        UNROLL
        for (uint i = 0u; i < 4u; i++)
            cells[first + i] = pooled_at(four, i);
    }
    UNROLL
    for (uint extra = 0u; extra + STRIDE < TAPS; extra++) {
        uint i = extra < PAD ? extra : extra + 4u * STRIDE;
        cells[i] = nothing_pooled(env);
        if ((real >> i & 1u) != 0u)
            cells[i] =
                pooled_cell(env, LOAD(x, SPEC_CELL_BYTES, at + i * strip.step), position + i);
    }
    Pooled4 pooled = join_pooled(cells[0], cells[STRIDE], cells[2u * STRIDE], cells[3u * STRIDE]);
    UNROLL
    for (uint tap = 1u; tap < TAPS; tap++)
        pooled = combine4(pooled, join_pooled(cells[tap], cells[tap + STRIDE],
                                              cells[tap + 2u * STRIDE], cells[tap + 3u * STRIDE]));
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

// `row` counts from the start of the padding.
FUNCTION Pooled4 pool_row(ENV, Strip strip, uint slices, uint row)
{
    PoolWindows down = params.windows[1];
    uint at = strip.at + (row - down.pad) * params.axes[HEIGHT].x_stride;
    uint position = strip.position + (row - down.pad) * params.windows[2].size;
    uint real = row >= down.read_begin && row < down.read_end ? strip.real : 0u;
    Pooled4 pooled = nothing_pooled4(env);
    for (uint slice = 0u; slice < slices; slice++) {
        if (CHANNELS_LAST)
            pooled = combine4(pooled, pool_channels(env, strip, at, position, real));
        else
            pooled = combine4(pooled, pool_columns(env, strip, at, position, real));
        at += params.windows[0].dilation * params.axes[DEPTH].x_stride;
        position += position_in_plane(env, params.windows[0].dilation, 0u, 0u);
    }
    return pooled;
}

FUNCTION Strip find_strip(ENV, Output place, Window d)
{
    PoolWindows across = params.windows[2];
    uint start = (params.axes[WIDTH].origin + place.at[WIDTH]) * STRIDE;
    int inner = CHANNELS_LAST ? CHANNEL : WIDTH;
    Strip strip;
    strip.at = x_offset(env, place, d.first, 0u, start - across.pad);
    strip.position = position_in_plane(env, d.first, 0u, start - across.pad);
    strip.real = low_bits(taps_before(across.read_end, start, 12u, 1u)) &
                 ~low_bits(taps_before(across.read_begin, start, 12u, 1u));
    strip.count = min(4u, params.axes[inner].extent - place.at[inner]);
    strip.step = params.axes[inner].x_stride;
    strip.column_step = params.axes[WIDTH].x_stride;
    return strip;
}

// False if an average needs mending.
FUNCTION bool write_four(ENV, Output place, Window d, uint y_at, Pooled4 pooled, uint count)
{
    Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
    uint4 values = UINT4(0u, 0u, 0u, 0u);
    UNROLL
    for (uint i = 0u; i < 4u; i++) {
        Window w = find_window(env, WIDTH, place.at[WIDTH]);
        values =
            with_component(values, i, finish(env, pooled_at(pooled, i), cells_counted(d, h, w)));
        if (INDEXING && i < count)
            write_index(env, y_at + i, index_of(env, place, pooled_at(pooled, i).y));
        place.at[CHANNELS_LAST ? CHANNEL : WIDTH]++;
    }
    write_values(env, y_at, values, count);
    return find_broken(env, values, count) == 0u;
}

// This comes after the strip, whose registers it would otherwise add to.
FUNCTION void mend_rows(ENV, Output place, uint first, uint end, uint count)
{
    for (place.at[HEIGHT] = first; place.at[HEIGHT] < end; place.at[HEIGHT]++) {
        uint4 values =
            average_again(env, place, CHANNELS_LAST, UINT4(0u, 0u, 0u, 0u), low_bits(count));
        write_values(env, y_offset(env, place), values, count);
    }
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

    Pooled4 latest = nothing_pooled4(env);
    Pooled4 earlier = latest;
    Pooled4 earliest = latest;
    uint first_broken = end;
    for (uint fresh = TAPS; place.at[HEIGHT] < end; place.at[HEIGHT]++, fresh = STRIDE) {
        for (uint i = 0u; i < fresh; i++, row++) {
            earliest = earlier;
            earlier = latest;
            latest = pool_row(env, strip, d.count, row);
        }
        Pooled4 pooled = combine4(earlier, latest);
        if (TAPS == 3u)
            pooled = combine4(earliest, pooled);
        if (!write_four(env, place, d, y_at, pooled, strip.count))
            first_broken = min(first_broken, place.at[HEIGHT]);
        y_at += params.axes[HEIGHT].y_stride;
    }
    if (AVERAGING)
        mend_rows(env, place, first_broken, end, strip.count);
}

#include "main.h"
