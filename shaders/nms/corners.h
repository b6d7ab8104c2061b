// From the numbers of a box to its place in `work`.
#include "nms/clip.h"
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
#define LARGEST_CORNER LARGEST_FINITE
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

FUNCTION real2 centre_and_size(uint format, real first, real second)
{
    real size = format == BOX_CORNERS ? minus(second, first) : second;
    real middle = plus(first, times(size, 0.5f));
    return REAL2(format == BOX_CORNERS || format == BOX_XYWH ? middle : first, size);
}

// `anchor` is its centre and its size.
FUNCTION real2 from_offsets(ENV, real2 anchor, real shift, real growth)
{
    real centre = plus(anchor.x, times(times(shift, SETTING(center_variance)), anchor.y));
    return to_ends(BOX_CENTER, centre,
                   times(anchor.y, exponential(times(growth, SETTING(size_variance)))));
}

FUNCTION real2 order_and_clip(real2 ends, real limit)
{
    bool swaps = is_less(ends.y, ends.x);
    return REAL2(clip_end(swaps ? ends.y : ends.x, limit),
                 clip_end(swaps ? ends.x : ends.y, limit));
}

STRUCT(Anchor)
{
    real2 across; // its centre and its size
    real2 down;
    bool is_given;
    bool is_finite;
};

FUNCTION Anchor read_anchor(ENV, uint image, uint box)
{
    real4 given = REAL4(0.0f, 0.0f, 0.0f, 0.0f);
    Anchor anchor;
    anchor.is_given = params.anchors.bytes != 0u;
    if (anchor.is_given)
        given = flushed4(FOUR_NUMBERS(extra, anchors, offset_in(params.anchors, image, box, 0u)));
    anchor.across = centre_and_size(params.box_format, given.x, given.z);
    anchor.down = centre_and_size(params.box_format, given.y, given.w);
    anchor.is_finite = all_finite(given);
    return anchor;
}

// As x1, y1, x2 and y2, in either order.
FUNCTION real4 find_ends(ENV, real4 given, Anchor anchor)
{
    if (params.box_format != BOX_CORNERS || anchor.is_given)
        given = flushed4(given);
    real2 x = to_ends(params.box_format, given.x, given.z);
    real2 y = to_ends(params.box_format, given.y, given.w);
    if (anchor.is_given) {
        x = from_offsets(env, anchor.across, given.x, given.z);
        y = from_offsets(env, anchor.down, given.y, given.w);
    }
    return REAL4(x.x, y.x, x.y, y.y);
}

// Returns its corners. Whether it `is_usable` is known from its inputs, before the arithmetic,
// which a Vulkan driver may do as if all were finite.
FUNCTION real4 write_upright(ENV, uint image, uint place, real4 ends, bool is_usable)
{
    real2 across = order_and_clip(ends.xz, SETTING(clip_x));
    real2 down = order_and_clip(ends.yw, SETTING(clip_y));
    real4 corners = REAL4(across.x, down.x, across.y, down.y);
    write_corners(env, image, place, flushed4(corners),
                  is_usable && all_at_most(corners, LARGEST_CORNER));
    if (params.shows_boxes != 0u)
        write_four(env, image, params.at.shown, place, corners);
    return flushed4(corners);
}

// Its corners are those of an upright box round it, with room for every rounding.
FUNCTION void write_rotated(ENV, uint image, uint place, real4 box, real angle, bool is_usable,
                            real widening)
{
    real zero = 0.0f;
    bool can_meet = is_usable && all_at_most(box, LARGEST_ROTATED) &&
                    is_at_most(SHORTEST_SIDE, box.z) && is_at_most(SHORTEST_SIDE, box.w) &&
                    is_at_most(angle, LARGEST_ANGLE);
    real2 turn = cosine_and_sine(can_meet ? flushed(angle) : zero);
    EXACT real slack = 1e-5f * (fabs(box.x) + fabs(box.y) + fabs(box.z) + fabs(box.w));
    EXACT real across = 0.5f * widening * (fabs(box.z * turn.x) + fabs(box.w * turn.y)) + slack;
    EXACT real down = 0.5f * widening * (fabs(box.z * turn.y) + fabs(box.w * turn.x)) + slack;
    EXACT real4 around = REAL4(box.x - across, box.y - down, box.x + across, box.y + down);
    write_corners(env, image, place, around, can_meet);
    write_four(env, image, params.at.shown, place, box);
    write_four(env, image, params.at.turns, place, REAL4(turn.x, turn.y, angle, zero));
}
