// f32 global pooling of contiguous planes, on a CPU. A work-item owns params.per_work_item items,
// each some channels. It pools eight planes into a vector each, then folds those vectors into one.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

#define LONG_PLANE 256

// Meanwhile it fetches the planes after these, whose order of reading would hide them from the
// processor.
FUNCTION void pool_planes(const global uint *planes, size_t stride, uint count, uint size,
                          Pooled *pooled)
{
    // The last vector may overlap the one before it, whose cells must not count twice.
    uint last = size - 8;
    uint8 positions = last + LANE_NUMBERS;
    const global uint *ahead = planes + 16 * stride;
    UNROLL
    for (uint c = 0; c < 8; c++)
        pooled[c] = only_where(
            positions >= (size - 1) / 8 * 8,
            pooled_cells(load8(planes + min(c, count - 1) * stride + last), positions, false));
    for (size_t at = 0; at < last; at += 8, ahead += 64) {
        UNROLL
        for (uint c = 0; c < 8; c++) {
            if (c % 2 == 0)
                touch(ahead + 8 * c);
            pooled[c] =
                combine(pooled[c], pooled_cells(load8(planes + min(c, count - 1) * stride + at),
                                                (uint)at + LANE_NUMBERS, false));
        }
    }
}

// Planes shorter than a vector have a lane each.
FUNCTION Pooled pool_tiny_planes(const global uint *planes, size_t stride, uint count, uint size,
                                 bool mends)
{
    Pooled pooled = nothing_pooled();
    for (uint at = 0; at < size; at++) {
        uint cells[8];
        UNROLL
        for (uint c = 0; c < 8; c++)
            cells[c] = planes[min(c, count - 1) * stride + at];
        pooled = combine(pooled, pooled_cells(load8_private(cells), (uint8)at, mends));
    }
    return pooled;
}

// In blocks, which keeps the chains of additions short.
FUNCTION Pooled pool_long_plane(const global uint *plane, uint size, bool mends)
{
    Pooled total = nothing_pooled();
    for (size_t at = 0; at + 32 <= size;) {
        Pooled parts[4] = {nothing_pooled(), nothing_pooled(), nothing_pooled(), nothing_pooled()};
        for (size_t end = min(at + 32 * CPU_CHAIN, (size_t)size); at + 32 <= end; at += 32) {
            UNROLL
            for (uint i = 0; i < 4; i++)
                parts[i] = combine(parts[i], pooled_cells(load8(plane + at + 8 * i),
                                                          (uint)at + 8 * i + LANE_NUMBERS, mends));
        }
        total = combine(total, combine(combine(parts[0], parts[1]), combine(parts[2], parts[3])));
    }
    for (uint at = size - 32; at < size; at += 8)
        total =
            combine(total, only_where(at + LANE_NUMBERS >= size / 32 * 32,
                                      pooled_cells(load8(plane + at), at + LANE_NUMBERS, mends)));
    return total;
}

// Combines neighbouring lanes: those of a into the low half, and those of b into the high half.
FUNCTION Pooled fold(Pooled a, Pooled b)
{
    const Pooled even = {(uint8)(a.value.even, b.value.even),
                         (uint8)(a.position.even, b.position.even)};
    const Pooled odd = {(uint8)(a.value.odd, b.value.odd), (uint8)(a.position.odd, b.position.odd)};
    return combine(even, odd);
}

// A lane for each of `count` planes.
FUNCTION Pooled pool_eight(const global uint *planes, size_t stride, uint count, uint size,
                           bool mends)
{
    if (size < (mends ? 32 : 8))
        return pool_tiny_planes(planes, stride, count, size, mends);
    Pooled p[8];
    if (size > LONG_PLANE || mends) {
        Pooled each[8];
        for (uint c = 0; c < 8; c++)
            each[c] =
                c < count ? pool_long_plane(planes + c * stride, size, mends) : nothing_pooled();
        UNROLL
        for (uint c = 0; c < 8; c++)
            p[c] = each[c];
    } else if (count == 8) {
        pool_planes(planes, stride, 8, size, p);
    } else {
        pool_planes(planes, stride, count, size, p);
    }
    return fold(fold(fold(p[0], p[1]), fold(p[2], p[3])), fold(fold(p[4], p[5]), fold(p[6], p[7])));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_work_item, size = params.windows[2].size;
    size_t stride = params.axes[CHANNEL].x_stride;
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        Output place = find_output(env, item, true);
        uint end = min(place.at[CHANNEL] + params.chunk_channels, params.axes[CHANNEL].extent);
        const global uint *planes = POINTER(uint, x) + x_offset(env, place, 0, 0, 0);
        for (uint y_at = y_offset(env, place); place.at[CHANNEL] < end;
             place.at[CHANNEL] += 8, y_at += 8, planes += 8 * stride) {
            uint count = min(8u, end - place.at[CHANNEL]);
            if (any_of(write_pooled(env, place, y_at, count,
                                    pool_eight(planes, stride, count, size, false), (float)size,
                                    false)))
                write_pooled(env, place, y_at, count, pool_eight(planes, stride, count, size, true),
                             (float)size, true);
        }
    }
}

#include "main.h"
