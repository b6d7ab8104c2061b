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

// Pools `count` columns of the input, from `column` on, into the line from `line_at` on.
FUNCTION void pool_down(ENV, Output place, Window d, Window h, uint column, uint count, Line *line,
                        uint line_at)
{
    uint row_dilation = params.windows[1].dilation;
    size_t row_step = row_dilation * params.axes[HEIGHT].x_stride;
    uint position_step = row_dilation * params.windows[2].size;
    size_t slice_step = params.windows[0].dilation * params.axes[DEPTH].x_stride;
    uint slice_position_step = position_in_plane(env, params.windows[0].dilation, 0, 0);
    const global uint *corner = POINTER(uint, x) + x_offset(env, place, d.first, h.first, column);
    uint corner_position = position_in_plane(env, d.first, h.first, column);

    for (uint next = 0; next < count; next += 8) {
        uint at = count < 8 ? 0 : vector_start(next, count);
        Pooled pooled = nothing_pooled();
        for (uint i = 0; i < d.count; i++) {
            const global uint *from = corner + i * slice_step + at;
            uint8 positions = corner_position + i * slice_position_step + at + LANE_NUMBERS;
            for (uint j = 0; j < h.count; j++, from += row_step, positions += position_step) {
                uint8 cells = count < 8 ? load_some(from, count) : load8(from);
                pooled = combine(pooled, pooled_cells(cells, positions));
            }
        }
        if (count < 8) {
            int8 real = LANE_NUMBERS < count;
            pooled.value = real ? pooled.value : nothing_pooled().value;
            pooled.position = real ? pooled.position : nothing_pooled().position;
        }
        put_in_line(line, line_at + at, pooled);
    }
}

FUNCTION void pool_along(ENV, Output place, uint count, const Line *line, const float *columns,
                         float rows)
{
    uint taps = params.windows[2].taps;
    uint stride = SPEC_FORM ? SPEC_FORM : params.windows[2].stride;
    uint dilation = params.windows[2].dilation;
    uint y_at = y_offset(env, place);
    for (uint next = 0; next < count; next += 8) {
        uint at = count < 8 ? 0 : vector_start(next, count);
        Pooled pooled = nothing_pooled();
        for (size_t tap = 0, from = at * stride; tap < taps; tap++, from += dilation) {
            Pooled cells = {load_strided(line->values + from, stride, count)};
            if (INDEXING)
                cells.position = load_strided(line->positions + from, stride, count);
            pooled = combine(pooled, cells);
        }
        float8 cells = AVERAGING ? fmax(as_float8(load8_private(columns + at)) * rows, 1.0f) : 1.0f;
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
                columns[at] = find_window(env, WIDTH, place.at[WIDTH] + at).counted;
        }
        Window d = find_window(env, DEPTH, place.at[DEPTH]);
        Window h = find_window(env, HEIGHT, place.at[HEIGHT]);
        uint begin = taps_before(windows.read_begin, start, length, 1);
        uint end = taps_before(windows.read_end, start, length, 1);
        pool_down(env, place, d, h, start + begin - windows.pad, end - begin, &line, begin);
        pool_along(env, place, count, &line, columns, (float)d.counted * (float)h.counted);
    }
}

#include "main.h"
