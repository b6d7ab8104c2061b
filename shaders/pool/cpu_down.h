// The first half of cpu_planes.cl: from the rows of x to the lines of a band.

// The input rows of one line, and the same line in the band's other planes.
STRUCT(Rows)
{
    Cells x;
    size_t corner, step, slice_step, plane_step;
    uint position, position_step, slice_position_step;
    size_t planes, line_at, line_step;
    bool mends;
};

// The rows that a loop takes from each slice. With a `fixed` number of them, it has no inner loop.
// A maximum may take its last row again, to make up that number.
STRUCT(Stack)
{
    uint slices, rows, fixed;
};

// Of `vectors` side by side, each of `count` cells. With `sums`, it is hasty and adds the cells
// there.
FUNCTION void pool_row(Rows rows, uint slice, uint row, size_t at, uint vectors, uint count,
                       bool is_first, Pooled *pooled, float8 *sums)
{
    size_t from = rows.corner + slice * rows.slice_step + row * rows.step + at * rows.x.step;
    uint position =
        rows.position + slice * rows.slice_position_step + row * rows.position_step + at;
    EACH_OF (v, vectors) {
        Pooled cells = pooled_cells(load_cells(rows.x, from + 8 * v * rows.x.step, count),
                                    position + 8 * v + LANE_NUMBERS, rows.mends);
        pooled[v] = is_first ? cells : combine_as(sums != 0, pooled[v], cells);
        if (sums)
            sums[v] += as_float8(cells.value);
    }
}

FUNCTION void pool_column(Rows rows, Stack stack, size_t at, uint vectors, uint count,
                          Pooled *pooled, float8 *sum)
{
    float8 sums[ABREAST];
    EACH_OF (v, vectors) {
        pooled[v] = nothing_pooled();
        sums[v] = -0.0f;
    }
    UNROLL
    for (uint i = 0; i < MOST_FIXED; i++) {
        uint slice = i / max(stack.fixed, 1u), row = i - slice * stack.fixed;
        if (stack.fixed > 0 && slice < stack.slices)
            pool_row(rows, slice, row + 1 < stack.fixed ? row : stack.rows - 1, at, vectors, count,
                     i == 0, pooled, sum ? sums : 0);
    }
    for (uint slice = 0; stack.fixed == 0 && slice < stack.slices; slice++) {
        NO_UNROLL
        for (uint row = 0; row < stack.rows; row++)
            pool_row(rows, slice, row, at, vectors, count, false, pooled, sum ? sums : 0);
    }
    EACH_OF (v, sum && rows.x.kind != CELLS_BYTES ? vectors : 0)
        *sum += sums[v];
}

// The last vector overlaps the one before it, in place of a scalar tail. A line shorter than a
// vector is read as a whole one, unless `loaded` is less than that.
FUNCTION void pool_columns(Rows rows, Stack stack, uint vectors, uint count, uint loaded,
                           Band *band, float8 *sum)
{
    const size_t last = sub_sat(count, 8u);
    const int8 real = LANE_NUMBERS < count;
    Pooled pooled[ABREAST];
    for (size_t plane = 0; plane < rows.planes;
         plane++, rows.corner += rows.plane_step, rows.line_at += rows.line_step) {
        size_t at = 0;
        NO_UNROLL
        for (; at + 8 * vectors < count; at += 8 * vectors) {
            pool_column(rows, stack, at, vectors, 8, pooled, sum);
            EACH_OF (v, vectors)
                put_in_band(band, rows.line_at + at + 8 * v, pooled[v]);
        }
        for (; vectors > 1 && at < last; at += 8) {
            pool_column(rows, stack, at, 1, 8, pooled, sum);
            put_in_band(band, rows.line_at + at, pooled[0]);
        }
        pool_column(rows, stack, last, 1, loaded, pooled, sum);
        put_in_band(band, rows.line_at + last, only_where(real, pooled[0]));
    }
}

// The commonest windows get copies of the loop with no inner one.
FUNCTION void pool_lines(Rows rows, uint slices, uint each, uint count, Band *band, float8 *sum)
{
    if (slices == 1 && each == 3)
        pool_columns(rows, (Stack){1, 3, 3}, 1, count, 8, band, sum);
    else if (slices == 1 && each == 2)
        pool_columns(rows, (Stack){1, 2, 2}, 1, count, 8, band, sum);
    else if (SPEC_STRIDE != 2 && !INDEXING && slices == 1 && (each == 5 || (HASTY && each == 4)))
        pool_columns(rows, (Stack){1, each, 5}, 1, count, 8, band, sum);
    else if (SPEC_STRIDE == 2 && !INDEXING && slices == 3 && each == 3)
        pool_columns(rows, (Stack){3, 3, 3}, 1, count, 8, band, sum);
    else
        pool_columns(rows, (Stack){slices, each}, INDEXING ? 1 : ABREAST, count, 8, band, sum);
}

FUNCTION void pool_down(ENV, Band *band, float8 *sum, bool is_again)
{
    const PoolWindows down = params.windows[1];
    const Window d = find_window(env, DEPTH, band->place.at[DEPTH]);
    const uint x_stride = params.axes[HEIGHT].x_stride, width = params.windows[2].size;
    const uint slice_dilation = params.windows[0].dilation;
    const uint corner = x_offset(env, band->place, d.first, 0, band->first_column);
    const uint position = position_in_plane(env, d.first, 0, band->first_column);
    const uint count = band->end - band->begin, pitch = band->pitch,
               first_row = band->place.at[HEIGHT];
    Rows rows = {
        .x = open_cells(env, POINTER(uchar, x), width > 1 ? params.axes[WIDTH].x_stride : 1),
        .step = down.dilation * x_stride,
        .slice_step = slice_dilation * params.axes[DEPTH].x_stride,
        .plane_step = params.axes[CHANNEL].x_stride,
        .position_step = down.dilation * width,
        .slice_position_step = position_in_plane(env, slice_dilation, 0, 0),
        .planes = count > 0 ? band->planes : 0,
        .line_at = band->begin,
        .line_step = band->rows * pitch,
        .mends = AVERAGING && is_again,
    };
    const size_t reach = (band->planes - 1) * rows.plane_step +
                         sub_sat(d.count, 1u) * rows.slice_step + 7 * rows.x.step + 1;

    const ulong span = down.taps ? (ulong)(down.taps - 1) * down.dilation + 1 : UINT_MAX + 1ul;
    uint start = (params.axes[HEIGHT].origin + first_row) * down.stride;
    for (uint row = 0, end = band->rows; row < end;
         row++, start += down.stride, rows.line_at += pitch) {
        Window h = {start - down.pad, down.taps, down.taps};
        if (start < down.read_begin || start + span > down.read_end)
            h = find_window(env, HEIGHT, first_row + row);
        if (AVERAGING)
            band->counted_rows[row] = (float)max(d.counted, 1u) * (float)max(h.counted, 1u);
        rows.corner = corner + h.first * x_stride;
        rows.position = position + h.first * width;
        bool has_room =
            count >= 8 || rows.corner + reach + sub_sat(h.count, 1u) * rows.step <= params.x_span;
        if (is_again || !has_room) {
            pool_columns(rows, (Stack){d.count, h.count}, 1, count, min(count, 8u), band, sum);
        } else if (rows.x.step == 1) {
            rows.x.step = 1;
            FOR_ITS_KIND(rows.x, pool_lines(rows, d.count, h.count, count, band, sum))
        } else if (rows.x.step == 2 && rows.x.kind == CELLS_F32) {
            rows.x.step = 2;
            rows.x.kind = CELLS_F32;
            pool_lines(rows, d.count, h.count, count, band, sum);
        } else {
            FOR_ITS_KIND(rows.x,
                         pool_columns(rows, (Stack){d.count, h.count}, 1, count, 8, band, sum))
        }
    }
}
