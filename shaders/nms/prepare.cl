// Decodes each candidate's box to corners, for lay_out.h.
//
// Built ahead: SPEC_ROTATED=0,1 SPEC_WIDE=0,1
#include "prelude.h"

// `extra` holds the groups or the anchors: no operation has both.
#define BUFFERS(READ, WRITE) READ(0, boxes) READ(1, extra) READ(2, list) WRITE(3, work)
#include "nms/work.h"

#include "nms/wide_candidate.h"

// A rotated box meets others only within the first two bounds: there nothing overflows, and
// flushing is lost in the rounding.
#ifdef IN_F64
#define SHORTEST_SIDE POWER_OF_TWO(-400)
#define LARGEST_ROTATED POWER_OF_TWO(500)
#define LARGEST_CORNER POWER_OF_TWO(510)
#else
#include "nms/candidate.h"
#define SHORTEST_SIDE POWER_OF_TWO(-48)
#define LARGEST_ROTATED POWER_OF_TWO(60)
#define LARGEST_CORNER as_float(INFINITY_BITS - 1u)
#endif

#define FOUR_NUMBERS(buffer, input, at)                                      \
    REAL4(INPUT_REAL(buffer, input, at),                                     \
          INPUT_REAL(buffer, input, (at) + params.input.number_stride),      \
          INPUT_REAL(buffer, input, (at) + 2u * params.input.number_stride), \
          INPUT_REAL(buffer, input, (at) + 3u * params.input.number_stride))

FUNCTION bool all_finite(real4 box)
{
    return is_finite(box.x) && is_finite(box.y) && is_finite(box.z) && is_finite(box.w);
}

FUNCTION bool is_at_most(real number, real most)
{
    return !is_below(magnitude_of(most), magnitude_of(number));
}

FUNCTION bool all_at_most(real4 box, real most)
{
    return is_at_most(box.x, most) && is_at_most(box.y, most) && is_at_most(box.z, most) &&
           is_at_most(box.w, most);
}

// Into `shown` or `turns`.
FUNCTION void write_four(ENV, uint image, uint array, uint place, real4 numbers)
{
    uint first = (image * params.image_pitch + array) / 4u;
    Bits x = with_one_nan(as_bits(numbers.x));
    Bits y = with_one_nan(as_bits(numbers.y));
    Bits z = with_one_nan(as_bits(numbers.z));
    Bits w = with_one_nan(as_bits(numbers.w));
#ifdef IN_F64
    SET_QUAD(QUAD(work, first + 2u * place), UINT4(x.x, x.y, y.x, y.y));
    SET_QUAD(QUAD(work, first + 2u * place + 1u), UINT4(z.x, z.y, w.x, w.y));
#else
    SET_QUAD(QUAD(work, first + place), UINT4(x, y, z, w));
#endif
}

#ifdef IN_F64
// Bounds in f32 meet wherever their boxes do, however the device rounds to that.
FUNCTION float bound_beyond(double end, float direction)
{
    double near = fmin(fmax(end, -POWER_OF_TWO(60)), POWER_OF_TWO(60));
    EXACT double bound = near + direction * (fabs(near) * 1e-6f + 1e-15f);
    return to_float(bound);
}
#endif

FUNCTION void write_corners(ENV, uint image, uint place, real4 box, bool can_meet)
{
#ifdef IN_F64
    float4 corners = FLOAT4(bound_beyond(box.x, -1.0f), bound_beyond(box.y, -1.0f),
                            bound_beyond(box.z, 1.0f), bound_beyond(box.w, 1.0f));
#else
    float4 corners = box;
#endif
    SET_QUAD(WORK_QUAD(image, corners, place),
             can_meet ? as_uint4(corners) : UINT4(0u, 0u, 0u, 0u));
}

FUNCTION real4 flushed4(real4 box)
{
    return REAL4(flushed(box.x), flushed(box.y), flushed(box.z), flushed(box.w));
}

// These work on one axis of a box.

FUNCTION real2 to_ends(uint format, real first, real second)
{
    real half_size = times(second, 0.5f);
    real low = minus(first, half_size);
    real high = plus(first, format == BOX_CENTER ? half_size : second);
    return REAL2(format == BOX_CENTER ? low : first, format == BOX_CORNERS ? second : high);
}

FUNCTION real2 from_anchor(ENV, real first, real second, real shift, real growth)
{
    real size = params.box_format == BOX_CORNERS ? minus(second, first) : second;
    real middle = params.box_format == BOX_CENTER ? first : plus(first, times(size, 0.5f));
    real centre = plus(middle, times(times(shift, SETTING(center_variance)), size));
    return to_ends(BOX_CENTER, centre,
                   times(size, exponential(times(growth, SETTING(size_variance)))));
}

FUNCTION bool is_less(real a, real b)
{
    return !is_nan(as_bits(a)) && !is_nan(as_bits(b)) &&
           is_below(ordered(as_bits(a)), ordered(as_bits(b)));
}

FUNCTION real clip_end(real end, real limit)
{
    real zero = 0.0f;
    if (is_less(limit, zero))
        return end;
    return is_less(end, zero) ? zero : is_less(limit, end) ? limit : end;
}

FUNCTION real2 order_and_clip(real2 ends, real limit)
{
    bool swaps = is_less(ends.y, ends.x);
    return REAL2(clip_end(swaps ? ends.y : ends.x, limit),
                 clip_end(swaps ? ends.x : ends.y, limit));
}

FUNCTION void write_upright(ENV, uint image, uint place, uint box, real4 given)
{
    if (params.box_format != BOX_CORNERS || params.anchors.bytes != 0u)
        given = flushed4(given);
    real2 x = to_ends(params.box_format, given.x, given.z);
    real2 y = to_ends(params.box_format, given.y, given.w);
    // Inputs are checked before the arithmetic, which a Vulkan driver may do as if all were finite.
    bool finite = all_finite(given);
    if (params.anchors.bytes != 0u) {
        uint at = offset_in(params.anchors, image, box, 0u);
        real4 anchor = flushed4(FOUR_NUMBERS(extra, anchors, at));
        x = from_anchor(env, anchor.x, anchor.z, given.x, given.z);
        y = from_anchor(env, anchor.y, anchor.w, given.y, given.w);
        finite = finite && all_finite(anchor);
    }
    real2 across = order_and_clip(x, SETTING(clip_x));
    real2 down = order_and_clip(y, SETTING(clip_y));
    real4 corners = REAL4(across.x, down.x, across.y, down.y);
    write_corners(env, image, place, flushed4(corners),
                  finite && all_at_most(corners, LARGEST_CORNER));
    if (params.shows_boxes != 0u)
        write_four(env, image, params.at.shown, place, corners);
}

// Its corners are those of an upright box round it, with room for every rounding.
FUNCTION void write_rotated(ENV, uint image, uint place, real4 box, real angle)
{
    real zero = 0.0f;
    bool can_meet = all_at_most(box, LARGEST_ROTATED) && is_at_most(SHORTEST_SIDE, box.z) &&
                    is_at_most(SHORTEST_SIDE, box.w) && is_at_most(angle, LARGEST_ANGLE);
    real2 turn = cosine_and_sine(can_meet ? flushed(angle) : zero);
    EXACT real slack = 1e-5f * (fabs(box.x) + fabs(box.y) + fabs(box.z) + fabs(box.w));
    EXACT real across = 0.5f * (fabs(box.z * turn.x) + fabs(box.w * turn.y)) + slack;
    EXACT real down = 0.5f * (fabs(box.z * turn.y) + fabs(box.w * turn.x)) + slack;
    EXACT real4 around = REAL4(box.x - across, box.y - down, box.x + across, box.y + down);
    write_corners(env, image, place, around, can_meet);
    write_four(env, image, params.at.shown, place, box);
    write_four(env, image, params.at.turns, place, REAL4(turn.x, turn.y, angle, zero));
}

FUNCTION void write_box(ENV, uint image, uint place, uint box, uint at)
{
    real4 given = FOUR_NUMBERS(boxes, boxes, at);
    if (SPEC_ROTATED != 0u)
        write_rotated(env, image, place, given,
                      INPUT_REAL(boxes, boxes, at + 4u * params.boxes.number_stride));
    else
        write_upright(env, image, place, box, given);
}

#include "nms/lay_out.h"

#include "main.h"
