// The bits of an f64 as two words, (low, high), by integer arithmetic: so no device feature is
// needed to order or convert one.
#ifndef TMS_SHADERS_COMMON_WIDE_H
#define TMS_SHADERS_COMMON_WIDE_H

#define WIDE_INFINITY_HIGH 0x7ff00000u

FUNCTION uint2 wide_add(uint2 a, uint2 b)
{
    uint low = a.x + b.x;
    return UINT2(low, a.y + b.y + to_uint(low < APART(a.x)));
}

FUNCTION uint2 wide_negated(uint2 number)
{
    return wide_add(~number, UINT2(1u, 0u));
}

// Of signed integers.
FUNCTION bool wide_is_below(uint2 a, uint2 b)
{
    return a.y != b.y ? to_int(a.y) < to_int(b.y) : APART(a.x) < b.x;
}

FUNCTION uint2 wide_magnitude(uint2 bits)
{
    return UINT2(bits.x, bits.y & 0x7fffffffu);
}

FUNCTION bool wide_is_nan(uint2 bits)
{
    return wide_is_below(UINT2(0u, WIDE_INFINITY_HIGH), wide_magnitude(bits));
}

// A number as a signed integer in the same order, with -0 at 0.
FUNCTION uint2 wide_ordered(uint2 bits)
{
    return bits.y >= 0x80000000u ? wide_negated(wide_magnitude(bits)) : bits;
}

FUNCTION uint2 wide_from_ordered(uint2 number)
{
    return number.y >= 0x80000000u ? wide_negated(number) | UINT2(0u, 0x80000000u) : number;
}

// Of the bits of an f32.
FUNCTION uint2 wide_of_float(uint bits)
{
    uint magnitude = bits & 0x7fffffffu;
    uint shift = magnitude < 0x00800000u ? clz(magnitude | 1u) - 8u : 0u; // for a denormal
    uint bias = magnitude >= 0x7f800000u ? 1792u : magnitude == 0u ? 0u : 896u - shift;
    magnitude <<= shift;
    return UINT2(magnitude << 29, (bits & 0x80000000u) | ((magnitude >> 3) + (bias << 20)));
}

// The bits of the nearest f32.
FUNCTION uint float_of_wide(uint2 bits)
{
    int exponent = clamp(to_int(bits.y >> 20 & 0x7ffu) - 896, -25, 255);
    // 30 bits, of which the lowest also stands for all that were cut off.
    uint significand =
        0x20000000u | (bits.y & 0xfffffu) << 9 | bits.x >> 23 | to_uint(bits.x << 9 != 0u);
    uint shift = to_uint(min(6 + max(1 - exponent, 0), 31));
    uint rounded = (significand + (1u << (shift - 1u)) - 1u + (significand >> shift & 1u)) >> shift;
    uint magnitude = min((to_uint(max(exponent - 1, 0)) << 23) + rounded, 0x7f800000u);
    return wide_is_nan(bits) ? 0x7fc00000u : (bits.y & 0x80000000u) | magnitude;
}

#endif
