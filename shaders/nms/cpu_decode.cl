// decode.cl on a CPU, for f32. It takes the same steps, on two bins of all four sides at once.
//
// Built ahead up to AVX2.
#include "prelude.h"

#include "nms/sides.h"

#define HORNER(sum, x, coefficient) ((sum) * (x) + (coefficient))

// counted(weight_of(logits, top))
FUNCTION float8 weights_of(float8 logits, float8 top)
{
    float8 gap = logits - top, part = gap - logits;
    float8 lost = (logits - (gap - part)) - (top + part);
    int8 has_weight = gap >= LOWEST_POWER;
    gap = as_float8(as_int8(gap) & has_weight);

    SPLIT_EXPONENTIAL(int8, float8, convert_int8, convert_float8, HORNER, gap);
    float8 weights = as_float8(as_uint8(sum) + (as_uint8(twos) << 23)) * (1.0f + lost);
    return as_float8(as_int8(weights) & has_weight & (weights >= LEAST_COUNTED));
}

// Each loop does one thing, so that no step waits for the one before it.
FUNCTION float4 find_distances(ENV, Cell cell)
{
    const uint bins = params.side_bins;
    float4 numbers[MOST_SIDE_BINS + 1];
    float4 top = -INFINITY;
    int4 has_nan = 0;
    for (uint bin = 0; bin < bins; bin++) {
        const float4 four = numbers[bin] = read_sides(env, cell, bin);
        top = four > top ? four : top;
        has_nan |= four != four;
    }
    numbers[bins] = top;
    for (uint bin = 0; bin < bins; bin += 2) {
        float8 weights = weights_of((float8)(numbers[bin], numbers[bin + 1]), (float8)(top, top));
        numbers[bin] = weights.lo;
        numbers[bin + 1] = weights.hi;
    }
    float4 total = 0.0f, total_over = 0.0f, moment = 0.0f, moment_over = 0.0f;
    for (uint bin = 0; bin < bins; bin++) {
        ADD_CAREFULLY(float4, total, total_over, numbers[bin])
        ADD_CAREFULLY(float4, moment, moment_over, numbers[bin] * to_float(bin))
    }
    const float4 means =
        FLOAT4(exact_quotient(moment.x, total.x), exact_quotient(moment.y, total.y),
               exact_quotient(moment.z, total.z), exact_quotient(moment.w, total.w));
    return ~has_nan & (fabs(top) < INFINITY) ? means : as_float(NAN_BITS);
}

#include "nms/raw_boxes.h"

#include "main.h"
