// The second half of cpu_planes.cl: from the lines of a band to the rows of y.

// An address to fetch, and how far it moves for each vector of outputs.
STRUCT(Ahead)
{
    const global uchar *address;
    size_t step;
};

// The windows along a line. What the compiler is told of them, it makes use of.
STRUCT(Across)
{
    uint taps, dilation, stride;
    bool is_fixed, is_adaptive, is_again;
};

FUNCTION uint8 load_strided(const uint *from, uint stride, uint count)
{
    if (stride == 1)
        return load8_private(from);
    if (stride == 2)
        return (uint8)(load8_private(from).even, load8_private(from + 8).even);
    uint elements[8];
    UNROLL
    for (uint i = 0; i < 8; i++)
        elements[i] = from[min(i, count - 1) * stride];
    return load8_private(elements);
}

FUNCTION void pool_tap(const Band *band, Across across, size_t from, uint vectors, uint count,
                       bool is_first, Pooled *pooled)
{
    EACH_OF (v, vectors) {
        size_t at = from + 8 * v * across.stride;
        Pooled cells = {load_strided(band->values + at, across.stride, count)};
        if (INDEXING)
            cells.position = load_strided(band->positions + at, across.stride, count);
        pooled[v] = is_first ? cells : combine_as(HASTY && !across.is_again, pooled[v], cells);
    }
}

FUNCTION void pool_across(const Band *band, Across across, size_t from, uint vectors, uint count,
                          Pooled *pooled)
{
    pool_tap(band, across, from, vectors, count, true, pooled);
    UNROLL
    for (uint tap = 1; tap < MOST_FIXED; tap++) {
        if (across.is_fixed && tap < across.taps)
            pool_tap(band, across, from + tap, vectors, count, false, pooled);
    }
    NO_UNROLL
    for (size_t tap = 1; !across.is_fixed && tap < across.taps; tap++)
        pool_tap(band, across, from + tap * across.dilation, vectors, count, false, pooled);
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

// One row of y.
STRUCT(Row)
{
    Cells y;
    Output place;
    size_t line, y_at;
    float counted;
    Ahead ahead;
    int8 broken;
};

FUNCTION void pool_vectors(ENV, const Band *band, Across across, Row *row, size_t at, uint vectors,
                           uint count, uint stored)
{
    Pooled pooled[ABREAST];
    if (across.is_adaptive)
        pooled[0] = pool_adaptive(band, row->line, at);
    else
        pool_across(band, across, row->line + at * across.stride, vectors, count, pooled);
    EACH_OF (v, vectors) {
        touch(row->ahead.address);
        if (across.stride != 1)
            touch(row->ahead.address + 64);
        row->ahead.address += row->ahead.step;
        float8 cells =
            AVERAGING ? as_float8(load8_private(band->counted_columns + at + 8 * v)) * row->counted
                      : 1.0f;
        row->broken |= write_pooled(env, row->y, row->place, row->y_at + (at + 8 * v) * row->y.step,
                                    stored, pooled[v], cells, across.is_again);
    }
}

// Returns the lanes that need mending.
FUNCTION int8 pool_rows(ENV, const Band *band, Across across, uint vectors, Ahead ahead)
{
    const uint columns = band->columns, count = min(columns, 8u);
    const size_t rows = band->rows, pitch = band->pitch, last = sub_sat(columns, 8u);
    const size_t y_stride = params.axes[HEIGHT].y_stride;
    const size_t plane_stride = params.axes[CHANNEL].y_stride, y_first = y_offset(env, band->place);
    Row row = {.y = open_cells(env, POINTER(uchar, y), max(params.axes[WIDTH].y_stride, 1u)),
               .place = band->place,
               .ahead = ahead};
    // A short row is stored as a whole vector where the band's later rows will overwrite the
    // excess.
    const bool is_dense = row.y.step == 1 && (rows == 1 || y_stride == columns) &&
                          (band->planes == 1 || plane_stride == rows * columns);
    const size_t y_end = is_dense && !across.is_again ? y_first + band->planes * rows * columns : 0;
    for (size_t plane = 0; plane < band->planes; plane++, row.place.at[CHANNEL]++) {
        row.y_at = y_first + plane * plane_stride;
        for (size_t i = 0; i < rows; i++, row.y_at += y_stride, row.line += pitch) {
            uint stored = count == 8 || row.y_at + 8 <= y_end ? 8 : count;
            row.counted = AVERAGING ? band->counted_rows[i] : 1.0f;
            size_t at = 0;
            NO_UNROLL
            for (; at + 8 * vectors < columns; at += 8 * vectors)
                pool_vectors(env, band, across, &row, at, vectors, 8, 8);
            for (; vectors > 1 && at < last; at += 8)
                pool_vectors(env, band, across, &row, at, 1, 8, 8);
            pool_vectors(env, band, across, &row, last, 1, count, stored);
        }
    }
    return row.broken;
}

FUNCTION int8 pool_at_stride(ENV, const Band *band, uint stride, Ahead ahead)
{
    const uint taps = params.windows[2].taps, dilation = params.windows[2].dilation;
    if (dilation == 1 && taps == 3)
        return pool_rows(env, band, (Across){3, 1, stride, .is_fixed = true}, 1, ahead);
    if (dilation == 1 && taps == 2 && stride == 2)
        return pool_rows(env, band, (Across){2, 1, stride, .is_fixed = true}, 1, ahead);
    if (dilation == 1 && taps == 5 && stride == 1 && !INDEXING)
        return pool_rows(env, band, (Across){5, 1, stride, .is_fixed = true}, 1, ahead);
    return pool_rows(env, band, (Across){taps, dilation, stride},
                     stride == 1 && !INDEXING ? ABREAST : 1, ahead);
}

FUNCTION Across any_windows(ENV)
{
    const PoolWindows windows = params.windows[2];
    return (Across){.taps = windows.taps,
                    .dilation = windows.dilation,
                    .stride = IS_PLAIN ? SPEC_STRIDE : windows.stride,
                    .is_adaptive = ADAPTIVE};
}

FUNCTION int8 pool_along(ENV, const Band *band, Ahead ahead)
{
    const Across across = any_windows(env);
    if (!across.is_adaptive && across.stride == 1)
        return pool_at_stride(env, band, 1, ahead);
    if (!across.is_adaptive && across.stride == 2)
        return pool_at_stride(env, band, 2, ahead);
    return pool_rows(env, band, across, 1, ahead);
}

FUNCTION void pool_along_again(ENV, const Band *band)
{
    Across across = any_windows(env);
    across.is_again = true;
    pool_rows(env, band, across, 1, (Ahead){POINTER(uchar, x)});
}
