// Max unpooling on a CPU. A work-item owns params.units_each units. It clears each, and then puts
// its points there in order, while it is still in the cache.
//
// Built ahead up to AVX2: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, x) READ(1, indices) WRITE(2, y) WRITE(3, fault)
#include "unpool/cells.h"

FUNCTION void clear(global uchar *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = 0;
}

FUNCTION void put(ENV, size_t from, size_t cell)
{
    if (SPEC_ELEMENT_BYTES == 8)
        POINTER(ulong, y)[cell] = POINTER(ulong, x)[from];
    else
        STORE(y, SPEC_ELEMENT_BYTES, cell, LOAD(x, SPEC_ELEMENT_BYTES, from));
}

// Where an index is simply a place in a plane with no gaps. Returns how many came before any other.
FUNCTION size_t put_plainly(ENV, uint4 at, uint4 step, size_t count, bool is_wide)
{
    const ulong first = ((ulong)params.first_index_high << 32 | params.first_index_low) + at.w;
    const ulong cells = params.plane_cells;
    size_t done = 0;
    for (; done < count; done++) {
        const size_t index_at = at.y + done * step.y;
        const ulong place =
            (is_wide ? POINTER(long, indices)[index_at] : POINTER(int, indices)[index_at]) - first;
        if (place >= cells)
            break;
        put(env, at.x + done * step.x, at.z + place);
    }
    return done;
}

FUNCTION void put_points(ENV, uint point, uint end)
{
    const WalkAxis inner = params.walk[0];
    const uint4 step = UINT4(inner.stride_x, inner.stride_y, inner.stride_z, inner.stride_w);
    while (point < end) {
        uint4 at = walk_to(env, point);
        const uint count = min(end, (divide(point, inner.size) + 1) * inner.size.value) - point;
        uint done = 0;
        if (params.cell_stride == 1)
            done = params.index_words == 2 ? put_plainly(env, at, step, count, true)
                                           : put_plainly(env, at, step, count, false);
        for (at += done * step; done < count; done++, at += step) {
            const uint cell = find_cell(env, at);
            if (cell != NO_INDEX)
                put(env, at.x, cell);
        }
        point += count;
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    const size_t unit_bytes = (size_t)params.unit_cells * SPEC_ELEMENT_BYTES;
    const uint first = group * params.units_each;
    for (uint unit = first;
         unit < first + params.units_each && unit * params.unit_cells < params.cells; unit++) {
        clear(POINTER(uchar, y) + unit * unit_bytes, unit_bytes);
        put_points(env, unit * params.unit_points, (unit + 1) * params.unit_points);
    }
}

#include "main.h"
