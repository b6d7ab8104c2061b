// Lays an image's boxes out in order of score, as f32 corners, and counts those that take part.
// An invocation owns one place in that order.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, groups) READ(2, order) WRITE(3, work)
#include "nms/work.h"

#include "common/halves.h"
#include "common/keys.h"

// An f32 as an integer in the same order, with -0 at 0. NaNs are sorted as negative ones, which
// puts them below -inf and so below any threshold.
FUNCTION int ordered_score(uint bits)
{
    int magnitude = to_int(bits & 0x7fffffffu);
    return bits >= 0x80000000u ? -magnitude : magnitude;
}

FUNCTION bool takes_part(ENV, uint image, uint place)
{
    if (place >= params.box_count)
        return false;
    uint key = PAIR(order, image * params.box_count + place).x;
    uint score = element_of(params.score_key, params.scores.bytes, key);
    return ordered_score(widen(score, params.scores.bytes, params.scores.is_bf16 != 0u)) >=
           params.lowest_score;
}

FUNCTION float read_coordinate(ENV, uint at)
{
    uint bits = LOAD(boxes, params.boxes.bytes, at);
    return as_float(widen(bits, params.boxes.bytes, params.boxes.is_bf16 != 0u));
}

FUNCTION bool is_finite(float value)
{
    return (as_uint(value) & 0x7f800000u) != 0x7f800000u;
}

// A box with a corner that is not finite becomes an empty one, which overlaps nothing.
FUNCTION float4 read_corners(ENV, uint image, uint index)
{
    uint at = image * params.boxes.image_stride + index * params.boxes.box_stride;
    EXACT float x1 = read_coordinate(env, at);
    EXACT float y1 = read_coordinate(env, at + params.corner_stride);
    EXACT float x2 = read_coordinate(env, at + 2u * params.corner_stride);
    EXACT float y2 = read_coordinate(env, at + 3u * params.corner_stride);
    // Checked before the arithmetic too, which a Vulkan driver may do as if all were finite.
    bool finite = is_finite(x1) && is_finite(y1) && is_finite(x2) && is_finite(y2);
    if (params.box_format == BOX_CENTER) {
        EXACT float half_width = x2 * 0.5f;
        EXACT float half_height = y2 * 0.5f;
        x2 = x1 + half_width;
        y2 = y1 + half_height;
        x1 = x1 - half_width;
        y1 = y1 - half_height;
    } else if (params.box_format == BOX_XYWH) {
        x2 = x1 + x2;
        y2 = y1 + y2;
    }
    if (!(finite && is_finite(x1) && is_finite(y1) && is_finite(x2) && is_finite(y2)))
        return FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    return FLOAT4(fmin(x1, x2), fmin(y1, y2), fmax(x1, x2), fmax(y1, y2));
}

FUNCTION uint2 read_group(ENV, uint image, uint index)
{
    uint at = image * params.groups.image_stride + index * params.groups.box_stride;
    if (params.groups.bytes == 8u)
        return PAIR(groups, at);
    return UINT2(params.groups.bytes == 4u ? WORD(groups, at) : 0u, 0u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    uint image = item / params.box_count;
    uint place = item - image * params.box_count;
    if (image >= params.images)
        return;
    if (place == 0u)
        WORK_WORD(image, kept_before, 0u) = 0u;
    // The boxes that take part come first, so exactly one invocation sees where they end.
    if (!takes_part(env, image, place)) {
        if (place == 0u)
            WORK_WORD(image, taking_part, 0u) = 0u;
        return;
    }
    if (!takes_part(env, image, place + 1u))
        WORK_WORD(image, taking_part, 0u) = place + 1u;

    uint index = PAIR(order, item).y;
    SET_QUAD(WORK_QUAD(image, corners, place), as_uint4(read_corners(env, image, index)));
    SET_PAIR(WORK_PAIR(image, groups, place), read_group(env, image, index));
    WORK_WORD(image, indices, place) = index;
    WORK_WORD(image, suppressed, place) = 0u;
}

#include "main.h"
