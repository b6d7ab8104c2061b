#include "host_ref/boxes.h"

#include "host_ref/maths.h"

static bool all_finite(const float *numbers)
{
    return isfinite(numbers[0]) && isfinite(numbers[1]) && isfinite(numbers[2]) &&
           isfinite(numbers[3]);
}

static float value_or(tamis_optional_float given, float otherwise)
{
    return given.is_set ? given.value : otherwise;
}

static float clipped(float end, tamis_optional_float limit)
{
    return !limit.is_set ? end : end < 0 ? 0 : end > limit.value ? limit.value : end;
}

// Turns the offsets on one axis into a centre and a size.
static void apply_anchor(const tamis_multiclass_nms_desc *desc, float first, float second,
                         float *shift, float *growth)
{
    float size = desc->box_format == TAMIS_BOX_CORNERS ? minus(second, first) : second;
    float centre = desc->box_format == TAMIS_BOX_CENTER ? first : plus(first, times(size, 0.5f));
    *shift = plus(centre, times(times(*shift, value_or(desc->center_variance, 1)), size));
    *growth = times(size, exponential(times(*growth, value_or(desc->size_variance, 1))));
}

static float with_one_nan(float number)
{
    return isnan(number) ? copysignf(NAN, 1) : number;
}

static Box rotated_box(const float *given)
{
    Box box = {.is_rotated = true, .can_meet = fabsf(given[4]) <= LARGEST_ANGLE};
    for (int i = 0; i < 4; i++)
        box.can_meet &= fabsf(given[i]) <= 0x1p60f && (i < 2 || fabsf(given[i]) >= 0x1p-48f);
    for (int i = 0; i < 5; i++)
        box.numbers[i] = with_one_nan(given[i]);
    return box;
}

Box tms_reference_box(const tamis_multiclass_nms_desc *desc, const float *given,
                      const float *anchor)
{
    if (desc->box_format == TAMIS_BOX_ROTATED)
        return rotated_box(given);
    Box box = {{0}};
    for (int axis = 0; axis < 2; axis++) {
        float a = given[axis], b = given[axis + 2];
        if (anchor || desc->box_format != TAMIS_BOX_CORNERS) {
            a = flushed(a);
            b = flushed(b);
        }
        if (anchor)
            apply_anchor(desc, flushed(anchor[axis]), flushed(anchor[axis + 2]), &a, &b);
        if (anchor || desc->box_format == TAMIS_BOX_CENTER) {
            float half = times(b, 0.5f);
            b = plus(a, half);
            a = minus(a, half);
        } else if (desc->box_format == TAMIS_BOX_XYWH) {
            b = plus(a, b);
        }
        tamis_optional_float limit = axis == 0 ? desc->clip_width : desc->clip_height;
        box.numbers[axis] = with_one_nan(clipped(a > b ? b : a, limit));
        box.numbers[axis + 2] = with_one_nan(clipped(a > b ? a : b, limit));
    }
    box.can_meet = all_finite(given) && (!anchor || all_finite(anchor)) && all_finite(box.numbers);
    return box;
}

static float lesser(float a, float b)
{
    return a < b ? a : b;
}

static float greater(float a, float b)
{
    return a > b ? a : b;
}

static bool upright_iou(const float *first, const float *second, float *iou)
{
    const float a[] = {flushed(first[0]), flushed(first[1]), flushed(first[2]), flushed(first[3])};
    const float b[] = {flushed(second[0]), flushed(second[1]), flushed(second[2]),
                       flushed(second[3])};
    float width = lesser(a[2], b[2]) - greater(a[0], b[0]);
    float height = lesser(a[3], b[3]) - greater(a[1], b[1]);
    float intersection = width * height;
    float both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]);
    *iou = intersection / (both - intersection);
    return width > FLT_MIN && height > FLT_MIN && intersection > FLT_MIN;
}

static float clamped(float value, float limit)
{
    return lesser(greater(value, -limit), limit);
}

// The integral of y over x along an edge, with both clamped to the limits.
static float area_under(Vector from, Vector to, Vector limit)
{
    float left = clamped(from.x, limit.x), right = clamped(to.x, limit.x);
    float width = minus(right, left), run = minus(to.x, from.x), rise = minus(to.y, from.y);
    if (width == 0)
        return 0;
    float enters = plus(times(quotient(minus(left, from.x), run), rise), from.y);
    float leaves = plus(times(quotient(minus(right, from.x), run), rise), from.y);
    float first = clamped(enters, limit.y), last = clamped(leaves, limit.y);
    if (minus(last, first) == 0)
        return times(width, first);
    // The stretches outside the limit are flat, and the one between them slopes.
    float flat = plus(times(minus(first, enters), first), times(minus(leaves, last), last));
    float sloping = times(minus(last, first), times(plus(first, last), 0.5f));
    return times(width, quotient(plus(flat, sloping), minus(leaves, enters)));
}

static Vector in_frame(Vector vector, Vector axis)
{
    return (Vector){plus(times(vector.x, axis.x), times(vector.y, axis.y)),
                    minus(times(vector.y, axis.x), times(vector.x, axis.y))};
}

// In the frame of a, that box is upright. The area of b's outline once it is clamped to a is the
// area that they share.
static bool rotated_iou(const float *a, const float *b, float *iou)
{
    const float along[] = {1, -1, -1, 1}, across[] = {1, 1, -1, -1};
    Vector axis = direction_of(flushed(a[4])), turn = in_frame(direction_of(flushed(b[4])), axis);
    const Vector apart = {minus(flushed(b[0]), flushed(a[0])), minus(flushed(b[1]), flushed(a[1]))};
    Vector centre = in_frame(apart, axis), corners[4];
    for (int i = 0; i < 4; i++) {
        float u = along[i] * b[2] * 0.5f, v = across[i] * b[3] * 0.5f;
        corners[i] = (Vector){minus(plus(centre.x, times(turn.x, u)), times(turn.y, v)),
                              plus(plus(centre.y, times(turn.y, u)), times(turn.x, v))};
    }
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum = plus(sum, area_under(corners[i], corners[(i + 1) % 4],
                                   (Vector){fabsf(a[2]) * 0.5f, fabsf(a[3]) * 0.5f}));
    float a_area = fabsf(a[2] * a[3]), b_area = fabsf(b[2] * b[3]), both = a_area + b_area;
    float intersection = lesser(fabsf(sum), lesser(a_area, b_area));
    *iou = intersection / (both - intersection);
    return intersection > both * 0x1p-19f;
}

bool tms_reference_iou(const Box *kept, const Box *later, float *iou)
{
    return kept->can_meet && later->can_meet &&
           (kept->is_rotated ? rotated_iou : upright_iou)(kept->numbers, later->numbers, iou);
}
