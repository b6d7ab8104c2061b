// f32 pooling with channels first, on a CPU. A work-item owns params.per_work_item lines of the
// output. For each it pools the input's rows down into one padded line that stays in the first
// cache, then pools along that line. SPEC_FORM is the stride along it if that is 1 or 2, else 0.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

STRUCT(Line)
{
    uint values[CPU_LINE];
    uint positions[CPU_LINE];
};

FUNCTION void put_in_line(Line *line, uint at, Pooled pooled)
{
    store8_private(line->values + at, pooled.value);
    if (INDEXING)
        store8_private(line->positions + at, pooled.position);
}

FUNCTION uint8 load_strided(const uint *from, uint stride, uint count)
{
    if (SPEC_FORM == 1)
        return load8_private(from);
    if (SPEC_FORM == 2)
        return (uint8)(load8_private(from).even, load8_private(from + 8).even);
    uint elements[8];
    UNROLL
    for (uint i = 0; i < 8; i++)
        elements[i] = from[min(i, count - 1) * stride];
    return load8_private(elements);
}

// The input rows of one line of outputs.
STRUCT(Rows)
{
    const global uint *corner;
    size_t step, slice_step;
    uint position, position_step, slice_position_step;
};

FUNCTION Pooled pool_column(Rows rows, uint slices, uint rows_each, uint at, uint count)
{
    Pooled pooled = nothing_pooled();
    for (uint i = 0; i < slices; i++) {
        UNROLL
        for (uint j = 0; j < rows_each; j++) {
            const global uint *from = rows.corner + i * rows.slice_step + j * rows.step + at;
            uint position =
                rows.position + i * rows.slice_position_step + j * rows.position_step + at;
            Pooled cells = pooled_cells(count < 8 ? load_some(from, count) : load8(from),
                                        position + LANE_NUMBERS);
            pooled = i == 0 && j == 0 ? cells : combine(pooled, cells);
        }
    }
    return pooled;
}

FUNCTION void pool_columns(Rows rows, uint slices, uint rows_each, uint count, Line *line,
                           uint line_at)
{
    for (uint next = 0; next < count; next += 8) {
        uint at = vector_start(next, count);
        put_in_line(line, line_at + at, pool_column(rows, slices, rows_each, at, 8));
    }
}

// Pools `count` columns of the input, from `column` on, into the line from `line_at` on.
FUNCTION void pool_down(ENV, Output place, Window d, Window h, uint column, uint count, Line *line,
                        uint line_at)
{
    uint row_dilation = params.windows[1].dilation, slice_dilation = params.windows[0].dilation;
    const Rows rows = {POINTER(uint, x) + x_offset(env, place, d.first, h.first, column),
                       row_dilation * params.axes[HEIGHT].x_stride,
                       slice_dilation * params.axes[DEPTH].x_stride,
                       position_in_plane(env, d.first, h.first, column),
                       position_in_plane(env, 0, row_dilation, 0),
                       position_in_plane(env, slice_dilation, 0, 0)};
    // The commonest windows get copies of the loop with no inner one.
    if (count >= 8 && d.count == 1 && h.count == 3)
        pool_columns(rows, 1, 3, count, line, line_at);
    else if (count >= 8 && d.count == 1 && h.count == 2)
        pool_columns(rows, 1, 2, count, line, line_at);
    else if (count >= 8)
        pool_columns(rows, d.count, h.count, count, line, line_at);
    else if (count > 0)
        put_in_line(
            line, line_at,
            only_where(LANE_NUMBERS < count, pool_column(rows, d.count, h.count, 0, count)));
}

FUNCTION void pool_along(ENV, Output place, uint taps, uint count, const Line *line,
                         const float *columns, float rows)
{
    uint stride = SPEC_FORM ? SPEC_FORM : params.windows[2].stride;
    uint dilation = params.windows[2].dilation;
    uint y_at = y_offset(env, place);
    for (uint next = 0; next < count; next += 8) {
        uint at = count < 8 ? 0 : vector_start(next, count);
        Pooled pooled = nothing_pooled();
        UNROLL
        for (size_t tap = 0, from = at * stride; tap < taps; tap++, from += dilation) {
            Pooled cells = {load_strided(line->values + from, stride, count)};
            if (INDEXING)
                cells.position = load_strided(line->positions + from, stride, count);
            pooled = tap == 0 ? cells : combine(pooled, cells);
        }
        float8 cells = AVERAGING ? as_float8(load8_private(columns + at)) * rows : 1.0f;
        write_pooled(env, place, y_at + at, min(count, 8u), pooled, cells);
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Line line;
    float columns[CPU_LINE]; // that each output's average counts
    uint prepared_for = NO_INDEX;
    PoolWindows windows = params.windows[2];
    uint first = group * params.per_work_item;

    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        Output place = find_output(env, item, false);
        uint count = min(params.chunk, params.axes[WIDTH].extent - place.at[WIDTH]);
        uint start = (params.axes[WIDTH].origin + place.at[WIDTH]) * windows.stride;
        uint length = (count - 1) * windows.stride + (windows.taps - 1) * windows.dilation + 1;
        // The padding and the divisors depend on the columns alone.
        if (prepared_for != place.at[WIDTH]) {
            prepared_for = place.at[WIDTH];
            for (uint at = 0; at < length + 16; at += 8)
                put_in_line(&line, at, nothing_pooled());
            for (uint at = 0; AVERAGING && at < max(count, 8u); at++)
                columns[at] = max(find_window(env, WIDTH, place.at[WIDTH] + at).counted, 1u);
        }
        Window d = find_window(env, DEPTH, place.at[DEPTH]);
        Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
        uint begin = taps_before(windows.read_begin, start, length, 1);
        uint end = taps_before(windows.read_end, start, length, 1);
        pool_down(env, place, d, h, start + begin - windows.pad, end - begin, &line, begin);
        float rows = (float)max(d.counted, 1u) * (float)max(h.counted, 1u);
        if (windows.taps == 3 && count >= 8)
            pool_along(env, place, 3, count, &line, columns, rows);
        else if (windows.taps == 2 && count >= 8)
            pool_along(env, place, 2, count, &line, columns, rows);
        else
            pool_along(env, place, windows.taps, count, &line, columns, rows);
    }
}

#include "main.h"
