// From a logit to its key, and on to a weight that is an integer, so that sums do not depend on
// their order. host_ref/weights.h has the same steps.
#include "common/arithmetic.h"
#include "common/floats.h"
#include "common/halves.h"
#include "common/wide.h"

// The lower key is the better. NaN and -inf have none.
#define NO_KEY 0xffffffffu
#define LAST_KEY 0xff7fffffu
#define INFINITE_KEY 0x007fffffu

#define OCTAVE_BITS 20u
#define DEEPEST 132120576.0f // 126 octaves, where an f32 weight becomes 0
#define DEPTH_OF_A_NAT 1512775.4f

// 2^-f is 1 + f * (HALVING_1 + f * (HALVING_2 + ...)), within 3e-7. It falls at each step of 2^-20.
#define HALVING_1 (-0.693143427f)
#define HALVING_2 0.240177229f
#define HALVING_3 (-0.0552879199f)
#define HALVING_4 0.00919379387f
#define HALVING_5 (-0.000939659309f)

// Its own inverse.
FUNCTION uint flip_positive(uint bits)
{
    return bits ^ (~spread_sign(bits) >> 1);
}

FUNCTION uint key_of_logit(uint bits)
{
    uint key = flip_positive(bits & (bits == 0x80000000u ? 0u : ~0u));
    return key | (key - INFINITE_KEY > LAST_KEY - INFINITE_KEY ? NO_KEY : 0u);
}

// (best - logit) * scale, up to `most`. The scale is below 2^91, so no denormal can show.
FUNCTION uint scaled_gap(uint key, uint best, float scale, float most)
{
    EXACT float gap = (as_float(flip_positive(best)) - as_float(flip_positive(key))) * scale;
    uint whole = to_uint(as_float(min(as_uint(gap) & 0x7fffffffu, as_uint(most))));
    return key == best ? 0u : whole;
}

// How far a token's weight is below the best one's, in 2^-20 of an octave.
FUNCTION uint depth_of(uint key, uint best, float scale)
{
    return scaled_gap(key, best, scale, DEEPEST);
}

FUNCTION float weight_within_octave(uint depth)
{
    EXACT float f = to_float(depth & low_bits(OCTAVE_BITS)) * POWER_OF_TWO(-20);
    return horner(
        horner(horner(horner(horner(HALVING_5, f, HALVING_4), f, HALVING_3), f, HALVING_2), f,
               HALVING_1),
        f, 1.0f);
}

// The bits of an f32.
FUNCTION uint float_weight(uint depth)
{
    uint bits = as_uint(weight_within_octave(depth)) - (depth >> OCTAVE_BITS << 23);
    return depth < to_uint(DEEPEST) ? bits : 0u;
}

// As (low, high), rounded to nearest.
FUNCTION uint2 integer_weight(uint depth, uint lost_bits)
{
    EXACT float scaled = weight_within_octave(depth) * POWER_OF_TWO(24);
    uint bits = to_uint(scaled);
    uint shift = (depth >> OCTAVE_BITS) + lost_bits;
    uint up = 15u - min(shift, 15u), down = clamp(shift, 15u, 46u) - 15u;
    return UINT2((((bits << 1 >> down) + 1u) >> 1) << up, bits >> 1 >> (31u - up));
}

// The share that a token has of an integer weight, which is cut to 24 bits.
FUNCTION float share_of(uint depth, uint2 total, uint lost_bits)
{
    uint zeros = total.y != 0u ? clz(total.y) : 32u + clz(total.x | 1u);
    uint top =
        zeros < 32u ? total.y << zeros | total.x >> 1 >> (31u - zeros) : total.x << (zeros - 32u);
    return exact_quotient(as_float(float_weight(depth)),
                          as_float(((150u + lost_bits - zeros) << 23) + (top >> 8)));
}

// Atomics have 32 bits, so whoever overflows the low word carries.
#define ADD_WEIGHT(low, high, weight) \
    atomic_add_to(high, (weight).y + to_uint(atomic_add_to(low, (weight).x) > ~(weight).x))
