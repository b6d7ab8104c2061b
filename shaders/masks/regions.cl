// Finds the pixels within each box, and the cells of the prototypes that those lie among. An
// invocation owns a detection.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, count) READ(2, image) WRITE(3, regions)
#include "masks/common.h"

STRUCT(Stretch)
{
    uint2 pixels;
    uint2 cells;
    float2 mapping;
};

FUNCTION uint count_pixels_below(ENV, float end, uint pixels)
{
    uint low = 0u;
    for (uint high = pixels; low < high;) {
        uint middle = (low + high) / 2u;
        uint next = middle + 1u;
        bool is_below_end =
            ordered(as_uint(times(to_float(middle), params.step))) < ordered(as_uint(end));
        low = is_below_end ? next : low;
        high = is_below_end ? high : middle;
    }
    return low;
}

// It has no pixels where a number is of no use.
FUNCTION Stretch find_stretch(ENV, uint in_image, uint box_at, uint axis, uint pixels, uint cells)
{
    float scale = 1.0f;
    float shift = 0.0f;
    if (params.image.bytes != 0u) {
        uint at = in_image * params.image.stride_x + axis * params.image.stride_y;
        scale = flushed(FLOAT_AT(image, at));
        shift = flushed(FLOAT_AT(image, at + 2u * params.image.stride_y));
    }
    float low = FLOAT_AT(boxes, box_at + axis * params.boxes.stride_z);
    float high = FLOAT_AT(boxes, box_at + (axis + 2u) * params.boxes.stride_z);
    float cell = times(scale, params.stride);
    Stretch stretch;
    stretch.mapping =
        FLOAT2(exact_quotient(params.step, cell), minus(exact_quotient(-shift, cell), 0.5f));
    bool is_usable = !is_nan(as_uint(low)) && !is_nan(as_uint(high)) && is_finite(scale) &&
                     is_finite(shift) && is_finite(cell) && ordered(as_uint(cell)) > 0 &&
                     is_finite(stretch.mapping.x) && is_finite(stretch.mapping.y);
    uint first = count_pixels_below(env, low, pixels);
    uint end = is_usable ? max(count_pixels_below(env, high, pixels), first) : first;
    stretch.pixels = UINT2(first, end);
    stretch.cells =
        UINT2(to_uint(place_of(first, stretch.mapping, cells)),
              min(to_uint(place_of(max(end, 1u) - 1u, stretch.mapping, cells)) + 2u, cells));
    return stretch;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint detection = group * GROUP_SIZE + lane;
    if (detection >= params.detections)
        return;
    uint in_image = divide(detection, params.each);
    uint rank = detection - in_image * params.each.value;
    uint at = in_image * params.boxes.stride_x + rank * params.boxes.stride_y;
    Stretch across = find_stretch(env, in_image, at, 0u, params.pixels_across, params.cells_across);
    Stretch down = find_stretch(env, in_image, at, 1u, params.pixels_down, params.cells_down);
    bool is_drawn = across.pixels.x < across.pixels.y && down.pixels.x < down.pixels.y;
    if (params.has_count != 0u)
        is_drawn =
            is_drawn && params.first_detection + rank <
                            clamped_count(WORD(count, in_image * params.count_stride), NO_INDEX);
    uint kept = is_drawn ? ~0u : 0u;
    SET_QUAD(PIXELS(detection),
             UINT4(across.pixels.x, down.pixels.x, across.pixels.y, down.pixels.y) & kept);
    SET_QUAD(CELLS(detection),
             UINT4(across.cells.x, down.cells.x, across.cells.y, down.cells.y) & kept);
    SET_QUAD(MAPPING(detection),
             as_uint4(FLOAT4(across.mapping.x, across.mapping.y, down.mapping.x, down.mapping.y)));
}

#include "main.h"
