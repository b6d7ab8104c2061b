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
    float size = desc->box_format == TAMIS_BOX_CORNERS ? second - first : second;
    float centre = desc->box_format == TAMIS_BOX_CENTER ? first : first + size * 0.5f;
    *shift = centre + *shift * value_or(desc->center_variance, 1) * size;
    *growth = size * exponential(*growth * value_or(desc->size_variance, 1));
}

Box tms_reference_box(const tamis_multiclass_nms_desc *desc, const float *given,
                      const float *anchor)
{
    if (desc->box_format == TAMIS_BOX_ROTATED)
        return (Box){{given[0], given[1], given[2], given[3], given[4]},
                     true,
                     all_finite(given) && fabsf(given[4]) <= LARGEST_ANGLE};
    Box box = {{0}};
    for (int axis = 0; axis < 2; axis++) {
        float a = given[axis], b = given[axis + 2];
        if (anchor)
            apply_anchor(desc, anchor[axis], anchor[axis + 2], &a, &b);
        if (anchor || desc->box_format == TAMIS_BOX_CENTER) {
            float half = b * 0.5f;
            b = a + half;
            a = a - half;
        } else if (desc->box_format == TAMIS_BOX_XYWH) {
            b = a + b;
        }
        tamis_optional_float limit = axis == 0 ? desc->clip_width : desc->clip_height;
        box.numbers[axis] = clipped(a > b ? b : a, limit);
        box.numbers[axis + 2] = clipped(a > b ? a : b, limit);
    }
    box.is_finite = all_finite(given) && (!anchor || all_finite(anchor)) && all_finite(box.numbers);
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

static bool upright_iou(const float *a, const float *b, float *iou)
{
    float width = lesser(a[2], b[2]) - greater(a[0], b[0]);
    float height = lesser(a[3], b[3]) - greater(a[1], b[1]);
    float intersection = width * height;
    float both = (a[2] - a[0]) * (a[3] - a[1]) + (b[2] - b[0]) * (b[3] - b[1]);
    *iou = intersection / (both - intersection);
    return width > 0 && intersection > 0;
}

static float clamped(float value, float limit)
{
    return lesser(greater(value, -limit), limit);
}

// The integral of y over x along an edge, with both clamped to the limits.
static float area_under(Vector from, Vector to, Vector limit)
{
    float left = clamped(from.x, limit.x), right = clamped(to.x, limit.x);
    if (left == right)
        return 0;
    float enters = quotient(left - from.x, to.x - from.x) * (to.y - from.y) + from.y;
    float leaves = quotient(right - from.x, to.x - from.x) * (to.y - from.y) + from.y;
    float first = clamped(enters, limit.y), last = clamped(leaves, limit.y);
    // The stretches outside the limit are flat, and the one between them slopes.
    float weighted = ((first - enters) * first + (leaves - last) * last) +
                     (last - first) * ((first + last) * 0.5f);
    return (right - left) * (first == last ? first : quotient(weighted, leaves - enters));
}

static Vector in_frame(Vector vector, Vector axis)
{
    return (Vector){vector.x * axis.x + vector.y * axis.y, vector.y * axis.x - vector.x * axis.y};
}

// In the frame of a, that box is upright. The area of b's outline once it is clamped to a is the
// area that they share.
static bool rotated_iou(const float *a, const float *b, float *iou)
{
    static const float along[] = {1, -1, -1, 1}, across[] = {1, 1, -1, -1};
    Vector axis = direction_of(a[4]), turn = in_frame(direction_of(b[4]), axis);
    Vector centre = in_frame((Vector){b[0] - a[0], b[1] - a[1]}, axis), corners[4];
    for (int i = 0; i < 4; i++) {
        float u = along[i] * b[2] * 0.5f, v = across[i] * b[3] * 0.5f;
        corners[i] =
            (Vector){centre.x + turn.x * u - turn.y * v, centre.y + turn.y * u + turn.x * v};
    }
    float sum = 0;
    for (int i = 0; i < 4; i++)
        sum += area_under(corners[i], corners[(i + 1) % 4],
                          (Vector){fabsf(a[2]) * 0.5f, fabsf(a[3]) * 0.5f});
    float a_area = fabsf(a[2] * a[3]), b_area = fabsf(b[2] * b[3]), both = a_area + b_area;
    float intersection = lesser(fabsf(sum), lesser(a_area, b_area));
    *iou = intersection / (both - intersection);
    return isfinite(sum) && intersection > both * 0x1p-19f;
}

bool tms_reference_iou(const Box *kept, const Box *later, float *iou)
{
    return kept->is_finite && later->is_finite &&
           (kept->is_rotated ? rotated_iou : upright_iou)(kept->numbers, later->numbers, iou);
}
