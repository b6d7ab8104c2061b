// The weights of a softmax over a long row, by the fixed steps that the manual specifies.
#ifndef TMS_HOST_REF_WEIGHTS_H
#define TMS_HOST_REF_WEIGHTS_H

#include "host_ref/maths.h"

#include <stdbool.h>

typedef struct {
    float best;
    float scale;       // from a difference of logits to 2^-20 of an octave
    int fraction_bits; // of an integer weight
} Weighing;

static inline bool takes_part(float logit)
{
    return logit > -INFINITY;
}

static inline Weighing weighing_of(float best, float temperature, int64_t row_size)
{
    int fraction_bits = 39;
    while (row_size >> (63 - fraction_bits) > 0)
        fraction_bits--;
    return (Weighing){best, quotient(log2_e * 0x1p20f, fmaxf(temperature, 0x1p-70f)),
                      fraction_bits};
}

static inline float weight_of(const Weighing *weighing, float logit)
{
    static const float terms[] = {-0.000939659309f, 0.00919379387f, -0.0552879199f,
                                  0.240177229f,     -0.693143427f,  1};
    float depth =
        logit == weighing->best ? 0 : floorf((weighing->best - logit) * weighing->scale) * 0x1p-20f;
    if (!(depth < 126) || !takes_part(logit))
        return 0;
    float sum = 0;
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++)
        sum = sum * (depth - floorf(depth)) + terms[i];
    return ldexpf(sum, -(int)depth);
}

static inline uint64_t integer_weight_of(const Weighing *weighing, float logit)
{
    return (uint64_t)(ldexp(weight_of(weighing, logit), weighing->fraction_bits) + 0.5);
}

// The total is cut to 24 bits.
static inline float share_of(const Weighing *weighing, float logit, uint64_t total)
{
    int exponent = -weighing->fraction_bits;
    for (; total >> 24 > 0; total /= 2)
        exponent++;
    float weight = weight_of(weighing, logit);
    return weight > 0 ? quotient(weight, ldexpf((float)total, exponent)) : 0;
}

#endif
