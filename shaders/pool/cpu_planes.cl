// Pooling on a CPU, with lanes along the rows. A work-item owns params.per_work_item items, each a
// band of rows of the output, or several small planes. It pools the input down into one padded line
// for each row, then pools along those lines, which stay in the first cache. In the plain form,
// SPEC_STRIDE is the stride along them.
//
// A maximum that keeps NaNs costs three instructions. So a band is first pooled hastily, with one,
// and again with care only if the sum of its cells is a NaN. A band of averages is pooled again if
// one needs mending.
//
// Built ahead: SPEC_CELL_BYTES=4 SPEC_MODE=MODE_AVERAGE,MODE_MAX,MODE_MAX_INDEXED SPEC_STRIDE=1,2
// Built ahead: SPEC_CELL_BYTES=0 SPEC_MODE=MODE_AVERAGE,MODE_MAX,MODE_MAX_INDEXED
#include "prelude.h"

#include "pool/geometry.h"

#define HASTY (SPEC_MODE == MODE_MAX)
#include "pool/cpu_pooled.h"

#define ADAPTIVE (!IS_PLAIN && params.windows[2].taps == 0)

#define MOST_FIXED 9 // cells of a window that a loop may have written out
// Vectors that a loop over a window takes side by side, so that none waits for the one before.
#define ABREAST 4
#define EACH_OF(v, vectors)            \
    UNROLL                             \
    for (uint v = 0; v < ABREAST; v++) \
        if (v < (vectors))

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

FUNCTION Pooled combine_as(bool is_hasty, Pooled a, Pooled b)
{
    if (!is_hasty)
        return combine(a, b);
    a.value = greater(as_float8(a.value), as_float8(b.value));
    return a;
}

#include "pool/cpu_along.h"
#include "pool/cpu_down.h"

// An average's divisors, and where adaptive windows start.
FUNCTION void describe_columns(ENV, Band *band, uint start)
{
    const PoolWindows across = params.windows[2];
    const ulong reach = 7ul * across.stride + (ulong)(across.taps - 1) * across.dilation;
    band->widest = 0;
    for (uint first = 0; first < band->columns; first += 8) {
        ulong from = start + (ulong)first * across.stride;
        store8_private(band->counted_columns + first, as_uint8((float8)across.taps));
        if (!ADAPTIVE && from >= across.counted_begin && from + reach < across.counted_end)
            continue;
        NO_UNROLL
        for (uint at = first; at < first + 8; at++) {
            Window w = find_window(env, WIDTH, band->place.at[WIDTH] + min(at, band->columns - 1));
            band->counted_columns[at] = max(w.counted, 1u);
            band->starts[at] = w.first - start;
            band->widest = max(band->widest, w.count);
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
    // With adaptive windows, a band is as wide as the launch.
    if (ADAPTIVE) {
        start = across.read_begin;
        length = across.read_end - start;
    }
    band->pitch = CPU_PITCH(length);
    band->begin = taps_before(across.read_begin, start, length, 1);
    band->end = taps_before(across.read_end, start, length, 1);
    band->first_column = start + band->begin - across.pad;
    NO_UNROLL
    for (uint at = 0; at < band->pitch * params.chunk_rows * params.chunk_channels; at += 8)
        put_in_band(band, at, nothing_pooled());
    if (AVERAGING || ADAPTIVE)
        describe_columns(env, band, start);
}

// The input of the next band, which is fetched meanwhile so that memory is never idle.
FUNCTION Ahead find_ahead(ENV, const Band *band)
{
    const Cells x = open_cells(env, POINTER(uchar, x), 1);
    const Window d = find_window(env, DEPTH, band->place.at[DEPTH]);
    const Window h = find_window(env, HEIGHT, band->place.at[HEIGHT] + band->rows - 1);
    Output last = band->place;
    last.at[CHANNEL] += band->planes - 1;
    uint row_bytes = bytes_of(x) * params.windows[1].stride * params.axes[HEIGHT].x_stride;
    const Ahead ahead = {
        address_of(x, x_offset(env, last, d.first + d.count - 1, h.first + h.count, 0)),
        min(row_bytes / divide_up(band->columns, 8), 128u)};
    return ahead;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Band band;
    uint prepared_for = NO_INDEX;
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
        bool has_nan = HASTY && any_of(sum != sum);
        if (has_nan || any_of(pool_along(env, &band, find_ahead(env, &band)))) {
            pool_down(env, &band, 0, true);
            pool_along_again(env, &band);
        }
    }
}

#include "main.h"
