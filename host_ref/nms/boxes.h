// Boxes and their IoU, in the precision of maths.h. Each operation must round on its own, so the
// build turns off fused multiply-add.
#ifndef TMS_HOST_REF_NMS_BOXES_H
#define TMS_HOST_REF_NMS_BOXES_H

#include "host_ref/maths.h"

#include <stdbool.h>
#include <tamis/tamis.h>

// A box meets no other if it is past these bounds.
#ifdef IN_F64
#define LARGEST_CORNER 0x1p510
#define LARGEST_ROTATED 0x1p500
#define SHORTEST_SIDE 0x1p-400
#define ROUNDING_NOISE 0x1p-48
#define IN_PRECISION(desc, name, narrow) ((desc)->name##_f64)
#define IOU_QUOTIENT(a, b) quotient(a, b)
#else
#define LARGEST_CORNER FLT_MAX
#define LARGEST_ROTATED 0x1p60f
#define SHORTEST_SIDE 0x1p-48f
#define ROUNDING_NOISE 0x1p-19f
#define IN_PRECISION(desc, name, narrow) ((desc)->narrow)
#define IOU_QUOTIENT(a, b) ((a) / (b))
#endif
#define SETTING(desc, name) IN_PRECISION(desc, name, name)
// NOLINTBEGIN(bugprone-macro-parentheses): a field's name cannot be bracketed
#define SETTING_OR(desc, name, otherwise) \
    ((desc)->name.is_set ? IN_PRECISION(desc, name, name.value) : (otherwise))
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    real numbers[5]; // low corner and high corner; or if rotated: centre, size and angle
    bool is_rotated;
    bool can_meet; // any other box
} Box;

static bool all_at_most(const real *numbers, real most)
{
    for (int i = 0; i < 4; i++) {
        if (!(REAL(fabs)(numbers[i]) <= most))
            return false;
    }
    return true;
}

static bool all_finite(const real *numbers)
{
    return isfinite(numbers[0]) && isfinite(numbers[1]) && isfinite(numbers[2]) &&
           isfinite(numbers[3]);
}

// A negative limit is none.
static real clipped(real end, real limit)
{
    return limit < 0 ? end : end < 0 ? 0 : end > limit ? limit : end;
}

typedef struct {
    real centre[2], size[2];
    bool is_finite;
} Anchor;

static real with_one_nan(real number)
{
    return isnan(number) ? REAL(copysign)(NAN, 1) : number;
}

static Box rotated_box(const tamis_multiclass_nms_desc *desc, const real *given,
                       const Anchor *anchor)
{
    Box box = {.is_rotated = true, .can_meet = REAL(fabs)(given[4]) <= LARGEST_ANGLE};
    real *numbers = memcpy(box.numbers, given, sizeof box.numbers);
    if (anchor) {
        const Vector turn = direction_of(box.can_meet ? flushed(given[4]) : 0);
        real off[2];
        for (int axis = 0; axis < 2; axis++) {
            real before = flushed(given[axis]), after = flushed(given[axis + 2]);
            off[axis] = times(times(minus(after, before), HALF), anchor->size[axis]);
            numbers[axis + 2] = times(plus(before, after), anchor->size[axis]);
        }
        numbers[0] = plus(anchor->centre[0], minus(times(off[0], turn.x), times(off[1], turn.y)));
        numbers[1] = plus(anchor->centre[1], plus(times(off[0], turn.y), times(off[1], turn.x)));
        box.can_meet &= anchor->is_finite && all_finite(given);
    }
    bool is_gaussian = desc->overlap == TAMIS_OVERLAP_PROBIOU;
    box.can_meet &= all_at_most(numbers, is_gaussian ? (real)0x1p30 : LARGEST_ROTATED);
    for (int i = 2; i < 4; i++) {
        real side = REAL(fabs)(numbers[i]);
        box.can_meet &=
            is_gaussian ? side >= (real)0x1p-20 && side <= (real)0x1p24 : side >= SHORTEST_SIDE;
    }
    for (int i = 0; i < 5; i++)
        numbers[i] = with_one_nan(numbers[i]);
    return box;
}

// From a box's two numbers on one axis to its ends there, in either order.
static void find_ends(const tamis_multiclass_nms_desc *desc, const Anchor *anchor, int axis,
                      real *a, real *b)
{
    if (!anchor && desc->box_format == TAMIS_BOX_CORNERS)
        return;
    real first = flushed(*a), second = flushed(*b);
    if (anchor && desc->decode == TAMIS_DECODE_DISTANCES) {
        *a = minus(anchor->centre[axis], times(first, anchor->size[axis]));
        *b = plus(anchor->centre[axis], times(second, anchor->size[axis]));
        return;
    }
    if (anchor) {
        first = plus(anchor->centre[axis],
                     times(times(first, SETTING_OR(desc, center_variance, 1)), anchor->size[axis]));
        second = times(anchor->size[axis],
                       exponential(times(second, SETTING_OR(desc, size_variance, 1))));
    }
    bool is_centred = anchor || desc->box_format == TAMIS_BOX_CENTER;
    *a = is_centred ? minus(first, times(second, HALF)) : first;
    *b = plus(first, is_centred ? times(second, HALF) : second);
}

// `anchor` is NULL where there are none.
static Box decode_box(const tamis_multiclass_nms_desc *desc, const real *given,
                      const Anchor *anchor)
{
    if (desc->box_format == TAMIS_BOX_ROTATED)
        return rotated_box(desc, given, anchor);
    Box box = {{0}};
    for (int axis = 0; axis < 2; axis++) {
        real a = given[axis], b = given[axis + 2];
        find_ends(desc, anchor, axis, &a, &b);
        real limit =
            axis == 0 ? SETTING_OR(desc, clip_width, -1) : SETTING_OR(desc, clip_height, -1);
        box.numbers[axis] = with_one_nan(clipped(a > b ? b : a, limit));
        box.numbers[axis + 2] = with_one_nan(clipped(a > b ? a : b, limit));
    }
    box.can_meet = all_finite(given) && (!anchor || anchor->is_finite) &&
                   all_at_most(box.numbers, LARGEST_CORNER);
    return box;
}

static inline bool is_too_small(const tamis_multiclass_nms_desc *desc, const Box *box)
{
    for (int axis = 0; axis < 2; axis++) {
        real high = flushed(box->numbers[axis + 2]);
        real side = box->is_rotated ? REAL(fabs)(high) : minus(high, flushed(box->numbers[axis]));
        if (side < SETTING_OR(desc, min_size, 0))
            return true;
    }
    return false;
}

static real lesser(real a, real b)
{
    return a < b ? a : b;
}

static real greater(real a, real b)
{
    return a > b ? a : b;
}

static bool upright_iou(const real *first, const real *second, real *iou)
{
    const real a[] = {flushed(first[0]), flushed(first[1]), flushed(first[2]), flushed(first[3])};
    const real b[] = {flushed(second[0]), flushed(second[1]), flushed(second[2]),
                      flushed(second[3])};
    real width = lesser(a[2], b[2]) - greater(a[0], b[0]);
    real height = lesser(a[3], b[3]) - greater(a[1], b[1]);
    real intersection = width * height;
    real both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]);
    *iou = IOU_QUOTIENT(intersection, both - intersection);
    return width > SMALLEST_NORMAL && height > SMALLEST_NORMAL && intersection > SMALLEST_NORMAL;
}

static real clamped(real value, real limit)
{
    return lesser(greater(value, -limit), limit);
}

// The integral of y over x along an edge, with both clamped to the limits.
static real area_under(Vector from, Vector to, Vector limit)
{
    real left = clamped(from.x, limit.x), right = clamped(to.x, limit.x);
    real width = minus(right, left), run = minus(to.x, from.x), rise = minus(to.y, from.y);
    if (width == 0)
        return 0;
    real enters = plus(times(quotient(minus(left, from.x), run), rise), from.y);
    real leaves = plus(times(quotient(minus(right, from.x), run), rise), from.y);
    real first = clamped(enters, limit.y), last = clamped(leaves, limit.y);
    if (minus(last, first) == 0)
        return times(width, first);
    // The stretches outside the limit are flat, and the one between them slopes.
    real flat = plus(times(minus(first, enters), first), times(minus(leaves, last), last));
    real sloping = times(minus(last, first), times(plus(first, last), HALF));
    return times(width, quotient(plus(flat, sloping), minus(leaves, enters)));
}

static Vector in_frame(Vector vector, Vector axis)
{
    return (Vector){plus(times(vector.x, axis.x), times(vector.y, axis.y)),
                    minus(times(vector.y, axis.x), times(vector.x, axis.y))};
}

// In the frame of a, that box is upright. The area of b's outline once it is clamped to a is the
// area that they share.
static bool rotated_iou(const real *a, const real *b, real *iou)
{
    const real along[] = {1, -1, -1, 1}, across[] = {1, 1, -1, -1};
    Vector axis = direction_of(flushed(a[4])), turn = in_frame(direction_of(flushed(b[4])), axis);
    const Vector apart = {minus(flushed(b[0]), flushed(a[0])), minus(flushed(b[1]), flushed(a[1]))};
    Vector centre = in_frame(apart, axis), corners[4];
    for (int i = 0; i < 4; i++) {
        real u = along[i] * b[2] * HALF, v = across[i] * b[3] * HALF;
        corners[i] = (Vector){minus(plus(centre.x, times(turn.x, u)), times(turn.y, v)),
                              plus(plus(centre.y, times(turn.y, u)), times(turn.x, v))};
    }
    real sum = 0;
    for (int i = 0; i < 4; i++)
        sum = plus(sum, area_under(corners[i], corners[(i + 1) % 4],
                                   (Vector){REAL(fabs)(a[2]) * HALF, REAL(fabs)(a[3]) * HALF}));
    real a_area = REAL(fabs)(a[2] * a[3]), b_area = REAL(fabs)(b[2] * b[3]), both = a_area + b_area;
    real intersection = lesser(REAL(fabs)(sum), lesser(a_area, b_area));
    *iou = IOU_QUOTIENT(intersection, both - intersection);
    return intersection > both * ROUNDING_NOISE;
}

static real squared(real value)
{
    return times(value, value);
}

// With S the sum of the two covariances times 12, the Bhattacharyya coefficient is the root of
// 4 area_a area_b / det(S) * exp(-6 d' adj(S) d / det(S)). Each box has its own share of adj(S).
static bool probable_iou(const real *a, const real *b, real *iou)
{
    const Vector apart = {minus(flushed(b[0]), flushed(a[0])), minus(flushed(b[1]), flushed(a[1]))};
    const Vector a_axis = direction_of(flushed(a[4])), b_axis = direction_of(flushed(b[4]));
    const Vector in_a = in_frame(apart, a_axis), in_b = in_frame(apart, b_axis),
                 turn = in_frame(b_axis, a_axis);
    real spread = plus(plus(squared(times(in_a.x, a[3])), squared(times(in_a.y, a[2]))),
                       plus(squared(times(in_b.x, b[3])), squared(times(in_b.y, b[2]))));
    real aligned = (a[2] * a[2] + b[2] * b[2]) * (a[3] * a[3] + b[3] * b[3]);
    real crossed = (a[2] * a[2] + b[3] * b[3]) * (a[3] * a[3] + b[2] * b[2]);
    real determinant = plus(times(aligned, squared(turn.x)), times(crossed, squared(turn.y)));
    real areas = 4 * REAL(fabs)(a[2] * a[3]) * REAL(fabs)(b[2] * b[3]);
    real coefficient = root(
        times(quotient(areas, determinant), exponential(-quotient(times(spread, 6), determinant))));
    *iou = 1 - root(1 - lesser(coefficient, 1));
    return coefficient > (real)0x1p-19 && *iou != 0;
}

// False if the boxes do not meet.
static bool find_iou(const tamis_multiclass_nms_desc *desc, const Box *kept, const Box *later,
                     real *iou)
{
    if (!kept->can_meet || !later->can_meet)
        return false;
    if (desc->overlap == TAMIS_OVERLAP_PROBIOU)
        return probable_iou(kept->numbers, later->numbers, iou);
    return (kept->is_rotated ? rotated_iou : upright_iou)(kept->numbers, later->numbers, iou);
}

#endif
