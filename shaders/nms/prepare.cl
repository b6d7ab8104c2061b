// Lays an image's candidates out in order of score, and decodes their boxes to f32 corners. The
// groups of an image share its candidates evenly, and an invocation takes one at a time.
#include "prelude.h"

// `extra` holds the groups or the anchors: no operation has both.
#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, extra) READ(2, list) WRITE(3, work)
#include "nms/work.h"

#include "nms/candidate.h"

#define FOUR_NUMBERS(buffer, input, at)                                            \
    as_float4(UINT4(NUMBER(buffer, input, at),                                     \
                    NUMBER(buffer, input, (at) + params.input.number_stride),      \
                    NUMBER(buffer, input, (at) + 2u * params.input.number_stride), \
                    NUMBER(buffer, input, (at) + 3u * params.input.number_stride)))

FUNCTION bool all_finite(float4 box)
{
    return is_finite(box.x) && is_finite(box.y) && is_finite(box.z) && is_finite(box.w);
}

FUNCTION float4 flushed4(float4 box)
{
    return FLOAT4(flushed(box.x), flushed(box.y), flushed(box.z), flushed(box.w));
}

// These work on one axis of a box.

FUNCTION float2 to_ends(uint format, float first, float second)
{
    float half_size = times(second, 0.5f);
    float low = minus(first, half_size);
    float high = plus(first, format == BOX_CENTER ? half_size : second);
    return FLOAT2(format == BOX_CENTER ? low : first, format == BOX_CORNERS ? second : high);
}

FUNCTION float2 from_anchor(ENV, float first, float second, float shift, float growth)
{
    float size = params.box_format == BOX_CORNERS ? minus(second, first) : second;
    float middle = params.box_format == BOX_CENTER ? first : plus(first, times(size, 0.5f));
    float centre = plus(middle, times(times(shift, params.center_variance), size));
    return to_ends(BOX_CENTER, centre,
                   times(size, exponential(times(growth, params.size_variance))));
}

FUNCTION uint clip_end(uint end, uint limit)
{
    if (limit == NO_INDEX || is_nan(end))
        return with_one_nan(end);
    return ordered(end) < 0 ? 0u : ordered(end) > ordered(limit) ? limit : end;
}

FUNCTION uint2 order_and_clip(float2 ends, uint limit)
{
    uint first = as_uint(ends.x);
    uint second = as_uint(ends.y);
    bool swaps = !is_nan(first) && !is_nan(second) && ordered(first) > ordered(second);
    return UINT2(clip_end(swaps ? second : first, limit), clip_end(swaps ? first : second, limit));
}

FUNCTION void write_upright(ENV, uint image, uint place, uint box, float4 given)
{
    if (params.box_format != BOX_CORNERS || params.anchors.bytes != 0u)
        given = flushed4(given);
    float2 x = to_ends(params.box_format, given.x, given.z);
    float2 y = to_ends(params.box_format, given.y, given.w);
    // Inputs are checked before the arithmetic, which a Vulkan driver may do as if all were finite.
    bool finite = all_finite(given);
    if (params.anchors.bytes != 0u) {
        uint at = offset_in(params.anchors, image, box, 0u);
        float4 anchor = flushed4(FOUR_NUMBERS(extra, anchors, at));
        x = from_anchor(env, anchor.x, anchor.z, given.x, given.z);
        y = from_anchor(env, anchor.y, anchor.w, given.y, given.w);
        finite = finite && all_finite(anchor);
    }
    uint2 across = order_and_clip(x, params.clip_x_bits);
    uint2 down = order_and_clip(y, params.clip_y_bits);
    uint4 corners = UINT4(across.x, down.x, across.y, down.y);
    finite = finite && all_finite(as_float4(corners));
    SET_QUAD(WORK_QUAD(image, corners, place),
             finite ? as_uint4(flushed4(as_float4(corners))) : UINT4(0u, 0u, 0u, 0u));
    if (params.shows_boxes != 0u)
        SET_QUAD(WORK_QUAD(image, shown, place), corners);
}

FUNCTION bool is_within(float number, uint least, uint most)
{
    uint magnitude = as_uint(number) & 0x7fffffffu;
    return magnitude >= least && magnitude <= most;
}

// Its corners are those of an upright box round it, with room for every rounding.
FUNCTION void write_rotated(ENV, uint image, uint place, float4 box, float angle)
{
    // 2^-48 and 2^60: between them nothing overflows, and flushing is lost in the rounding.
    uint shortest = 0x27800000u;
    uint longest = 0x5d800000u;
    bool can_meet = is_within(box.x, 0u, longest) && is_within(box.y, 0u, longest) &&
                    is_within(box.z, shortest, longest) && is_within(box.w, shortest, longest) &&
                    is_within(angle, 0u, as_uint(LARGEST_ANGLE));
    float2 turn = cosine_and_sine(can_meet ? flushed(angle) : 0.0f);
    EXACT float slack = 1e-5f * (fabs(box.x) + fabs(box.y) + fabs(box.z) + fabs(box.w));
    EXACT float across = 0.5f * (fabs(box.z * turn.x) + fabs(box.w * turn.y)) + slack;
    EXACT float down = 0.5f * (fabs(box.z * turn.y) + fabs(box.w * turn.x)) + slack;
    EXACT float4 around = FLOAT4(box.x - across, box.y - down, box.x + across, box.y + down);
    SET_QUAD(WORK_QUAD(image, corners, place), can_meet ? as_uint4(around) : UINT4(0u, 0u, 0u, 0u));
    uint4 bits = as_uint4(box);
    SET_QUAD(WORK_QUAD(image, shown, place), UINT4(with_one_nan(bits.x), with_one_nan(bits.y),
                                                   with_one_nan(bits.z), with_one_nan(bits.w)));
    SET_QUAD(WORK_QUAD(image, turns, place),
             UINT4(as_uint(turn.x), as_uint(turn.y), with_one_nan(as_uint(angle)), 0u));
}

FUNCTION uint2 read_group(ENV, uint image, uint box, uint class_number)
{
    uint at = offset_in(params.groups, image, box, 0u);
    if (params.groups.bytes == 8u)
        return PAIR(extra, at);
    return UINT2(params.groups.bytes == 4u ? WORD(extra, at) : class_number, 0u);
}

FUNCTION void lay_out(ENV, uint image, uint place)
{
    uint2 candidate = PAIR(list, image * params.list_pitch + place);
    uint box = divide(candidate.y / 2u, params.classes);
    uint class_number = candidate.y / 2u - box * params.classes.value;
    uint at = offset_in(params.boxes, image, box, class_number);
    float4 given = FOUR_NUMBERS(boxes, boxes, at);
    if (SPEC_ROTATED != 0u)
        write_rotated(env, image, place, given,
                      as_float(NUMBER(boxes, boxes, at + 4u * params.boxes.number_stride)));
    else
        write_upright(env, image, place, box, given);
    SET_PAIR(WORK_PAIR(image, groups, place), read_group(env, image, box, class_number));
    WORK_WORD(image, indices, place) = box;
    WORK_WORD(image, tallies, place) = 0u;
    if (params.has_bins != 0u && place % CANDIDATES_PER_BIN == 0u)
        WORK_WORD(image, bin_counts, place / CANDIDATES_PER_BIN) = 0u;

    // Soft-NMS needs the sigmoid of every candidate. Otherwise only the winners get theirs.
    uint score = score_of_candidate(candidate);
    if (params.is_soft != 0u && params.has_logits != 0u && params.objectness.bytes == 0u)
        score = as_uint(sigmoid(as_float(score)));
    if (params.keeps_scores != 0u)
        WORK_WORD(image, scores, place) = score;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint count = taking_part(env, image);
    uint share = divide_up(count, params.groups_per_image * GROUP_SIZE) * GROUP_SIZE;
    uint first = (group - image * params.groups_per_image) * share;
    for (uint place = first + lane; place < min(first + share, count); place += GROUP_SIZE)
        lay_out(env, image, place);
}

#include "main.h"
