// Integer helpers.
#ifndef TMS_SHADERS_COMMON_ARITHMETIC_H
#define TMS_SHADERS_COMMON_ARITHMETIC_H

// Exact for any value below 2^31. GPUs have no integer divider.
FUNCTION uint divide(uint value, Divisor by)
{
    return (mul_hi(value, by.magic) + value) >> by.shift;
}

FUNCTION uint divide_up(uint value, uint by)
{
    return (value + by - 1u) / by;
}

// All ones if the top bit is set, else zero.
FUNCTION uint spread_sign(uint bits)
{
    return 0u - (bits >> 31);
}

FUNCTION uint power_of_two_above(uint value)
{
    return value <= 1u ? 1u : 1u << (32u - clz(value - 1u));
}

FUNCTION uint lowest_bit(uint bits)
{
    return popcount((bits - 1u) & ~bits);
}

// The lowest `count` bits, or all 32.
FUNCTION uint low_bits(uint count)
{
    return count < 32u ? (1u << count) - 1u : 0xffffffffu;
}

// A count that the caller gave as an i32.
FUNCTION uint clamped_count(uint bits, uint most)
{
    return bits >= 0x80000000u ? 0u : min(bits, most);
}

// Four neighbours, but that none passes `last`.
FUNCTION uint4 four_from(uint first, uint last)
{
    return UINT4(min(first, last), min(first + 1u, last), min(first + 2u, last),
                 min(first + 3u, last));
}

// OpenCL 1.2 cannot index a vector with a variable.
FUNCTION uint component(uint4 from, uint at)
{
    bool is_odd = (at & 1u) != 0u;
    uint first = from.x, second = from.y, third = from.z, fourth = from.w;
    uint low = is_odd ? second : first;
    uint high = is_odd ? fourth : third;
    return (at & 2u) != 0u ? high : low;
}

FUNCTION uint4 with_component(uint4 old, uint at, uint value)
{
    return UINT4(at == 0u ? value : old.x, at == 1u ? value : old.y, at == 2u ? value : old.z,
                 at == 3u ? value : old.w);
}

#endif
