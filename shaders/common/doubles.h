// floats.h for f64, with the same names: a kernel that includes this first computes in f64.
// Constants are given by their bits, as the two dialects have no literal in common.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#include "common/wide.h"

#define IN_F64
#define real double
#define real2 double2
#define real4 double4
#define REAL2 DOUBLE2
#define REAL4 DOUBLE4
#define Bits uint2
#define Rank uint2
#define as_real double_of_words
#define as_bits words_of_double
#define is_nan wide_is_nan
#define ordered wide_ordered
#define from_ordered wide_from_ordered
#define is_below wide_is_below
#define high_word(bits) (bits).y
#define LOWEST_RANK UINT2(0u, 0x80000000u)

#define F64(high, low) as_real(UINT2(low, high))
#define POWER_OF_TWO(exponent) F64(to_uint(1023 + (exponent)) << 20, 0u)
#define NAN_BITS UINT2(0u, 0x7ff80000u)
#define LARGEST_FINITE F64(0x7fefffffu, 0xffffffffu)
#define ROUGH_INVERSE_ROOT(value) F64(0x5fe6eb50u - (as_bits(value).y >> 1), 0u)

FUNCTION bool is_finite(double value)
{
    return (as_bits(value).y & WIDE_INFINITY_HIGH) != WIDE_INFINITY_HIGH;
}

FUNCTION Rank magnitude_of(double value)
{
    return wide_magnitude(as_bits(value));
}

FUNCTION double flushed(double value)
{
    uint kept = 0u - to_uint(is_below(UINT2(0u, 0x00100000u), magnitude_of(value)));
    return as_real(as_bits(value) & UINT2(kept, kept | 0x80000000u));
}

#include "common/steps.h"

FUNCTION double significand_of(double value)
{
    return F64((as_bits(value).y & 0xfffffu) | 0x3ff00000u, as_bits(value).x);
}

FUNCTION int exponent_of(double value)
{
    return to_int(as_bits(value).y >> 20 & 0x7ffu);
}

// Two halves whose products with each other are exact (Veltkamp's split).
FUNCTION double2 split(double value)
{
    EXACT double scaled = value * F64(0x41a00000u, 0x02000000u); // 2^27 + 1
    EXACT double high = scaled - (scaled - value);
    EXACT double low = value - high;
    return DOUBLE2(high, low);
}

// top - quotient * bottom, by Dekker's product. It is exact once the quotient is within one place.
FUNCTION double remainder_of(double top, double bottom, double quotient)
{
    double2 a = split(quotient);
    double2 b = split(bottom);
    EXACT double product = quotient * bottom;
    EXACT double lost = ((a.x * b.x - product) + a.x * b.y + a.y * b.x) + a.y * b.y;
    EXACT double rest = (top - product) - lost;
    return rest;
}

// Vulkan promises its division only the precision of f32. Two corrections make that good to one
// place, and the remainder then decides the rounding.
FUNCTION double exact_quotient(double dividend, double divisor)
{
    double bottom = significand_of(divisor);
    bool is_less = significand_of(dividend) < bottom;
    EXACT double top = significand_of(dividend) * (is_less ? 2.0f : 1.0f);
    EXACT double rough = top / bottom;
    EXACT double closer = rough + remainder_of(top, bottom, rough) / bottom;
    EXACT double close = closer + remainder_of(top, bottom, closer) / bottom;
    close = fmin(fmax(close, POWER_OF_TWO(0)), POWER_OF_TWO(1));
    double rest = remainder_of(top, bottom, close);
    EXACT double half_place = bottom * POWER_OF_TWO(-53);
    EXACT double rounded = close + POWER_OF_TWO(-52) * (rest > half_place    ? 1.0f
                                                        : rest < -half_place ? -1.0f
                                                                             : 0.0f);

    int exponent =
        exponent_of(rounded) + exponent_of(dividend) - exponent_of(divisor) - to_int(is_less);
    uint sign = (as_bits(dividend).y ^ as_bits(divisor).y) & 0x80000000u;
    uint2 bits = as_bits(rounded) & UINT2(0xffffffffu, 0xfffffu);
    bool is_zero = exponent_of(dividend) == 0 || !is_finite(divisor) || exponent < 1 ||
                   (exponent == 1 && (bits.x | bits.y) == 0u);
    bits = exponent < 2047 ? UINT2(bits.x, bits.y | to_uint(exponent) << 20)
                           : UINT2(0u, WIDE_INFINITY_HIGH);
    return as_real(is_zero ? UINT2(0u, 0u) : UINT2(bits.x, bits.y | sign));
}

#define LOWEST_POWER to_double(-707)

// From LOWEST_POWER to 709.
FUNCTION double exponential_within(double x)
{
    int twos = to_int(horner(x, F64(0x3ff71547u, 0x652b82feu), 1024.5f)) - 1024; // 1 / ln 2
    double rest = horner(to_double(twos), F64(0xbfe62e42u, 0xfee00000u), x); // -ln 2, in two parts
    rest = horner(to_double(twos), F64(0xbdea39efu, 0x35793c76u), rest);
    double sum = F64(0x3de61246u, 0x13a86d09u);             // 1 / 13!
    sum = horner(sum, rest, F64(0x3e21eed8u, 0xeff8d898u)); // 1 / 12!
    sum = horner(sum, rest, F64(0x3e5ae645u, 0x67f544e4u)); // 1 / 11!
    sum = horner(sum, rest, F64(0x3e927e4fu, 0xb7789f5cu)); // 1 / 10!
    sum = horner(sum, rest, F64(0x3ec71de3u, 0xa556c734u)); // 1 / 9!
    sum = horner(sum, rest, F64(0x3efa01a0u, 0x1a01a01au)); // 1 / 8!
    sum = horner(sum, rest, F64(0x3f2a01a0u, 0x1a01a01au)); // 1 / 7!
    sum = horner(sum, rest, F64(0x3f56c16cu, 0x16c16c17u)); // 1 / 6!
    sum = horner(sum, rest, F64(0x3f811111u, 0x11111111u)); // 1 / 5!
    sum = horner(sum, rest, F64(0x3fa55555u, 0x55555555u)); // 1 / 4!
    sum = horner(sum, rest, F64(0x3fc55555u, 0x55555555u)); // 1 / 3!
    sum = horner(horner(horner(sum, rest, 0.5f), rest, 1.0f), rest, 1.0f);
    return as_real(as_bits(sum) + UINT2(0u, to_uint(twos) << 20));
}

// 0 below -707, and infinity above 709.
FUNCTION double exponential(double x)
{
    if (is_nan(as_bits(x)))
        return x;
    if (is_below(ordered(as_bits(x)), ordered(as_bits(LOWEST_POWER))))
        return to_double(0);
    if (is_below(as_bits(to_double(709)), ordered(as_bits(x))))
        return F64(WIDE_INFINITY_HIGH, 0u);
    return exponential_within(x);
}

FUNCTION double sigmoid(double x)
{
    double small = exponential(as_real(as_bits(x) | UINT2(0u, 0x80000000u)));
    EXACT double whole = 1.0f + small;
    return exact_quotient(as_bits(x).y >= 0x80000000u ? small : to_double(1), whole);
}

FUNCTION double2 cosine_and_sine(double angle)
{
    uint quarters = to_uint(horner(fabs(angle), F64(0x3fe45f30u, 0x6dc9c883u), 0.5f)); // 2 / pi
    // -pi / 2, in three parts.
    double rest = horner(to_double(quarters), F64(0xbff921fbu, 0x54400000u), fabs(angle));
    rest = horner(to_double(quarters), F64(0xbdd0b461u, 0x1a600000u), rest);
    rest = horner(to_double(quarters), F64(0xbba3198au, 0x2e037073u), rest);
    EXACT double square = rest * rest;
    double odd = F64(0x3ce952c7u, 0x7030ad4au);               // 1 / 17!
    odd = horner(odd, square, F64(0xbd6ae7f3u, 0xe733b81fu)); // -1 / 15!
    odd = horner(odd, square, F64(0x3de61246u, 0x13a86d09u)); // 1 / 13!
    odd = horner(odd, square, F64(0xbe5ae645u, 0x67f544e4u)); // -1 / 11!
    odd = horner(odd, square, F64(0x3ec71de3u, 0xa556c734u)); // 1 / 9!
    odd = horner(odd, square, F64(0xbf2a01a0u, 0x1a01a01au)); // -1 / 7!
    odd = horner(odd, square, F64(0x3f811111u, 0x11111111u)); // 1 / 5!
    odd = horner(odd, square, F64(0xbfc55555u, 0x55555555u)); // -1 / 3!
    EXACT double sine = rest * horner(odd, square, 1.0f);
    double even = F64(0x3d2ae7f3u, 0xe733b81fu);                // 1 / 16!
    even = horner(even, square, F64(0xbda93974u, 0xa8c07c9du)); // -1 / 14!
    even = horner(even, square, F64(0x3e21eed8u, 0xeff8d898u)); // 1 / 12!
    even = horner(even, square, F64(0xbe927e4fu, 0xb7789f5cu)); // -1 / 10!
    even = horner(even, square, F64(0x3efa01a0u, 0x1a01a01au)); // 1 / 8!
    even = horner(even, square, F64(0xbf56c16cu, 0x16c16c17u)); // -1 / 6!
    even = horner(even, square, F64(0x3fa55555u, 0x55555555u)); // 1 / 4!
    return turned(DOUBLE2(horner(horner(even, square, -0.5f), square, 1.0f), sine), quarters,
                  angle);
}
