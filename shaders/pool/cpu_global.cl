// f32 global pooling of contiguous planes, on a CPU. A work-item owns params.per_work_item items,
// each some channels. It pools eight planes into a vector each, then folds those vectors into one.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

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
        pooled[c] =
            only_where(positions >= (size - 1) / 8 * 8,
                       pooled_cells(load8(planes + min(c, count - 1) * stride + last), positions));
    for (size_t at = 0; at < last; at += 8, ahead += 64) {
        UNROLL
        for (uint c = 0; c < 8; c++) {
            if (c % 2 == 0)
                touch(ahead + 8 * c);
            pooled[c] =
                combine(pooled[c], pooled_cells(load8(planes + min(c, count - 1) * stride + at),
                                                (uint)at + LANE_NUMBERS));
        }
    }
}

// Combines neighbouring lanes: those of a into the low half, and those of b into the high half.
FUNCTION Pooled fold(Pooled a, Pooled b)
{
    const Pooled even = {(uint8)(a.value.even, b.value.even),
                         (uint8)(a.position.even, b.position.even)};
    const Pooled odd = {(uint8)(a.value.odd, b.value.odd), (uint8)(a.position.odd, b.position.odd)};
    return combine(even, odd);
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
            Pooled p[8];
            if (count == 8)
                pool_planes(planes, stride, 8, size, p);
            else
                pool_planes(planes, stride, count, size, p);
            Pooled all = fold(fold(fold(p[0], p[1]), fold(p[2], p[3])),
                              fold(fold(p[4], p[5]), fold(p[6], p[7])));
            write_pooled(env, place, y_at, count, all, (float)size);
        }
    }
}

#include "main.h"
