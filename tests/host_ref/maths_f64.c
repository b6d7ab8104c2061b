// The tolerances that the manual states for f64, against the C library.
#include "tests/support/support.h"

#define IN_F64
#include "host_ref/nms/boxes.h"

Test(maths, the_functions_in_f64_are_within_their_tolerances)
{
    Random random = {1};
    double exp_error = 0, sigmoid_error = 0, direction_error = 0;
    for (int i = 0; i < 300000; i++) {
        double x = (2 * random_unit(&random) - 1) * (i % 2 ? 707 : 4);
        exp_error = fmax(exp_error, fabs(exponential(x) / exp(x) - 1));
        sigmoid_error = fmax(sigmoid_error, fabs(sigmoid(x) * (1 + exp(-x)) - 1));
        x *= i % 2 ? LARGEST_ANGLE / 707.0 : 1;
        direction_error =
            fmax(direction_error, hypot(direction_of(x).x - cos(x), direction_of(x).y - sin(x)));
    }
    cr_expect_lt(exp_error, 1e-15);
    cr_expect_lt(sigmoid_error, 1e-15);
    cr_expect_lt(direction_error, 1e-15);
    cr_expect(exponential(-708) == 0 && isinf(exponential(710)) && isnan(exponential(NAN)));
}

Test(maths, a_rotated_iou_in_f64_keeps_its_precision_far_from_the_origin)
{
    const tamis_multiclass_nms_desc desc = {.box_format = TAMIS_BOX_ROTATED};
    for (int step = -40; step < 40; step++) {
        double angle = step * 0.37, iou = 0;
        // A square and itself an eighth of a turn on share an octagon: the IoU is 1 / sqrt 2.
        Box square = decode_box(&desc, (double[]){6e9, 3e9, 0.2, 0.2, angle}, NULL);
        Box turned = decode_box(&desc, (double[]){6e9, 3e9, 0.2, 0.2, angle + atan(1)}, NULL);
        cr_expect(find_iou(&(tamis_multiclass_nms_desc){0}, &square, &turned, &iou));
        cr_expect_float_eq(iou, sqrt(0.5), 1e-13);
    }
}
