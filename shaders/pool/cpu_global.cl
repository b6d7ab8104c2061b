// Global pooling on a CPU. A work-item owns params.per_work_item items,
// each some channels. It pools eight planes into a vector each, then folds those vectors into one.
//
// Built ahead up to AVX2: SPEC_CELL_BYTES=0,4 SPEC_MODE=MODE_AVERAGE,MODE_MAX,MODE_MAX_INDEXED
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

#define LONG_PLANE 256

// Meanwhile it fetches the planes after these, whose order of reading would hide them from the
// processor.
FUNCTION void pool_planes(Cells planes, size_t stride, uint count, uint size, Pooled *pooled)
{
    // The last vector may overlap the one before it, whose cells must not count twice.
    uint last = size - 8;
    uint8 positions = last + LANE_NUMBERS;
    const global uchar *ahead = address_of(planes, 16 * stride);
    UNROLL
    for (uint c = 0; c < 8; c++)
        pooled[c] =
            only_where(positions >= (size - 1) / 8 * 8,
                       pooled_cells(load_cells(planes, min(c, count - 1) * stride + last, 8),
                                    positions, false));
    for (size_t at = 0; at < last; at += 8, ahead += 64 * bytes_of(planes)) {
        UNROLL
        for (uint c = 0; c < 8; c++) {
            if (8 * c * bytes_of(planes) % 64 == 0)
                touch(ahead + 8 * c * bytes_of(planes));
            pooled[c] = combine(pooled[c],
                                pooled_cells(load_cells(planes, min(c, count - 1) * stride + at, 8),
                                             (uint)at + LANE_NUMBERS, false));
        }
    }
}

// Planes shorter than a vector have a lane each.
FUNCTION Pooled pool_tiny_planes(Cells planes, size_t stride, uint count, uint size)
{
    Pooled pooled = nothing_pooled();
    planes.step = stride;
    NO_UNROLL
    for (uint at = 0; at < size; at++)
        pooled = combine(pooled, pooled_cells(load_apart(planes, at, count), (uint8)at, false));
    return pooled;
}

// In blocks, which keeps the chains of additions short.
FUNCTION Pooled pool_long_plane(Cells plane, size_t start, uint size)
{
    plane.base = address_of(plane, start);
    Pooled total = nothing_pooled();
    for (size_t at = 0; at + 32 <= size;) {
        Pooled parts[4] = {nothing_pooled(), nothing_pooled(), nothing_pooled(), nothing_pooled()};
        for (size_t end = min(at + 32 * CPU_CHAIN, (size_t)size); at + 32 <= end; at += 32) {
            UNROLL
            for (uint i = 0; i < 4; i++)
                parts[i] = combine(parts[i], pooled_cells(load_cells(plane, at + 8 * i, 8),
                                                          (uint)at + 8 * i + LANE_NUMBERS, false));
        }
        total = combine(total, combine(combine(parts[0], parts[1]), combine(parts[2], parts[3])));
    }
    NO_UNROLL
    for (uint at = size - 32; at < size; at += 8)
        total = combine(
            total, only_where(at + LANE_NUMBERS >= size / 32 * 32,
                              pooled_cells(load_cells(plane, at, 8), at + LANE_NUMBERS, false)));
    return total;
}

// Of a plane that is no single run. Its rows are pooled in pieces, and those in blocks.
FUNCTION Pooled pool_rows(ENV, Cells plane, size_t start, size_t room, bool mends)
{
    const uint width = params.windows[2].size, height = params.windows[1].size;
    const size_t row_step = params.axes[HEIGHT].x_stride, reach = 7 * plane.step + 1;
    Pooled total = nothing_pooled(), block = total;
    for (uint slice = 0, position = 0, pieces = 0; slice < params.windows[0].size; slice++) {
        size_t from = start + (size_t)slice * params.axes[DEPTH].x_stride;
        for (uint row = 0; row < height; row++, from += row_step, position += width) {
            for (uint at = 0; at < width;) {
                Pooled piece = nothing_pooled();
                NO_UNROLL
                for (uint end = min(at + CPU_PIECE, width); at < end; at += 8) {
                    size_t first = from + at * plane.step;
                    uint8 cells = load_cells(plane, first, first + reach <= room ? 8 : width - at);
                    Pooled next = pooled_cells(cells, position + at + LANE_NUMBERS, mends);
                    piece = combine(piece, only_where(LANE_NUMBERS < width - at, next));
                }
                block = combine(block, piece);
                if (++pieces % CPU_PIECES == 0) {
                    total = combine(total, block);
                    block = nothing_pooled();
                }
            }
        }
    }
    return combine(total, block);
}

// Combines neighbouring lanes: those of a into the low half, and those of b into the high half.
FUNCTION Pooled fold(Pooled a, Pooled b)
{
    const Pooled even = {(uint8)(a.value.even, b.value.even),
                         (uint8)(a.position.even, b.position.even)};
    const Pooled odd = {(uint8)(a.value.odd, b.value.odd), (uint8)(a.position.odd, b.position.odd)};
    return combine(even, odd);
}

FUNCTION Pooled fold_eight(const Pooled *p)
{
    return fold(fold(fold(p[0], p[1]), fold(p[2], p[3])), fold(fold(p[4], p[5]), fold(p[6], p[7])));
}

// The cells of the binding from the base on.
FUNCTION size_t room_from(ENV, Cells cells)
{
    return params.x_span - (size_t)(cells.base - POINTER(uchar, x)) / bytes_of(cells);
}

// A lane for each of `count` planes, of any layout.
FUNCTION Pooled pool_eight_by_rows(ENV, Cells planes, size_t stride, uint count, bool mends)
{
    const size_t room = room_from(env, planes);
    Pooled each[8];
    NO_UNROLL
    for (uint c = 0; c < 8; c++)
        each[c] = c < count ? pool_rows(env, planes, c * stride, room, mends) : nothing_pooled();
    return fold_eight(each);
}

// Likewise, of eight small planes side by side, where a vector may be read past the end of a row.
FUNCTION Pooled pool_small_by_rows(ENV, Cells planes, size_t stride)
{
    const uint width = params.windows[2].size;
    Pooled each[8];
    UNROLL
    for (uint c = 0; c < 8; c++)
        each[c] = nothing_pooled();
    for (uint row = 0; row < params.windows[1].size; row++) {
        for (uint at = 0; at < width; at += 8) {
            size_t from = (size_t)row * params.axes[HEIGHT].x_stride + at * planes.step;
            UNROLL
            for (uint c = 0; c < 8; c++) {
                touch(address_of(planes, from + (c + 16) * stride));
                Pooled next = pooled_cells(load_cells(planes, from + c * stride, 8),
                                           row * width + at + LANE_NUMBERS, false);
                each[c] = combine(each[c], only_where(LANE_NUMBERS < width - at, next));
            }
        }
    }
    return fold_eight(each);
}

// Likewise, where each is one run.
FUNCTION Pooled pool_eight(Cells planes, size_t stride, uint count, uint size)
{
    if (size < 8)
        return pool_tiny_planes(planes, stride, count, size);
    Pooled p[8];
    if (size > LONG_PLANE) {
        Pooled each[8];
        NO_UNROLL
        for (uint c = 0; c < 8; c++)
            each[c] = c < count ? pool_long_plane(planes, c * stride, size) : nothing_pooled();
        UNROLL
        for (uint c = 0; c < 8; c++)
            p[c] = each[c];
    } else if (IS_PLAIN && count == 8) {
        pool_planes(planes, stride, 8, size, p);
    } else {
        pool_planes(planes, stride, count, size, p);
    }
    return fold_eight(p);
}

FUNCTION Pooled pool_any_eight(ENV, Cells planes, size_t stride, uint count)
{
    Pooled pooled;
    if (IS_PLAIN || (planes.step == 1 && params.windows[0].size * params.windows[1].size == 1)) {
        planes.step = 1;
        FOR_ITS_KIND(planes, pooled = pool_eight(planes, stride, count, params.windows[2].size))
        return pooled;
    }
    const uint width = params.windows[2].size, height = params.windows[1].size;
    const size_t reach =
        7 * stride + (height - 1ul) * params.axes[HEIGHT].x_stride + (width + 7) * planes.step;
    bool is_small = count == 8 && params.windows[0].size == 1 && width * height <= CPU_CHAIN &&
                    reach <= room_from(env, planes);
    if (planes.kind == CELLS_F32 && planes.step <= 2) {
        planes.kind = CELLS_F32;
        return is_small ? pool_small_by_rows(env, planes, stride)
                        : pool_eight_by_rows(env, planes, stride, count, false);
    }
    return pool_eight_by_rows(env, planes, stride, count, false);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    const uint first = group * params.per_work_item, width = params.windows[2].size;
    const float cells = (float)(params.windows[0].size * params.windows[1].size * width);
    const size_t stride = params.axes[CHANNEL].x_stride;
    const Cells y = open_cells(env, POINTER(uchar, y), 1);
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        Output place = find_output(env, item, true);
        uint end = min(place.at[CHANNEL] + params.chunk_channels, params.axes[CHANNEL].extent);
        Cells planes =
            open_cells(env, POINTER(uchar, x), width > 1 ? params.axes[WIDTH].x_stride : 1);
        planes.base = address_of(planes, x_offset(env, place, 0, 0, 0));
        for (uint y_at = y_offset(env, place); place.at[CHANNEL] < end;
             place.at[CHANNEL] += 8, y_at += 8, planes.base = address_of(planes, 8 * stride)) {
            uint count = min(8u, end - place.at[CHANNEL]);
            const Pooled pooled = pool_any_eight(env, planes, stride, count);
            if (any_of(write_pooled(env, y, place, y_at, count, pooled, cells, false)))
                write_pooled(env, y, place, y_at, count,
                             pool_eight_by_rows(env, planes, stride, count, true), cells, true);
        }
    }
}

#include "main.h"
