// f32 pooling with channels first, on a CPU. A work-item owns params.per_work_item items, each a
// band of rows of the output, or several small planes. It pools the input down into one padded line
// for each row, then pools along those lines, which stay in the first cache. SPEC_STRIDE is the
// stride along them if that is 1 or 2, and else 0. FORM_ADAPTIVE is for adaptive windows.
//
// A maximum that keeps NaNs costs three instructions. So a band is first pooled hastily, with one,
// and again with care only if the sum of its cells is a NaN. A band of averages is pooled again if
// one needs mending.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

#define ADAPTIVE (SPEC_FORM == FORM_ADAPTIVE)
#define HASTY (SPEC_MODE == MODE_MAX)

STRUCT(Band)
{
    uint values[CPU_BAND];
    uint positions[CPU_BAND];
    float counted_columns[CPU_LINE]; // by each output's average
    uint starts[CPU_LINE];           // of adaptive windows
    uint widest;                     // likewise
    float counted_rows[CPU_BAND / 16];

    Output place;
    uint planes, rows, columns;
    uint pitch;
    uint begin, end;   // the part of a line that is not padding
    uint first_column; // of the input
};

FUNCTION void put_in_band(Band *band, size_t at, Pooled pooled)
{
    store8_private(band->values + at, pooled.value);
    if (INDEXING)
        store8_private(band->positions + at, pooled.position);
}

FUNCTION uint8 load_strided(const uint *from, uint stride, uint count)
{
    if (SPEC_STRIDE == 1)
        return load8_private(from);
    if (SPEC_STRIDE == 2)
        return (uint8)(load8_private(from).even, load8_private(from + 8).even);
    uint elements[8];
    UNROLL
    for (uint i = 0; i < 8; i++)
        elements[i] = from[min(i, count - 1) * stride];
    return load8_private(elements);
}

// The input rows of one line, and the same line in the band's other planes.
STRUCT(Rows)
{
    const global uint *corner;
    size_t step, slice_step, plane_step;
    uint position, position_step, slice_position_step;
    size_t planes, line_at, line_step;
    bool mends;
};

FUNCTION Pooled combine_as(bool is_hasty, Pooled a, Pooled b)
{
    if (!is_hasty)
        return combine(a, b);
    a.value = as_float8(b.value) > as_float8(a.value) ? b.value : a.value;
    return a;
}

// With `sum`, it is hasty and adds the cells to that.
FUNCTION Pooled pool_column(Rows rows, uint slices, uint rows_each, size_t at, uint count,
                            float8 *sum)
{
    Pooled pooled = nothing_pooled();
    float8 own_sum = -0.0f;
    for (uint i = 0; i < slices; i++) {
        UNROLL
        for (uint j = 0; j < rows_each; j++) {
            const global uint *from = rows.corner + i * rows.slice_step + j * rows.step + at;
            uint position =
                rows.position + i * rows.slice_position_step + j * rows.position_step + at;
            Pooled cells = pooled_cells(count < 8 ? load_some(from, count) : load8(from),
                                        position + LANE_NUMBERS, rows.mends);
            pooled = i == 0 && j == 0 ? cells : combine_as(sum != 0, pooled, cells);
            own_sum += as_float8(cells.value);
        }
    }
    if (sum)
        *sum += own_sum;
    return pooled;
}

// The last vector overlaps the one before it, in place of a scalar tail. A line shorter than a
// vector is read as a whole one, unless `loaded` is less than that.
FUNCTION void pool_columns(Rows rows, uint slices, uint rows_each, uint count, uint loaded,
                           Band *band, float8 *sum)
{
    const size_t last = sub_sat(count, 8u);
    const int8 real = LANE_NUMBERS < count;
    for (size_t plane = 0; plane < rows.planes;
         plane++, rows.corner += rows.plane_step, rows.line_at += rows.line_step) {
        for (size_t at = 0; at < last; at += 8)
            put_in_band(band, rows.line_at + at, pool_column(rows, slices, rows_each, at, 8, sum));
        put_in_band(band, rows.line_at + last,
                    only_where(real, pool_column(rows, slices, rows_each, last, loaded, sum)));
    }
}

// The commonest windows get copies of the loop with no inner one.
FUNCTION void pool_lines(Rows rows, uint slices, uint rows_each, uint count, uint loaded,
                         Band *band, float8 *sum)
{
    if (loaded < 8 || (HASTY && !sum) || rows.mends)
        pool_columns(rows, slices, rows_each, count, loaded, band, sum);
    else if (slices == 1 && rows_each == 3)
        pool_columns(rows, 1, 3, count, 8, band, sum);
    else if (slices == 1 && rows_each == 2)
        pool_columns(rows, 1, 2, count, 8, band, sum);
    else if (slices == 1 && rows_each == 5)
        pool_columns(rows, 1, 5, count, 8, band, sum);
    else if (slices == 3 && rows_each == 3)
        pool_columns(rows, 3, 3, count, 8, band, sum);
    else
        pool_columns(rows, slices, rows_each, count, 8, band, sum);
}

FUNCTION void pool_down(ENV, Band *band, float8 *sum, bool mends)
{
    const PoolWindows down = params.windows[1];
    const Window d = find_window(env, DEPTH, band->place.at[DEPTH]);
    const uint x_stride = params.axes[HEIGHT].x_stride, width = params.windows[2].size;
    const uint slice_dilation = params.windows[0].dilation;
    const uint corner = x_offset(env, band->place, d.first, 0, band->first_column);
    const uint position = position_in_plane(env, d.first, 0, band->first_column);
    const uint count = band->end - band->begin, pitch = band->pitch,
               first_row = band->place.at[HEIGHT];
    Rows rows = {0,
                 down.dilation * x_stride,
                 slice_dilation * params.axes[DEPTH].x_stride,
                 params.axes[CHANNEL].x_stride,
                 0,
                 down.dilation * width,
                 position_in_plane(env, slice_dilation, 0, 0),
                 count > 0 ? band->planes : 0,
                 band->begin,
                 band->rows * pitch,
                 mends};
    const size_t reach =
        (band->planes - 1) * rows.plane_step + sub_sat(d.count, 1u) * rows.slice_step + 8;

    const ulong span = down.taps ? (ulong)(down.taps - 1) * down.dilation + 1 : UINT_MAX + 1ul;
    uint start = (params.axes[HEIGHT].origin + first_row) * down.stride;
    for (uint row = 0, end = band->rows; row < end;
         row++, start += down.stride, rows.line_at += pitch) {
        Window h = {start - down.pad, down.taps, down.taps};
        if (start < down.read_begin || start + span > down.read_end)
            h = find_window(env, HEIGHT, first_row + row);
        if (AVERAGING)
            band->counted_rows[row] = (float)max(d.counted, 1u) * (float)max(h.counted, 1u);
        size_t at = corner + h.first * x_stride;
        rows.corner = POINTER(uint, x) + at;
        rows.position = position + h.first * width;
        bool has_room =
            count >= 8 || at + reach + sub_sat(h.count, 1u) * rows.step <= params.x_span;
        pool_lines(rows, d.count, h.count, count, has_room ? 8 : count, band, sum);
    }
}

FUNCTION Pooled pool_across(const Band *band, bool is_hasty, size_t from, uint taps, uint dilation,
                            uint stride, uint count)
{
    Pooled pooled = nothing_pooled();
    UNROLL
    for (size_t tap = 0; tap < taps; tap++, from += dilation) {
        Pooled cells = {load_strided(band->values + from, stride, count)};
        if (INDEXING)
            cells.position = load_strided(band->positions + from, stride, count);
        pooled = tap == 0 ? cells : combine_as(is_hasty, pooled, cells);
    }
    return pooled;
}

// The windows differ in width, so each lane fetches its own cells.
FUNCTION Pooled pool_adaptive(const Band *band, size_t line, size_t at)
{
    Pooled pooled = nothing_pooled();
    const float8 widths = as_float8(load8_private(band->counted_columns + at));
    for (uint tap = 0; tap < band->widest; tap++) {
        uint values[8], positions[8];
        UNROLL
        for (uint i = 0; i < 8; i++) {
            values[i] = band->values[line + band->starts[at + i] + tap];
            positions[i] = INDEXING ? band->positions[line + band->starts[at + i] + tap] : 0;
        }
        const Pooled cells = {load8_private(values), load8_private(positions)};
        pooled = combine(pooled, only_where(widths > (float)tap, cells));
    }
    return pooled;
}

// Meanwhile it fetches `ahead`, the input of the next band, so that memory is never idle.
// Returns the lanes that need mending.
FUNCTION int8 pool_along(ENV, const Band *band, bool is_hasty, uint taps, uint dilation,
                         const global uchar *ahead, uint ahead_step, bool mends)
{
    const uint stride = SPEC_STRIDE != 0 ? SPEC_STRIDE : params.windows[2].stride;
    const uint columns = band->columns, y_stride = params.axes[HEIGHT].y_stride;
    const size_t pitch = band->pitch, last = sub_sat(columns, 8u);
    const uint count = min(columns, 8u);
    const size_t rows = band->rows, plane_stride = params.axes[CHANNEL].y_stride;
    const size_t y_first = y_offset(env, band->place);
    // A short row is stored as a whole vector where the band's later rows will overwrite the
    // excess.
    const bool is_dense =
        (rows == 1 || y_stride == columns) && (band->planes == 1 || plane_stride == rows * columns);
    const size_t y_end = is_dense && !mends ? y_first + band->planes * rows * columns : 0;
    Output place = band->place;
    int8 broken = 0;
    for (size_t plane = 0, line = 0; plane < band->planes; plane++, place.at[CHANNEL]++) {
        for (size_t row = 0, y_at = y_first + plane * plane_stride; row < rows;
             row++, y_at += y_stride, line += pitch) {
            uint stored = count == 8 || y_at + 8 <= y_end ? 8 : count;
            for (size_t next = 0; next < columns; next += 8, ahead += ahead_step) {
                size_t at = min(next, last);
                touch(ahead);
                if (SPEC_STRIDE != 1)
                    touch(ahead + 64);
                Pooled pooled = ADAPTIVE ? pool_adaptive(band, line, at)
                                         : pool_across(band, is_hasty, line + at * stride, taps,
                                                       dilation, stride, count);
                float8 cells = AVERAGING ? as_float8(load8_private(band->counted_columns + at)) *
                                               band->counted_rows[row]
                                         : 1.0f;
                broken |= write_pooled(env, place, y_at + at, stored, pooled, cells, mends);
            }
        }
    }
    return broken;
}

// The padding and the divisors depend on the columns alone.
FUNCTION void prepare_columns(ENV, Band *band)
{
    const PoolWindows across = params.windows[2];
    uint first = band->place.at[WIDTH];
    band->columns = min(params.chunk_columns, params.axes[WIDTH].extent - first);
    uint start = (params.axes[WIDTH].origin + first) * across.stride;
    uint length = (band->columns - 1) * across.stride + (across.taps - 1) * across.dilation + 1;
    // With adaptive windows, a band is as wide as the launch.
    if (ADAPTIVE) {
        start = across.read_begin;
        length = across.read_end - start;
    }
    band->pitch = CPU_PITCH(length);
    band->begin = taps_before(across.read_begin, start, length, 1);
    band->end = taps_before(across.read_end, start, length, 1);
    band->first_column = start + band->begin - across.pad;
    for (uint at = 0; at < band->pitch * params.chunk_rows * params.chunk_channels; at += 8)
        put_in_band(band, at, nothing_pooled());
    band->widest = 0;
    for (uint at = 0; (AVERAGING || ADAPTIVE) && at < max(band->columns, 8u); at++) {
        Window w = find_window(env, WIDTH, first + min(at, band->columns - 1));
        band->counted_columns[at] = max(w.counted, 1u);
        band->starts[at] = w.first - start;
        band->widest = max(band->widest, w.count);
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Band band;
    uint prepared_for = NO_INDEX;
    const PoolWindows down = params.windows[1], across = params.windows[2];
    uint first = group * params.per_work_item;
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        band.place = find_output(env, item, false);
        band.planes =
            min(params.chunk_channels, params.axes[CHANNEL].extent - band.place.at[CHANNEL]);
        band.rows = min(params.chunk_rows, params.axes[HEIGHT].extent - band.place.at[HEIGHT]);
        if (prepared_for != band.place.at[WIDTH])
            prepare_columns(env, &band);
        prepared_for = band.place.at[WIDTH];
        float8 sum = 0.0f;
        pool_down(env, &band, HASTY ? &sum : 0, false);
        if (HASTY && any_of(sum != sum)) {
            pool_down(env, &band, 0, false);
            pool_along(env, &band, false, across.taps, across.dilation, POINTER(uchar, x), 0,
                       false);
            continue;
        }

        Window d = find_window(env, DEPTH, band.place.at[DEPTH]);
        Window h = find_window(env, HEIGHT, band.place.at[HEIGHT] + band.rows - 1);
        Output last = band.place;
        last.at[CHANNEL] += band.planes - 1;
        const global uchar *ahead =
            POINTER(uchar, x) +
            4 * (size_t)x_offset(env, last, d.first + d.count - 1, h.first + h.count, 0);
        uint ahead_step =
            min(4 * down.stride * params.axes[HEIGHT].x_stride / divide_up(band.columns, 8), 128u);
        int8 broken;
        if (ADAPTIVE)
            broken = pool_along(env, &band, false, 0, 0, ahead, ahead_step, false);
        else if (across.dilation == 1 && across.taps == 3)
            broken = pool_along(env, &band, HASTY, 3, 1, ahead, ahead_step, false);
        else if (across.dilation == 1 && across.taps == 2)
            broken = pool_along(env, &band, HASTY, 2, 1, ahead, ahead_step, false);
        else if (across.dilation == 1 && across.taps == 5)
            broken = pool_along(env, &band, HASTY, 5, 1, ahead, ahead_step, false);
        else
            broken = pool_along(env, &band, HASTY, across.taps, across.dilation, ahead, ahead_step,
                                false);
        if (any_of(broken)) {
            pool_down(env, &band, 0, true);
            pool_along(env, &band, false, across.taps, across.dilation, POINTER(uchar, x), 0, true);
        }
    }
}

#include "main.h"
