// Functions of f32 that give the same bits on every device, because they use only integers, sums
// and products. host_ref/maths.h has the same steps.

#define INFINITY_BITS 0x7f800000u
#define NAN_BITS 0x7fc00000u

// For code that doubles.h can serve too.
#define real float
#define real2 float2
#define real4 float4
#define REAL2 FLOAT2
#define REAL4 FLOAT4
#define Bits uint
#define Rank int // as ordered() gives it
#define as_real as_float
#define as_bits as_uint
#define is_below(a, b) ((a) < (b))
#define high_word(bits) (bits)
#define magnitude_of(value) to_int(as_uint(value) & 0x7fffffffu)
#define POWER_OF_TWO(exponent) as_float(to_uint(127 + (exponent)) << 23)
#define LOWEST_RANK (-0x7fffffff)
#define LARGEST_FINITE as_float(INFINITY_BITS - 1u)
#define ROUGH_INVERSE_ROOT(value) as_float(0x5f3759dfu - (as_uint(value) >> 1))

FUNCTION bool is_nan(uint bits)
{
    return (bits & 0x7fffffffu) > INFINITY_BITS;
}

FUNCTION bool is_finite(float value)
{
    return (as_uint(value) & INFINITY_BITS) != INFINITY_BITS;
}

// Some devices flush denormals, before rounding or after it. So all flush each operand and result
// up to the smallest normal number, and keep its sign.
FUNCTION float flushed(float value)
{
    uint bits = as_uint(value);
    // Between constants, glslang selects. A branch here would stall SwiftShader, whose time to
    // compile doubles with each if-else in a row.
    return as_float(bits & ((bits & 0x7fffffffu) <= SMALLEST_NORMAL_BITS ? 0x80000000u : ~0u));
}

#include "common/steps.h"

// A number as an integer in the same order, with -0 at 0. Neighbouring floats are neighbours there.
FUNCTION int ordered(uint bits)
{
    int magnitude = to_int(bits & 0x7fffffffu);
    int negated = -magnitude;
    return bits >= 0x80000000u ? negated : magnitude;
}

FUNCTION uint from_ordered(int number)
{
    return number < 0 ? 0x80000000u | to_uint(-number) : to_uint(number);
}

// Rounded to nearest, of finite operands that are flushed. Where that would be flushed, it is +0.
FUNCTION float exact_quotient(float dividend, float divisor)
{
    uint a = as_uint(dividend) & 0x7fffffffu;
    uint b = as_uint(divisor) & 0x7fffffffu;
    uint top = (a & 0x007fffffu) | 0x00800000u;
    uint bottom = (b & 0x007fffffu) | 0x00800000u;
    int exponent = to_int(a >> 23) - to_int(b >> 23) + (top < bottom ? 126 : 127);
    if (a < 0x00800000u || b >= INFINITY_BITS || exponent <= 0)
        return 0.0f;
    top <<= to_uint(top < bottom);

    // 25 bits of the quotient. The device's own is close enough that the remainder fits a word.
    EXACT float estimate = to_float(top) / to_float(bottom) * 16777216.0f;
    uint quotient = to_uint(estimate) - 32u;
    uint rest = (top << 24) - quotient * bottom;
    uint shortfall = rest / bottom;
    quotient += shortfall;
    // No quotient of two floats lies exactly between two others, so there is no tie to break.
    uint bits = (to_uint(min(exponent, 255) - 1) << 23) + (quotient + 1u) / 2u;
    if (bits == SMALLEST_NORMAL_BITS)
        return 0.0f;
    return as_float(min(bits, INFINITY_BITS) |
                    ((as_uint(dividend) ^ as_uint(divisor)) & 0x80000000u));
}

#define LOWEST_POWER (-86.0f)

// Declares `twos` and `sum`, such that exp(x) is sum * 2^twos. It serves vectors too. ln 2 is in
// two parts, of which the first has an exact product.
#define SPLIT_EXPONENTIAL(Int, Float, to_int, to_float, horner, x)                                 \
    Int twos = to_int(horner(x, 1.44269504f, 128.5f)) - 128;                                       \
    Float rest = horner(to_float(twos), 2.12194440e-4f, horner(to_float(twos), -0.693359375f, x)); \
    Float sum = horner(horner(1.98412698e-4f, rest, 1.38888889e-3f), rest, 8.33333333e-3f);        \
    sum = horner(horner(sum, rest, 4.16666667e-2f), rest, 0.166666667f);                           \
    sum = horner(horner(horner(sum, rest, 0.5f), rest, 1.0f), rest, 1.0f)

// From LOWEST_POWER to 88.
FUNCTION float exponential_within(float x)
{
    SPLIT_EXPONENTIAL(int, float, to_int, to_float, horner, x);
    return as_float(as_uint(sum) + (to_uint(twos) << 23));
}

// 0 below -86, and infinity above 88.
FUNCTION float exponential(float x)
{
    if (is_nan(as_uint(x)))
        return x;
    if (ordered(as_uint(x)) < ordered(as_uint(LOWEST_POWER)))
        return 0.0f;
    if (ordered(as_uint(x)) > ordered(as_uint(88.0f)))
        return as_float(INFINITY_BITS);
    return exponential_within(x);
}

// Of a number.
FUNCTION float sigmoid(float x)
{
    float small = exponential(as_float(as_uint(x) | 0x80000000u));
    EXACT float whole = 1.0f + small;
    return exact_quotient(as_uint(x) >= 0x80000000u ? small : 1.0f, whole);
}

// Of a flushed angle, up to LARGEST_ANGLE either way.
FUNCTION float2 cosine_and_sine(float angle)
{
    uint quarters = to_uint(horner(fabs(angle), 0.636619772f, 0.5f));
    // pi / 2 in three parts, of which the first two have exact products.
    float rest = horner(to_float(quarters), -1.5703125f, fabs(angle));
    rest = horner(to_float(quarters), -4.837512969970703125e-4f, rest);
    rest = horner(to_float(quarters), -7.54978995e-8f, rest);
    EXACT float square = rest * rest;
    float odd = horner(horner(2.75573192e-6f, square, -1.98412698e-4f), square, 8.33333333e-3f);
    EXACT float sine = rest * horner(horner(odd, square, -0.166666667f), square, 1.0f);
    float even = horner(horner(2.48015873e-5f, square, -1.38888889e-3f), square, 4.16666667e-2f);
    float cosine = horner(horner(even, square, -0.5f), square, 1.0f);
    return turned(FLOAT2(cosine, sine), quarters, angle);
}
