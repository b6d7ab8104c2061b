// prepare.cl on a CPU, for upright boxes of f32 that need no anchors. A box is one vector.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, extra) READ(2, list) WRITE(3, work)
#include "nms/work.h"

#include "nms/candidate.h"
#include "nms/wide_candidate.h"

typedef float4 __attribute__((aligned(4))) LooseBox;

FUNCTION float4 flushed4(float4 numbers)
{
    return fabs(numbers) <= FLT_MIN ? as_float4(as_uint4(numbers) & 0x80000000u) : numbers;
}

FUNCTION float4 to_corners(uint format, float4 given)
{
    if (format == BOX_CORNERS)
        return given;
    given = flushed4(given);
    float4 steps = format == BOX_CENTER ? flushed4(given.zwzw * 0.5f) : given.zwzw;
    float4 ends = flushed4(given.xyxy + (float4)(-steps.lo, steps.hi));
    return format == BOX_CENTER ? ends : (float4)(given.lo, ends.hi);
}

FUNCTION void write_box(ENV, uint image, uint place, uint box, uint at)
{
    const global float *numbers = POINTER(float, boxes) + at;
    const size_t step = params.boxes.number_stride;
    const float4 given =
        step == 1 ? *(const global LooseBox *)numbers
                  : FLOAT4(numbers[0], numbers[step], numbers[2 * step], numbers[3 * step]);
    float4 corners = to_corners(params.box_format, given);
    corners = corners.zwzw < corners.xyxy ? corners.zwxy : corners;
    const float4 limits =
        as_float4(UINT4(params.clip_x, params.clip_y, params.clip_x, params.clip_y));
    if (!(limits.x < 0.0f && limits.y < 0.0f))
        corners = limits < 0.0f      ? corners
                  : corners < 0.0f   ? 0.0f
                  : limits < corners ? limits
                                     : corners;

    int4 is_finite = (fabs(given) <= FLT_MAX) & (fabs(corners) <= FLT_MAX);
    is_finite &= is_finite.zwxy;
    WORK_QUAD(image, corners, place) =
        as_uint4(flushed4(corners)) & as_uint4(is_finite & is_finite.yxwz);
    if (params.shows_boxes != 0u)
        WORK_QUAD(image, shown, place) = corners != corners ? (uint4)NAN_BITS : as_uint4(corners);
}

#include "nms/lay_out.h"

#include "main.h"
