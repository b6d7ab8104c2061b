// RoIAlign on a CPU, on a block of channels at a time, as two vectors. An item is a block with a
// part of the boxes. With params.packs a part is the boxes of one image, and the work-item first
// copies that block to its own place in `packed`, where a cell's channels are neighbours.
//
// Built ahead up to AVX2: SPEC_ELEMENT_BYTES=2,4
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, x) READ(1, regions) WRITE(2, y) WRITE(3, packed)
#include "roi/common.h"

#include "common/cpu_halves.h"
#include "common/cpu_vectors.h"
#include "roi/samples.h"

#define MOST_BINS 32u // of a row, whose taps are listed together

STRUCT(Cell)
{
    float8 low, high;
};

// Where a block's cells are read from. Steps are in bytes.
STRUCT(Plane)
{
    const global uchar *cells;
    size_t row_step, column_step, channel_step;
    uint channels;
    bool is_dense; // a cell is a whole block of neighbours in f32
};

STRUCT(Columns)
{
    uint first, count;
    uint ends[MOST_BINS]; // of each bin's taps
    Tap taps[MOST_ROI_SAMPLES];
};

FUNCTION float8 decode_eight(ENV, uint8 elements)
{
    if (SPEC_ELEMENT_BYTES == 4)
        return as_float8(elements);
    return as_float8(params.x.is_bf16 ? elements << 16 : widen_f16(elements));
}

FUNCTION Cell read_cell(ENV, Plane plane, const global uchar *from)
{
    if (plane.is_dense)
        return (Cell){as_float8(load8(from)), as_float8(load8(from + 32))};
    if (plane.channel_step == SPEC_ELEMENT_BYTES && plane.channels == CPU_ROI_CHANNELS)
        return (Cell){
            decode_eight(env, load8_elements(from, SPEC_ELEMENT_BYTES)),
            decode_eight(env, load8_elements(from + 8 * SPEC_ELEMENT_BYTES, SPEC_ELEMENT_BYTES))};
    uint elements[CPU_ROI_CHANNELS] = {0};
    NO_UNROLL
    for (size_t i = 0; i < plane.channels; i++)
        elements[i] = load_element(from + i * plane.channel_step, SPEC_ELEMENT_BYTES);
    return (Cell){decode_eight(env, load8_private(elements)),
                  decode_eight(env, load8_private(elements + 8))};
}

FUNCTION Cell weighted(Cell a, float a_weight, Cell b, float b_weight)
{
    return (Cell){a.low * a_weight + b.low * b_weight, a.high * a_weight + b.high * b_weight};
}

FUNCTION void add_row(ENV, Plane plane, Tap down, const Columns *columns, Cell *means)
{
    const global uchar *upper = plane.cells + down.low * plane.row_step;
    const global uchar *lower = plane.cells + down.high * plane.row_step;
    for (size_t bin = 0, at = 0; bin < columns->count; bin++) {
        Cell sum = {0.0f, 0.0f};
        for (; at < columns->ends[bin]; at++) {
            const Tap tap = columns->taps[at];
            const size_t left = tap.low * plane.column_step, right = tap.high * plane.column_step;
            const Cell sample =
                weighted(weighted(read_cell(env, plane, upper + left), down.low_weight,
                                  read_cell(env, plane, lower + left), down.high_weight),
                         tap.low_weight,
                         weighted(read_cell(env, plane, upper + right), down.low_weight,
                                  read_cell(env, plane, lower + right), down.high_weight),
                         tap.high_weight);
            sum = (Cell){sum.low + sample.low, sum.high + sample.high};
        }
        means[bin] = (Cell){means[bin].low + sum.low, means[bin].high + sum.high};
    }
}

// As many bins as there is room for, from columns->first on.
FUNCTION void list_columns(ENV, float4 places, uint samples, Columns *columns)
{
    columns->count =
        min(min(MOST_BINS, MOST_ROI_SAMPLES / max(samples, 1u)), params.columns - columns->first);
    for (uint bin = 0, at = 0; bin < columns->count; bin++) {
        const Samples across =
            find_samples(places.x, places.z, samples, columns->first + bin, params.width);
        NO_UNROLL
        for (uint number = across.first; number < across.end; number++)
            columns->taps[at++] = find_tap(across, number);
        columns->ends[bin] = at;
    }
}

FUNCTION void write_bins(ENV, size_t at, Cell *means, size_t count, size_t channels)
{
    uint *words = (uint *)means;
    for (size_t i = 0; SPEC_ELEMENT_BYTES == 2 && i < count * CPU_ROI_CHANNELS; i += 8) {
        const uint8 bits = load8_private(words + i);
        store8_private(words + i, params.x.is_bf16 ? narrow_to_bf16(bits) : narrow_to_f16(bits));
    }
    global uchar *to = POINTER(uchar, y) + at * SPEC_ELEMENT_BYTES;
    const size_t bin_step = params.y.stride_w * SPEC_ELEMENT_BYTES,
                 channel_step = params.y.stride_y * SPEC_ELEMENT_BYTES;
    for (size_t bin = 0; bin < count; bin++, to += bin_step, words += CPU_ROI_CHANNELS) {
        if (channels < CPU_ROI_CHANNELS) {
            NO_UNROLL
            for (size_t i = 0; i < channels; i++)
                store_element(to + i * channel_step, SPEC_ELEMENT_BYTES, words[i]);
        } else if (channel_step == SPEC_ELEMENT_BYTES) {
            store8_elements(to, SPEC_ELEMENT_BYTES, load8_private(words));
            store8_elements(to + 8 * SPEC_ELEMENT_BYTES, SPEC_ELEMENT_BYTES,
                            load8_private(words + 8));
        } else {
            UNROLL
            for (size_t i = 0; i < CPU_ROI_CHANNELS; i++)
                store_element(to + i * channel_step, SPEC_ELEMENT_BYTES, words[i]);
        }
    }
}

FUNCTION void align_box(ENV, Plane plane, uint box, uint first_channel)
{
    const float4 places = as_float4(QUAD(regions, 2 * box));
    const uint4 counts = QUAD(regions, 2 * box + 1);
    const size_t first_bin = box * params.y.stride_x + first_channel * params.y.stride_y;
    Plane dense = plane;
    dense.is_dense = true;
    Columns columns;
    for (columns.first = 0; columns.first < params.columns; columns.first += columns.count) {
        list_columns(env, places, counts.x, &columns);
        for (uint row = 0; row < params.rows; row++) {
            Cell means[MOST_BINS];
            for (uint bin = 0; bin < columns.count; bin++)
                means[bin] = (Cell){0.0f, 0.0f};
            const Samples down = find_samples(places.y, places.w, counts.y, row, params.height);
            for (uint number = down.first; number < down.end; number++) {
                const Tap tap = find_tap(down, number);
                if (plane.is_dense)
                    add_row(env, dense, tap, &columns, means);
                else
                    add_row(env, plane, tap, &columns, means);
            }
            write_bins(env, first_bin + row * params.y.stride_z + columns.first * params.y.stride_w,
                       means, columns.count, plane.channels);
        }
    }
}

FUNCTION Plane plane_in_x(ENV, uint image, uint first_channel)
{
    const size_t bytes = SPEC_ELEMENT_BYTES;
    const uint channels = min(params.channels - first_channel, CPU_ROI_CHANNELS);
    return (Plane){POINTER(uchar, x) +
                       (image * params.x.stride_x + first_channel * params.x.stride_y) * bytes,
                   params.x.stride_z * bytes,
                   params.x.stride_w * bytes,
                   params.x.stride_y * bytes,
                   channels,
                   bytes == 4 && params.x.stride_y == 1 && channels == CPU_ROI_CHANNELS};
}

// Channels past the last repeat it.
FUNCTION Plane pack(ENV, Plane from, uint work_item)
{
    const size_t width = params.width, row_words = width * CPU_ROI_CHANNELS;
    global uint *first = POINTER(uint, packed) + work_item * row_words * params.height;
    for (size_t row = 0; row < params.height; row++) {
        global uint *to = first + row * row_words;
        for (uint channel = 0; channel < CPU_ROI_CHANNELS; channel++) {
            const global uchar *cells = from.cells + row * from.row_step +
                                        min(channel, from.channels - 1) * from.channel_step;
            for (size_t column = 0; column < width; column++)
                to[column * CPU_ROI_CHANNELS + channel] =
                    load_element(cells + column * from.column_step, SPEC_ELEMENT_BYTES);
        }
        for (size_t i = 0; SPEC_ELEMENT_BYTES == 2 && i < row_words; i += 8)
            store8(to + i, as_uint8(decode_eight(env, load8(to + i))));
    }
    return (Plane){
        (const global uchar *)first, 4 * row_words, 4 * CPU_ROI_CHANNELS, 4, from.channels, true};
}

FUNCTION void run(ENV, uint work_item, uint lane)
{
    const uint boxes_each =
        params.packs ? params.box_count : divide_up(params.box_count, params.parts);
    for (uint item = work_item; item < params.items; item += params.work_items) {
        const uint part = item % params.parts,
                   first_channel = item / params.parts * CPU_ROI_CHANNELS;
        const uint first = params.packs ? 0 : part * boxes_each;
        Plane plane;
        if (params.packs)
            plane = pack(env, plane_in_x(env, part, first_channel), work_item);
        for (uint box = first; box < min(first + boxes_each, params.box_count); box++) {
            const uint image = QUAD(regions, 2 * box + 1).z;
            if (params.packs ? image != part : image == ANOTHER_LAUNCHES)
                continue;
            if (box % 16 == 0 && is_interrupted())
                return;
            if (!params.packs)
                plane = plane_in_x(env, image, first_channel);
            align_box(env, plane, box, first_channel);
        }
    }
}

#include "main.h"
