// f32 global pooling of contiguous planes, on a CPU. A work-item owns params.per_work_item items,
// each eight channels. It pools each plane into one vector, then folds the eight vectors into one.
#include "prelude.h"

#include "pool/geometry.h"

#include "pool/cpu_pooled.h"

FUNCTION Pooled pool_plane(const global uint *plane, uint size)
{
    // The last vector may overlap the one before it, whose cells must not count twice.
    uint last = size - 8;
    uint8 positions = last + LANE_NUMBERS;
    Pooled pooled =
        only_where(positions >= (size - 1) / 8 * 8, pooled_cells(load8(plane + last), positions));
    for (size_t at = 0; at < last; at += 8)
        pooled = combine(pooled, pooled_cells(load8(plane + at), (uint)at + LANE_NUMBERS));
    return pooled;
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
    for (uint item = first; item < min(first + params.per_work_item, params.items); item++) {
        Output place = find_output(env, item, true);
        uint count = min(8u, params.axes[CHANNEL].extent - place.at[CHANNEL]);
        const global uint *planes = POINTER(uint, x) + x_offset(env, place, 0, 0, 0);
        Pooled p[8];
        UNROLL
        for (uint c = 0; c < 8; c++)
            p[c] = pool_plane(planes + min(c, count - 1) * params.axes[CHANNEL].x_stride, size);
        Pooled all = fold(fold(fold(p[0], p[1]), fold(p[2], p[3])),
                          fold(fold(p[4], p[5]), fold(p[6], p[7])));
        write_pooled(env, place, y_offset(env, place), count, all, (float)size);
    }
}

#include "main.h"
