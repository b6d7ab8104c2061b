// Writes the masks: 1 within the box where the logits, interpolated, are above 0.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, regions) READ(1, logits) WRITE(2, masks)
#include "masks/common.h"

// The two rows of logits round a row of pixels.
STRUCT(Rows)
{
    uint upper;
    uint lower;
    float fraction;
    float2 across;
    uint first; // of the pixels within the box
    uint end;
};

FUNCTION float between(float low, float high, float fraction)
{
    EXACT float value = low * (1.0f - fraction) + high * fraction;
    return value;
}

// A pixel outside the box reads as the nearest within it, so that no load is under a branch.
FUNCTION uint draw_pixel(ENV, Rows rows, uint column)
{
    uint within = clamp(column, rows.first, rows.end - 1u);
    float place = place_of(within, rows.across, params.cells_across);
    uint left = to_uint(place);
    uint right = min(left + 1u, params.cells_across - 1u);
    EXACT float fraction = place - to_float(left);
    uint logit = as_uint(between(between(as_float(WORD(logits, rows.upper + left)),
                                         as_float(WORD(logits, rows.upper + right)), fraction),
                                 between(as_float(WORD(logits, rows.lower + left)),
                                         as_float(WORD(logits, rows.lower + right)), fraction),
                                 rows.fraction));
    return to_uint(within == column) & to_uint(logit - 1u < INFINITY_BITS);
}

FUNCTION Rows find_rows(ENV, Span span)
{
    uint4 pixels = PIXELS(span.detection);
    float4 mapping = as_float4(MAPPING(span.detection));
    float place = place_of(span.row, mapping.zw, params.cells_down);
    uint upper = to_uint(place);
    uint first_row = span.detection * params.cells_down;
    EXACT float fraction = place - to_float(upper);
    Rows rows;
    rows.upper = (first_row + upper) * params.cells_across;
    rows.lower = (first_row + min(upper + 1u, params.cells_down - 1u)) * params.cells_across;
    rows.fraction = fraction;
    rows.across = mapping.xy;
    rows.first = pixels.x;
    rows.end = span.row >= pixels.y && span.row < pixels.w ? pixels.z : 0u;
    return rows;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    Span span = find_span(env, item);
    Rows rows = find_rows(env, span);
    uint rank = span.detection - span.image * params.each.value;
    uint row_at = span.image * params.image_pitch +
                  (rank * params.pixels_down + span.row) * params.pixels_across;
    uint end = min(span.first + params.span, params.pixels_across);
    for (uint first = span.first; first < end; first += 4u) {
        uint4 four = UINT4(0u, 0u, 0u, 0u);
        if (first < rows.end && first + 4u > rows.first)
            four = UINT4(draw_pixel(env, rows, first), draw_pixel(env, rows, first + 1u),
                         draw_pixel(env, rows, first + 2u), draw_pixel(env, rows, first + 3u));
        if (first + 4u <= end)
            STORE4(masks, 1u, row_at + first, four);
        for (uint column = first; first + 4u > end && column < end; column++)
            STORE(masks, 1u, row_at + column, component(four, column - first));
    }
}

#include "main.h"
