// Gather on a CPU. A work-item owns params.per_work_item items, each up to params.chunk units of a
// line, which it copies as one run or looks up one by one. Indices that are simply in range take a
// short path; look_up() deals with the rest.
//
// Built ahead up to AVX2: SPEC_UNIT_BYTES=1,2,4
#include "prelude.h"

#include "gather/lookup.h"

#include "common/cpu_vectors.h"

#define LONG_RUN 1024    // bytes, which the C library knows best how to copy on this processor
#define BATCH 128        // runs looked up before any is copied
#define BYTES_AHEAD 2048 // of runs that are on their way from memory while one is copied

typedef uint8 __attribute__((aligned(1))) Bytes32;
typedef uint4 __attribute__((aligned(1))) Bytes16;

FUNCTION ulong read_index(ENV, size_t at, bool is_wide)
{
    return is_wide ? POINTER(long, indices)[at] : POINTER(int, indices)[at];
}

// Most allocators align to 16 bytes and no more.
FUNCTION void stream8(global uchar *to, uint8 words)
{
    store_streaming((global uint4 *)to, words.lo);
    store_streaming((global uint4 *)to + 1, words.hi);
}

// `ahead` is a later run, which the processor could not predict.
FUNCTION void copy_bytes(global uchar *to, const global uchar *from, const global uchar *ahead,
                         size_t bytes, bool streams)
{
    size_t at = 0;
    // Runs follow each other, so together they fill the lines that each fills a part of.
    if (streams && bytes >= 64 && (((size_t)to | bytes) & 15) == 0) {
        for (; at + 64 <= bytes; at += 64) {
            uint8 low = *(const global Bytes32 *)(from + at),
                  high = *(const global Bytes32 *)(from + at + 32);
            touch(ahead + at);
            stream8(to + at, low);
            stream8(to + at + 32, high);
        }
        for (; at < bytes; at += 16)
            store_streaming((global uint4 *)(to + at), *(const global Bytes16 *)(from + at));
        touch(ahead + bytes - 1);
    }
#ifdef HAS_C_LIBRARY
    if (bytes - at >= LONG_RUN) {
        __builtin_memcpy((void *)(size_t)to, (const void *)(size_t)from, bytes);
        return;
    }
#endif
    for (; at + 32 <= bytes; at += 32) {
        touch(ahead + at);
        *(global Bytes32 *)(to + at) = *(const global Bytes32 *)(from + at);
    }
    if (at < bytes)
        touch(ahead + at);
    if (at + 16 <= bytes) {
        *(global Bytes16 *)(to + at) = *(const global Bytes16 *)(from + at);
        at += 16;
    }
    if (bytes >= 16 && at < bytes)
        *(global Bytes16 *)(to + bytes - 16) = *(const global Bytes16 *)(from + bytes - 16);
    for (; bytes < 16 && at < bytes; at += SPEC_UNIT_BYTES)
        store_element(to + at, SPEC_UNIT_BYTES, load_element(from + at, SPEC_UNIT_BYTES));
}

// The offsets in x of `count` items that are `step` apart.
FUNCTION void look_up_all(ENV, uint4 at, uint4 step, uint count, uint *sources)
{
    bool is_wide = params.index_words == 2, is_plain = params.is_only_window;
    for (uint i = 0; i < count; i++)
        sources[i] = at.x + i * step.x;
    for (uint c = 0; c < params.component_count; c++) {
        const GatherComponent axis = params.components[c];
        for (size_t i = 0, index_at = at.y + axis.offset; i < count; i++, index_at += step.y) {
            ulong start = read_index(env, index_at, is_wide);
            is_plain &= start <= axis.last_start;
            sources[i] += (uint)start * axis.x_stride;
        }
    }
    for (uint i = 0; !is_plain && i < count; i++)
        sources[i] = look_up(env, at.x + i * step.x, at.y + i * step.y);
}

// `sources` goes on for `lead` more than `count`.
FUNCTION void copy_batch(ENV, const uint *sources, size_t count, size_t lead, uint4 at, uint4 step,
                         size_t bytes)
{
    const global uchar *x = POINTER(uchar, x);
    global uchar *to = POINTER(uchar, y) + (size_t)at.z * SPEC_UNIT_BYTES;
    const bool streams = params.streams;
    for (size_t i = 0; i < count; i++, to += (size_t)step.z * SPEC_UNIT_BYTES) {
        if (sources[i] < OTHER_WINDOW) {
            copy_bytes(to, x + (size_t)sources[i] * SPEC_UNIT_BYTES,
                       x + (size_t)sources[i + lead] * SPEC_UNIT_BYTES, bytes, streams);
        } else if (sources[i] == FILL_WITH_ZERO) {
            for (size_t byte = 0; byte < bytes; byte++)
                to[byte] = 0;
        }
    }
}

// Takes the items in stretches along the walk's innermost axis, where offsets are evenly spaced.
FUNCTION void copy_runs(ENV, uint item, uint end)
{
    const WalkAxis inner = params.walk[0];
    const uint4 step = UINT4(inner.stride_x, inner.stride_y, inner.stride_z, inner.stride_w);
    while (item < end) {
        uint4 at = walk_to(env, item);
        uint units = min(params.chunk, params.line_length - at.w), bytes = units * SPEC_UNIT_BYTES;
        uint left = step.w ? 1 : min(end, (divide(item, inner.size) + 1) * inner.size.value) - item;
        uint lead = clamp(BYTES_AHEAD / max(bytes, 64u), 1u, 32u), count = min(left, (uint)BATCH);
        uint sources[BATCH + 32], known = min(left, count + lead);
        look_up_all(env, at, step, known, sources);
        for (uint i = known; i < count + lead; i++)
            sources[i] = sources[known - 1] + units;
        if (bytes == 16)
            copy_batch(env, sources, count, lead, at, step, 16);
        else
            copy_batch(env, sources, count, lead, at, step, bytes);
        item += count;
    }
}

// The usual line: an index for each element, both they and the output dense, and all of x bound.
// Returns how many it copied, eight at a time, before an index that is not simply in range.
FUNCTION uint copy_plain_elements(ENV, uint4 at, size_t x_step, size_t x_stride, uint count,
                                  bool is_wide)
{
    const ulong last_start = params.components[0].last_start;
    const global uchar *x = POINTER(uchar, x) + (size_t)at.x * SPEC_UNIT_BYTES;
    global uchar *y = POINTER(uchar, y) + (size_t)at.z * SPEC_UNIT_BYTES;
    const bool streams = params.streams && SPEC_UNIT_BYTES == 4 && ((size_t)y & 15) == 0;
    // The next line's part of x, spread over this line's steps.
    const global uchar *ahead = x + (size_t)params.walk[0].stride_x * SPEC_UNIT_BYTES;
    const size_t ahead_step =
        x_stride == 1 ? min((uint)(last_start + 1) * 8 * SPEC_UNIT_BYTES / count, 64u) : 0;
    size_t done = 0;
    for (; done + 8 <= count; done += 8, ahead += ahead_step) {
        uint elements[8];
        touch(ahead);
        touch(POINTER(uchar, indices) + (at.y + done) * (is_wide ? 8 : 4) + BYTES_AHEAD);
        UNROLL
        for (uint i = 0; i < 8; i++) {
            ulong start = read_index(env, at.y + done + i, is_wide);
            if (start > last_start)
                return done;
            elements[i] = load_element(
                x + ((done + i) * x_step + start * x_stride) * SPEC_UNIT_BYTES, SPEC_UNIT_BYTES);
        }
        if (streams) {
            stream8(y + done * 4, load8_private(elements));
            continue;
        }
        UNROLL
        for (uint i = 0; i < 8; i++)
            store_element(y + (done + i) * SPEC_UNIT_BYTES, SPEC_UNIT_BYTES, elements[i]);
    }
    return done;
}

FUNCTION void copy_elements(ENV, uint item)
{
    uint4 at = walk_to(env, item);
    uint count = min(params.chunk, params.line_length - at.w);
    uint4 step = UINT4(params.line_x_stride, params.line_index_stride, params.line_y_stride, 0);
    uint done = 0;
    if (params.component_count == 1 && params.is_only_window && step.y == 1 && step.z == 1) {
        uint x_stride = params.components[0].x_stride;
        bool is_wide = params.index_words == 2;
        if (step.x == 0 && x_stride == 1)
            done = is_wide ? copy_plain_elements(env, at, 0, 1, count, true)
                           : copy_plain_elements(env, at, 0, 1, count, false);
        else
            done = copy_plain_elements(env, at, step.x, x_stride, count, is_wide);
    }
    for (at += done * step; done < count; done += BATCH, at += BATCH * step) {
        uint sources[BATCH], some = min(count - done, (uint)BATCH);
        look_up_all(env, at, step, some, sources);
        for (uint i = 0; i < some; i++) {
            if (sources[i] != OTHER_WINDOW)
                STORE(y, SPEC_UNIT_BYTES, at.z + i * step.z, read_unit(env, sources[i]));
        }
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_work_item;
    uint end = min(first + params.per_work_item, params.items);
    if (params.line_x_stride == 1 && params.line_index_stride == 0 && params.line_y_stride == 1) {
        copy_runs(env, first, end);
    } else {
        for (uint item = first; item < end; item++)
            copy_elements(env, item);
    }
    finish_streaming();
}

#include "main.h"
