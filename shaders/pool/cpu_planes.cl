// f32 pooling with channels first, on a CPU. A work-item owns params.per_work_item items, each a
// band of rows of the output. It pools the input down into one padded line for each row, then pools
// along those lines, which stay in the first cache. SPEC_FORM is the stride along them if that is 1
// or 2.
//
// A maximum that keeps NaNs costs three instructions. So a band is first pooled hastily, with one,
// and again with care only if the sum of its cells is a NaN.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

#define HASTY (SPEC_MODE == MODE_MAX)

STRUCT(Band)
{
    uint values[CPU_BAND];
    uint positions[CPU_BAND];
    float counted_columns[CPU_LINE]; // by each output's average
    float counted_rows[CPU_BAND / 16];

    Output place;
    uint rows, columns;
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

// The input rows of one line.
STRUCT(Rows)
{
    const global uint *corner;
    size_t step, slice_step;
    uint position, position_step, slice_position_step;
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
                                        position + LANE_NUMBERS);
            pooled = i == 0 && j == 0 ? cells : combine_as(sum != 0, pooled, cells);
            own_sum += as_float8(cells.value);
        }
    }
    if (sum)
        *sum += own_sum;
    return pooled;
}

// The last vector overlaps the one before it, in place of a scalar tail.
FUNCTION void pool_columns(Rows rows, uint slices, uint rows_each, uint count, Band *band,
                           size_t line_at, float8 *sum)
{
    for (size_t at = 0; at < count - 8; at += 8)
        put_in_band(band, line_at + at, pool_column(rows, slices, rows_each, at, 8, sum));
    put_in_band(band, line_at + count - 8, pool_column(rows, slices, rows_each, count - 8, 8, sum));
}

// The commonest windows get copies of the loop with no inner one.
FUNCTION void pool_line(Rows rows, uint slices, uint rows_each, uint count, Band *band,
                        size_t line_at, float8 *sum)
{
    bool is_rare = HASTY && !sum;
    if (count < 8)
        put_in_band(
            band, line_at,
            only_where(LANE_NUMBERS < count, pool_column(rows, slices, rows_each, 0, count, sum)));
    else if (!is_rare && slices == 1 && rows_each == 3)
        pool_columns(rows, 1, 3, count, band, line_at, sum);
    else if (!is_rare && slices == 1 && rows_each == 2)
        pool_columns(rows, 1, 2, count, band, line_at, sum);
    else if (!is_rare && slices == 1 && rows_each == 5)
        pool_columns(rows, 1, 5, count, band, line_at, sum);
    else if (!is_rare && slices == 3 && rows_each == 3)
        pool_columns(rows, 3, 3, count, band, line_at, sum);
    else
        pool_columns(rows, slices, rows_each, count, band, line_at, sum);
}

FUNCTION void pool_down(ENV, Band *band, float8 *sum)
{
    const PoolWindows down = params.windows[1];
    const Window d = find_window(env, DEPTH, band->place.at[DEPTH]);
    const uint x_stride = params.axes[HEIGHT].x_stride, width = params.windows[2].size;
    const uint slice_dilation = params.windows[0].dilation;
    const uint corner = x_offset(env, band->place, d.first, 0, band->first_column);
    const uint position = position_in_plane(env, d.first, 0, band->first_column);
    Rows rows = {0, down.dilation * x_stride, slice_dilation * params.axes[DEPTH].x_stride,
                 0, down.dilation * width,    position_in_plane(env, slice_dilation, 0, 0)};

    const ulong span = down.taps ? (ulong)(down.taps - 1) * down.dilation + 1 : UINT_MAX + 1ul;
    const uint count = band->end - band->begin, pitch = band->pitch,
               first_row = band->place.at[HEIGHT];
    uint start = (params.axes[HEIGHT].origin + first_row) * down.stride;
    for (uint row = 0, end = band->rows, line_at = band->begin; row < end;
         row++, start += down.stride, line_at += pitch) {
        Window h = {start - down.pad, down.taps, down.taps};
        if (start < down.read_begin || start + span > down.read_end)
            h = find_window(env, HEIGHT, first_row + row);
        if (AVERAGING)
            band->counted_rows[row] = (float)max(d.counted, 1u) * (float)max(h.counted, 1u);
        rows.corner = POINTER(uint, x) + (corner + h.first * x_stride);
        rows.position = position + h.first * width;
        if (count > 0)
            pool_line(rows, d.count, h.count, count, band, line_at, sum);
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

// Meanwhile it fetches `ahead`, the input of the next band, so that memory is never idle.
FUNCTION void pool_along(ENV, const Band *band, bool is_hasty, uint taps, uint dilation,
                         const global uchar *ahead, uint ahead_step)
{
    const uint stride = SPEC_FORM ? SPEC_FORM : params.windows[2].stride;
    const uint columns = band->columns, y_stride = params.axes[HEIGHT].y_stride;
    const size_t pitch = band->pitch, last = sub_sat(columns, 8u);
    const uint count = min(columns, 8u);
    size_t y_at = y_offset(env, band->place);
    // A short row is stored as a whole vector where the band's later rows will overwrite the
    // excess.
    const size_t y_end = y_at + (y_stride == columns ? band->rows * columns : 0);
    for (size_t row = 0, end = band->rows; row < end; row++, y_at += y_stride) {
        uint stored = count == 8 || y_at + 8 <= y_end ? 8 : count;
        for (size_t next = 0; next < columns; next += 8, ahead += ahead_step) {
            size_t at = min(next, last);
            touch(ahead);
            if (SPEC_FORM != 1)
                touch(ahead + 64);
            Pooled pooled = pool_across(band, is_hasty, row * pitch + at * stride, taps, dilation,
                                        stride, count);
            float8 cells = AVERAGING ? as_float8(load8_private(band->counted_columns + at)) *
                                           band->counted_rows[row]
                                     : 1.0f;
            write_pooled(env, band->place, y_at + at, stored, pooled, cells);
        }
    }
}

// The padding and the divisors depend on the columns alone.
FUNCTION void prepare_columns(ENV, Band *band)
{
    const PoolWindows across = params.windows[2];
    uint first = band->place.at[WIDTH];
    band->columns = min(params.chunk_columns, params.axes[WIDTH].extent - first);
    uint start = (params.axes[WIDTH].origin + first) * across.stride;
    uint length = (band->columns - 1) * across.stride + (across.taps - 1) * across.dilation + 1;
    band->pitch = CPU_PITCH(length);
    band->begin = taps_before(across.read_begin, start, length, 1);
    band->end = taps_before(across.read_end, start, length, 1);
    band->first_column = start + band->begin - across.pad;
    for (uint at = 0; at < band->pitch * params.chunk_rows; at += 8)
        put_in_band(band, at, nothing_pooled());
    for (uint at = 0; AVERAGING && at < max(band->columns, 8u); at++)
        band->counted_columns[at] = max(find_window(env, WIDTH, first + at).counted, 1u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Band band;
    uint prepared_for = NO_INDEX;
    const PoolWindows down = params.windows[1], across = params.windows[2];
    uint first = group * params.per_work_item;
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        band.place = find_output(env, item, false);
        band.rows = min(params.chunk_rows, params.axes[HEIGHT].extent - band.place.at[HEIGHT]);
        if (prepared_for != band.place.at[WIDTH])
            prepare_columns(env, &band);
        prepared_for = band.place.at[WIDTH];
        float8 sum = 0.0f;
        pool_down(env, &band, HASTY ? &sum : 0);
        if (HASTY && any_of(sum != sum)) {
            pool_down(env, &band, 0);
            pool_along(env, &band, false, across.taps, across.dilation, POINTER(uchar, x), 0);
            continue;
        }

        Window d = find_window(env, DEPTH, band.place.at[DEPTH]);
        Window h = find_window(env, HEIGHT, band.place.at[HEIGHT] + band.rows - 1);
        const global uchar *ahead =
            POINTER(uchar, x) +
            4 * (size_t)x_offset(env, band.place, d.first + d.count - 1, h.first + h.count, 0);
        uint ahead_step =
            min(4 * down.stride * params.axes[HEIGHT].x_stride / divide_up(band.columns, 8), 128u);
        if (across.dilation == 1 && across.taps == 3)
            pool_along(env, &band, HASTY, 3, 1, ahead, ahead_step);
        else if (across.dilation == 1 && across.taps == 2)
            pool_along(env, &band, HASTY, 2, 1, ahead, ahead_step);
        else if (across.dilation == 1 && across.taps == 5)
            pool_along(env, &band, HASTY, 5, 1, ahead, ahead_step);
        else
            pool_along(env, &band, HASTY, across.taps, across.dilation, ahead, ahead_step);
    }
}

#include "main.h"
