// prepare.cl for any head: up to three levels at once, distances and their bins, angles of their
// own, a least size and the bounds for ProbIoU. Only the candidates' numbers are read.
//
// Built ahead: SPEC_WIDE=1
#include "prelude.h"

#include "nms/sides.h"

#define EACH_SIDE(DO) DO(x) DO(y) DO(z) DO(w)

// The mean bin under each side's softmax. It is a NaN for a side whose greatest number is not
// finite.
FUNCTION real4 find_distances(ENV, Cell cell)
{
    real4 top = read_sides(env, cell, 0u);
    for (uint bin = 1u; bin < params.side_bins; bin++) {
        real4 four = read_sides(env, cell, bin);
        top = REAL4(greater_of(top.x, four.x), greater_of(top.y, four.y), greater_of(top.z, four.z),
                    greater_of(top.w, four.w));
    }
    real4 zeros = REAL4(0.0f, 0.0f, 0.0f, 0.0f);
    EXACT real4 total = zeros, total_over = zeros, moment = zeros, moment_over = zeros;
    for (uint bin = 0u; bin < params.side_bins; bin++) {
        real4 four = read_sides(env, cell, bin);
        real4 weights = REAL4(weight_of(four.x, top.x), weight_of(four.y, top.y),
                              weight_of(four.z, top.z), weight_of(four.w, top.w));
        weights =
            REAL4(counted(weights.x), counted(weights.y), counted(weights.z), counted(weights.w));
        ADD_CAREFULLY(real4, total, total_over, weights)
        ADD_CAREFULLY(real4, moment, moment_over, weights * to_float(bin))
    }
    real not_a_number = as_real(NAN_BITS);
#define END_SIDE(side)                                          \
    real mean_##side = exact_quotient(moment.side, total.side); \
    mean_##side = is_finite(top.side) ? mean_##side : not_a_number;
    EACH_SIDE(END_SIDE)
    return REAL4(mean_x, mean_y, mean_z, mean_w);
}

#include "nms/raw_boxes.h"

#include "main.h"
