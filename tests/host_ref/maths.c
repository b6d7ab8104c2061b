// The tolerances that the manual states, against doubles.
#include "tests/support/support.h"

#include "host_ref/nms/boxes.h"

Test(maths, the_functions_are_within_their_tolerances)
{
    Random random = {1};
    double exp_error = 0, sigmoid_error = 0, direction_error = 0;
    for (int i = 0; i < 1000000; i++) {
        float x = (float)((2 * random_unit(&random) - 1) * (i % 2 ? 86 : 4));
        exp_error = fmax(exp_error, fabs(exponential(x) / exp((double)x) - 1));
        sigmoid_error = fmax(sigmoid_error, fabs(sigmoid(x) * (1 + exp((double)-x)) - 1));
        x *= i % 2 ? LARGEST_ANGLE / 86 : 1;
        direction_error = fmax(direction_error, hypot(direction_of(x).x - cos((double)x),
                                                      direction_of(x).y - sin((double)x)));
    }
    cr_expect_lt(exp_error, 2e-7);
    cr_expect_lt(sigmoid_error, 3e-7);
    cr_expect_lt(direction_error, 2e-7);
    cr_expect(exponential(-87) == 0 && isinf(exponential(89)) && isnan(exponential(NAN)));
    cr_expect(sigmoid(-INFINITY) == 0 && sigmoid(0) == 0.5f && sigmoid(INFINITY) == 1);
}

static float iou_of(Box a, Box b)
{
    const tamis_multiclass_nms_desc desc = {.box_format = TAMIS_BOX_ROTATED};
    a = decode_box(&desc, a.numbers, NULL);
    b = decode_box(&desc, b.numbers, NULL);
    float iou;
    return find_iou(&(tamis_multiclass_nms_desc){0}, &a, &b, &iou) ? iou : 0;
}

Test(maths, rotated_boxes_whose_iou_is_known)
{
    const float eighth = 0.785398163f;
    for (int step = -40; step < 40; step++) {
        float angle = (float)step * 0.37f;
        const Box square = {{500, 300, 20, 20, angle}}, bar = {{500, 300, 40, 10, angle}};
        // A square and itself an eighth of a turn on share an octagon: the IoU is 1 / sqrt 2.
        cr_expect_float_eq(iou_of(square, (Box){{500, 300, 20, 20, angle + eighth}}), sqrt(0.5),
                           1e-5);
        cr_expect_float_eq(iou_of(bar, bar), 1, 1e-5);
        cr_expect_float_eq(iou_of(bar, (Box){{500, 300, 40, -10, angle + 2 * eighth}}), 1.0 / 7,
                           1e-5);
        cr_expect_float_eq(iou_of(square, (Box){{501, 302, 2, 4, 1}}), 0.02, 1e-5);
        // Side by side, with a gap of a tenth.
        cr_expect_eq(iou_of(bar, (Box){{500 - 10.1f * sinf(angle), 300 + 10.1f * cosf(angle), 40,
                                        10, angle}}),
                     0);
    }
}
