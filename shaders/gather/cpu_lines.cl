// Gather on a CPU. A work-item owns params.per_work_item items, each up to params.chunk units of a
// line, which it copies as one run or looks up one by one.
#include "prelude.h"

#include "gather/lookup.h"

#define BATCH 32 // runs looked up before any is copied, so that their cache misses overlap

typedef uint8 __attribute__((aligned(1))) Bytes32;
typedef uint4 __attribute__((aligned(1))) Bytes16;

FUNCTION void copy_bytes(global uchar *to, const global uchar *from, size_t bytes)
{
    size_t at = 0;
    for (; at + 32 <= bytes; at += 32)
        *(global Bytes32 *)(to + at) = *(const global Bytes32 *)(from + at);
    if (at + 16 <= bytes) {
        *(global Bytes16 *)(to + at) = *(const global Bytes16 *)(from + at);
        at += 16;
    }
    for (; at < bytes; at += SPEC_UNIT_BYTES)
        store_element(to + at, SPEC_UNIT_BYTES, load_element(from + at, SPEC_UNIT_BYTES));
}

FUNCTION void copy_runs(ENV, uint first, uint count)
{
    uint4 runs[BATCH];
    for (uint i = 0; i < count; i++) {
        runs[i] = walk_to(env, first + i);
        runs[i].x = look_up(env, runs[i].x, runs[i].y);
    }
    for (uint i = 0; i < count; i++) {
        uint bytes = min(params.chunk, params.line_length - runs[i].w) * SPEC_UNIT_BYTES;
        global uchar *to = POINTER(uchar, y) + runs[i].z * SPEC_UNIT_BYTES;
        if (runs[i].x < OTHER_WINDOW) {
            copy_bytes(to, POINTER(uchar, x) + runs[i].x * SPEC_UNIT_BYTES, bytes);
        } else if (runs[i].x == FILL_WITH_ZERO) {
            for (uint at = 0; at < bytes; at++)
                to[at] = 0;
        }
    }
}

FUNCTION void copy_elements(ENV, uint item)
{
    uint4 at = walk_to(env, item);
    uint count = min(params.chunk, params.line_length - at.w);
    uint4 step = UINT4(params.line_x_stride, params.line_index_stride, params.line_y_stride, 0);
    for (uint i = 0; i < count; i++, at += step) {
        uint from = look_up(env, at.x, at.y);
        if (from != OTHER_WINDOW)
            STORE(y, SPEC_UNIT_BYTES, at.z, read_unit(env, from));
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_work_item;
    uint end = min(first + params.per_work_item, params.items);
    if (params.line_x_stride == 1 && params.line_index_stride == 0 && params.line_y_stride == 1) {
        for (uint item = first; item < end; item += BATCH)
            copy_runs(env, item, min((uint)BATCH, end - item));
    } else {
        for (uint item = first; item < end; item++)
            copy_elements(env, item);
    }
}

#include "main.h"
