// prepare.cl on a CPU, for upright boxes of f32 that need no anchors, bins or class counts.
//
// Built ahead up to AVX2.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, extra) READ(2, list) WRITE(3, work)
#include "nms/work.h"

#include "nms/candidate.h"
#include "nms/wide_candidate.h"

#include "common/cpu_vectors.h"
#include "nms/particulars.h"

#define BATCH 256u // an even number, as a vector is two boxes
#define LOW_ENDS(boxes) (boxes).s01014545
#define HIGH_ENDS(boxes) (boxes).s23236767

typedef float4 __attribute__((aligned(4))) LooseBox;

FUNCTION float8 flushed8(float8 numbers)
{
    return fabs(numbers) <= FLT_MIN ? as_float8(as_uint8(numbers) & 0x80000000u) : numbers;
}

FUNCTION float8 to_corners(uint format, float8 given)
{
    if (format == BOX_CORNERS)
        return given;
    given = flushed8(given);
    const int8 is_low = (int8)(-1, -1, 0, 0, -1, -1, 0, 0);
    float8 steps = format == BOX_CENTER ? flushed8(HIGH_ENDS(given) * 0.5f) : HIGH_ENDS(given);
    float8 ends = flushed8(LOW_ENDS(given) + (is_low ? -steps : steps));
    return format == BOX_CENTER ? ends : is_low ? given : ends;
}

FUNCTION float4 read_numbers(ENV, uint at)
{
    const global float *numbers = POINTER(float, boxes) + at;
    const size_t step = params.boxes.number_stride;
    return step == 1 ? *(const global LooseBox *)numbers
                     : FLOAT4(numbers[0], numbers[step], numbers[2 * step], numbers[3 * step]);
}

FUNCTION float8 clipped(float8 corners, float8 limits)
{
    return limits < 0.0f ? corners : corners < 0.0f ? 0.0f : limits < corners ? limits : corners;
}

// Two boxes from `place` on, which `corners` has as they were given.
FUNCTION void decode_two(ENV, uint image, uint place)
{
    global uint *own = (global uint *)&WORK_QUAD(image, corners, place);
    const float8 given = as_float8(load8(own));
    float8 corners = to_corners(params.box_format, given);
    corners = HIGH_ENDS(corners) < LOW_ENDS(corners) ? corners.s23016745 : corners;
    const float2 limits = as_float2(UINT2(params.clip_x, params.clip_y));
    if (!(limits.x < 0.0f && limits.y < 0.0f))
        corners = clipped(corners, limits.s01010101);

    int8 is_finite = (fabs(given) <= FLT_MAX) & (fabs(corners) <= FLT_MAX);
    is_finite &= is_finite.s23016745;
    store8(own, as_uint8(flushed8(corners)) & as_uint8(is_finite & is_finite.s10325476));
    if (params.shows_boxes != 0u)
        store8(&WORK_QUAD(image, shown, place),
               corners != corners ? (uint8)NAN_BITS : as_uint8(corners));
}

// Each loop does one thing, which lets the compiler take the tests of parameters out of it.
FUNCTION void lay_out_batch(ENV, uint image, uint first, size_t count)
{
    const global uint2 *candidates = &PAIR(list, image * params.list_pitch + first);
    global uint *boxes = &WORK_WORD(image, indices, first);
    global uint2 *groups = &WORK_PAIR(image, groups, first);
    global float4 *given = (global float4 *)&WORK_QUAD(image, corners, first);
    uint classes[BATCH], offsets[BATCH];
    for (size_t i = 0; i < count; i++) {
        uint box = boxes[i] = divide(candidates[i].y / 2u, params.classes);
        classes[i] = candidates[i].y / 2u - box * params.classes.value;
        offsets[i] = offset_in(params.boxes, image, box, classes[i]);
    }
    for (size_t i = 0; i < count; i++)
        given[i] = read_numbers(env, offsets[i]);
    for (size_t i = 0; i < count; i++)
        groups[i] = UINT2(classes[i], 0);
    for (size_t i = 0; params.groups.bytes && i < count; i++)
        groups[i] = read_group(env, image, boxes[i], classes[i]);
    for (size_t i = 0; i < count; i++)
        (&WORK_WORD(image, tallies, first))[i] = 0;
    if (count % 2 != 0)
        given[count] = 0.0f;
    for (uint i = 0; i < count; i += 2)
        decode_two(env, image, first + i);
    for (uint i = 0; params.keeps_scores && i < count; i++)
        write_score(env, image, first + i, candidates[i].xyxy);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image, count = taking_part(env, image);
    uint share = divide_up(count, params.groups_per_image * BATCH) * BATCH;
    uint first = (group - image * params.groups_per_image) * share;
    for (uint end = min(first + share, count); first < end; first += BATCH)
        lay_out_batch(env, image, first, min(end - first, BATCH));
}

#include "main.h"
