// Pooling along one axis on a CPU, for cells of any type and windows of any length. A work-item
// owns params.per_work_item items, each some windows of eight lines.
//
// Windows that overlap are cut where the first of them ends. One sweep backwards from there pools
// what each has before the cut, its tail, and one sweep forwards pools the rest. So a cell is read
// twice, however long the windows are.
//
// Built ahead up to AVX2: SPEC_MODE=MODE_AVERAGE,MODE_MAX,MODE_MAX_INDEXED
#include "prelude.h"

#include "common/params.h"
#include "pool/params.h"

#define Params SlideParams
#define BUFFERS(READ, WRITE) READ(0, x) WRITE(1, y) WRITE(2, indices) WRITE(3, work)
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/cpu_halves.h"
#include "common/cpu_vectors.h"
#include "common/walk.h"
#include "pool/window.h"

#define BYTES_AHEAD 256
#define INDEXING (SPEC_MODE == MODE_MAX_INDEXED)

#include "pool/cpu_wide_pooled.h"

// Where eight lines start in a tensor, and its cells' size.
STRUCT(Starts)
{
    uint at[8];
    uint bytes;
    bool are_adjacent;
};

// Past the last line, that one is repeated.
STRUCT(Lines)
{
    Starts x, y;
    uint8 plane_indices;
};

FUNCTION Lines find_lines(ENV, uint first)
{
    uint x_at[8], y_at[8], planes[8];
    NO_UNROLL
    for (uint i = 0; i < 8; i++) {
        uint4 at = walk_to(env, min(first + i, params.lines - 1));
        x_at[i] = at.x;
        y_at[i] = at.y;
        planes[i] = at.w;
    }
    Lines lines = {.x = {.bytes = params.x_bytes,
                         .are_adjacent = !any_of(load8_private(x_at) != x_at[0] + LANE_NUMBERS)},
                   .y = {.bytes = params.y_bytes,
                         .are_adjacent = !any_of(load8_private(y_at) != y_at[0] + LANE_NUMBERS)},
                   .plane_indices = params.first_index + load8_private(planes)};
    UNROLL
    for (uint i = 0; i < 8; i++) {
        lines.x.at[i] = x_at[i];
        lines.y.at[i] = y_at[i];
    }
    return lines;
}

FUNCTION ulong8 load_lanes(const global uchar *base, Starts starts, uint bytes, size_t at)
{
    base += at * bytes;
    const global uchar *first = base + (size_t)starts.at[0] * bytes;
    // Lines that cross the rows of memory are no stream that the processor would see.
    touch(first + BYTES_AHEAD);
    if (starts.are_adjacent)
        return bytes == 8 ? *(const global LooseLongs *)first
                          : convert_ulong8(load8_elements(first, bytes));
#define EIGHT(type)                                                                              \
    (ulong8)(ONE(type, 0), ONE(type, 1), ONE(type, 2), ONE(type, 3), ONE(type, 4), ONE(type, 5), \
             ONE(type, 6), ONE(type, 7))
#define ONE(type, i) ((const global type *)base)[starts.at[i]]
    if (bytes == 8)
        return EIGHT(ulong);
    return bytes == 4 ? EIGHT(uint) : bytes == 2 ? EIGHT(ushort) : EIGHT(uchar);
}

FUNCTION void store_lanes(global uchar *base, Starts starts, uint bytes, size_t at, ulong8 lanes)
{
    base += at * bytes;
    global uchar *first = base + (size_t)starts.at[0] * bytes;
    const ulong *elements = (const ulong *)&lanes;
    if (starts.are_adjacent && bytes == 8) {
        *(global LooseLongs *)first = lanes;
    } else if (starts.are_adjacent) {
        store8_elements(first, bytes, convert_uint8(lanes));
    } else {
        UNROLL
        for (uint i = 0; i < 8; i++) {
            if (bytes == 8)
                ((global ulong *)base)[starts.at[i]] = elements[i];
            else
                store_element(base + (size_t)starts.at[i] * bytes, bytes, elements[i]);
        }
    }
}

FUNCTION Pooled read_cell(ENV, const Lines *lines, size_t cell)
{
    size_t at = cell * params.x_step;
    ulong8 positions = cell * params.position_step;
    if (INDEXING && params.earlier_at != 0) {
        ulong8 earlier = load_lanes(POINTER(uchar, work) + params.earlier_at, lines->x, 4, at);
        positions = earlier == NO_INDEX ? earlier : earlier + positions;
    }
    return pooled_cells(env, lines->x.bytes,
                        load_lanes(POINTER(uchar, x), lines->x, lines->x.bytes, at), positions);
}

FUNCTION void write_indices(ENV, const Lines *lines, size_t at, ulong8 positions)
{
    ulong *each = (ulong *)&positions;
    NO_UNROLL
    for (uint i = 0; params.column_major_width != 0 && i < 8; i++) {
        if (each[i] != NO_INDEX)
            each[i] = to_column_major(each[i], params.column_major_depth,
                                      params.column_major_height, params.column_major_width);
    }
    uint8 indices = lines->plane_indices + convert_uint8(positions) * params.index_cell_stride;
    store_lanes(POINTER(uchar, indices), lines->y, 4 * params.index_words, at,
                convert_ulong8(indices) | as_ulong8(positions == NO_INDEX));
}

FUNCTION void write_output(ENV, const Lines *lines, size_t output, Pooled pooled, uint counted)
{
    size_t at = output * params.y_step;
    store_lanes(POINTER(uchar, y), lines->y, lines->y.bytes, at,
                finish(env, lines->y.bytes, pooled, counted));
    if (INDEXING)
        write_indices(env, lines, at, positions_of(pooled));
}

FUNCTION size_t end_of(ENV, Window window)
{
    return window.first + (size_t)window.count * params.windows.dilation;
}

// Pools up to `most` windows of a phase from `first` on, as far as they overlap the first of them.
// Returns how many those are.
FUNCTION uint pool_overlapping(ENV, const Lines *lines, uint first, uint most, global Pooled *tails)
{
    const PoolWindows windows = params.windows;
    const Window lead = nth_window(windows, first);
    const size_t cut = end_of(env, lead);
    uint count = 1;
    for (; count < most && lead.count > 0; count++) {
        const Window next = nth_window(windows, first + count * params.phases);
        if (next.count == 0 || next.first >= cut)
            break;
    }
    Pooled pooled = nothing_pooled(env);
    size_t cell = cut;
    for (uint i = count; i-- > 0;) {
        size_t start = i > 0 ? nth_window(windows, first + i * params.phases).first : lead.first;
        for (; cell > start; cell -= windows.dilation)
            pooled = combine(pooled, read_cell(env, lines, cell - windows.dilation));
        tails[i] = pooled;
    }
    Pooled head = nothing_pooled(env);
    cell = cut;
    for (uint i = 0; i < count; i++) {
        const Window window = i > 0 ? nth_window(windows, first + i * params.phases) : lead;
        for (; cell < end_of(env, window); cell += windows.dilation)
            head = combine(head, read_cell(env, lines, cell));
        write_output(env, lines, first + i * params.phases,
                     i > 0 ? combine(tails[i], head) : pooled, window.counted);
    }
    return count;
}

// Windows that share few cells are pooled each by itself.
FUNCTION void pool_each(ENV, const Lines *lines, uint first, uint end)
{
    const PoolWindows windows = params.windows;
    const ulong span = windows.taps ? (ulong)(windows.taps - 1) * windows.dilation + 1 : ~0u + 1ul;
    for (uint output = first, start = first * windows.stride; output < end;
         output++, start += windows.stride) {
        Window window = {start - windows.pad, windows.taps, windows.taps};
        if (start < windows.read_begin || start + span > windows.read_end)
            window = nth_window(windows, output);
        Pooled pooled = nothing_pooled(env);
        NO_UNROLL
        for (size_t i = 0, cell = window.first; i < window.count; i++, cell += windows.dilation)
            pooled = combine(pooled, read_cell(env, lines, cell));
        write_output(env, lines, output, pooled, window.counted);
    }
}

// The compiler makes a copy of the loop for each size and kind of start that it is told of.
FUNCTION void pool_each_as(ENV, Lines lines, uint bytes, uint first, uint end)
{
    lines.x.bytes = lines.y.bytes = bytes;
    if (lines.x.are_adjacent && lines.y.are_adjacent) {
        lines.x.are_adjacent = lines.y.are_adjacent = true;
        pool_each(env, &lines, first, end);
    } else {
        pool_each(env, &lines, first, end);
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    global Pooled *tails =
        (global Pooled *)(POINTER(uchar, work) + (size_t)group * params.room * SLIDE_TAIL_BYTES);
    const uint blocks = divide_up(params.lines, 8), first_item = group * params.per_work_item;
    for (uint item = first_item; item < min(first_item + params.per_work_item, params.items);
         item++) {
        const Lines lines = find_lines(env, item % blocks * 8);
        uint phase = item / blocks % params.phases;
        uint next = item / blocks / params.phases * params.chunk;
        uint end = min(next + params.chunk, divide_up(params.outputs - phase, params.phases));
        uint bytes = params.room == 1 && lines.x.bytes == lines.y.bytes ? lines.x.bytes : 0;
        if (bytes == 8) {
            pool_each_as(env, lines, 8, next, end);
        } else if (bytes == 4 && SPEC_MODE != MODE_AVERAGE) {
            pool_each_as(env, lines, 4, next, end);
        } else {
            while (next < end)
                next += pool_overlapping(env, &lines, phase + next * params.phases,
                                         min(end - next, params.room), tails);
        }
    }
}

#include "main.h"
