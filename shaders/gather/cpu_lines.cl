// Gather on a CPU. A work-item owns params.per_work_item items, each up to params.chunk units of a
// line, which it copies as one run or looks up one by one.
#include "prelude.h"

#include "gather/lookup.h"

#define BATCH 32 // runs looked up before any is copied, so that their cache misses overlap

typedef uint8 __attribute__((aligned(1))) Bytes32;
typedef uint4 __attribute__((aligned(1))) Bytes16;

// A streaming store does not read the line that it replaces, which saves a third of the traffic.
#if defined(__clang__) && defined(__x86_64__)
#define store_streaming(to, value) __builtin_nontemporal_store(value, to)
#define touch(address) __builtin_prefetch((const void *)(size_t)(address), 0, 2)
#else
#define store_streaming(to, value) (*(to) = (value))
#define touch(address) prefetch(address, 1)
#endif

// `next` is the run after this one, which the processor could not predict.
FUNCTION void copy_bytes(global uchar *to, const global uchar *from, const global uchar *next,
                         size_t bytes, bool streams)
{
    size_t at = 0;
    if (streams && ((size_t)to & 63) == 0) {
        for (; at + 64 <= bytes; at += 64) {
            uint8 low = *(const global Bytes32 *)(from + at),
                  high = *(const global Bytes32 *)(from + at + 32);
            touch(next + at);
            store_streaming((global uint8 *)(to + at), low);
            store_streaming((global uint8 *)(to + at + 32), high);
        }
    }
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
        if (runs[i].x < OTHER_WINDOW)
            touch(POINTER(uchar, x) + runs[i].x * SPEC_UNIT_BYTES);
    }
    for (uint i = 0; i < count; i++) {
        uint bytes = min(params.chunk, params.line_length - runs[i].w) * SPEC_UNIT_BYTES;
        global uchar *to = POINTER(uchar, y) + runs[i].z * SPEC_UNIT_BYTES;
        if (runs[i].x < OTHER_WINDOW) {
            uint next = runs[min(i + 1, count - 1)].x;
            copy_bytes(to, POINTER(uchar, x) + runs[i].x * SPEC_UNIT_BYTES,
                       POINTER(uchar, x) + (next < OTHER_WINDOW ? next : 0) * SPEC_UNIT_BYTES,
                       bytes, params.streams != 0);
        } else if (runs[i].x == FILL_WITH_ZERO) {
            for (uint at = 0; at < bytes; at++)
                to[at] = 0;
        }
    }
}

// The usual line: one index for each element, and all of x bound. Returns how many it copied before
// an index that is not simply in range.
FUNCTION uint copy_plain_elements(ENV, uint4 at, uint4 step, uint count, bool wide_indices)
{
    GatherComponent axis = params.components[0];
    const global uchar *x = POINTER(uchar, x) + (size_t)at.x * SPEC_UNIT_BYTES;
    global uchar *y = POINTER(uchar, y) + (size_t)at.z * SPEC_UNIT_BYTES;
    size_t done = 0;
    for (; done < count; done++) {
        size_t index_at = at.y + done * step.y;
        ulong start =
            wide_indices ? POINTER(long, indices)[index_at] : POINTER(int, indices)[index_at];
        if (start > axis.last_start)
            break;
        size_t from = done * step.x + start * axis.x_stride;
        store_element(y + done * step.z * SPEC_UNIT_BYTES, SPEC_UNIT_BYTES,
                      load_element(x + from * SPEC_UNIT_BYTES, SPEC_UNIT_BYTES));
    }
    return done;
}

FUNCTION void copy_elements(ENV, uint item)
{
    uint4 at = walk_to(env, item);
    uint count = min(params.chunk, params.line_length - at.w);
    uint4 step = UINT4(params.line_x_stride, params.line_index_stride, params.line_y_stride, 0);
    uint done = 0;
    if (params.component_count == 1 && params.is_only_window)
        done = params.index_words == 2 ? copy_plain_elements(env, at, step, count, true)
                                       : copy_plain_elements(env, at, step, count, false);
    for (at += done * step; done < count; done++, at += step) {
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
