// f16 and bf16 by integer arithmetic: drivers differ in how their own conversions round and flush.

// The bits of an f32, f16 or bf16 as those of the equal f32.
FUNCTION uint widen(uint bits, uint bytes, bool is_bf16)
{
    // With no branch, several loads can be in flight together.
    uint magnitude = bits & 0x7fffu;
    uint normal = (magnitude << 13) + (magnitude >= 0x7c00u ? 0x70000000u : 0x38000000u);
    EXACT float scaled = to_float(magnitude) * as_float(0x33800000u); // times 2^-24
    uint denormal = as_uint(scaled);
    uint of_f16 = (bits & 0x8000u) << 16 | (magnitude >= 0x0400u ? normal : denormal);
    uint of_bf16 = bits << 16;
    uint of_half = is_bf16 ? of_bf16 : of_f16;
    return bytes == 4u ? bits : of_half;
}

// Shifts right, rounding to nearest and a tie to even.
FUNCTION uint shift_rounding(uint bits, uint shift)
{
    return (bits + (1u << (shift - 1u)) - 1u + (bits >> shift & 1u)) >> shift;
}

FUNCTION uint narrow(uint bits, uint bytes, bool is_bf16)
{
    if (bytes == 4u)
        return bits;
    uint sign = bits >> 16 & 0x8000u;
    uint magnitude = bits & 0x7fffffffu;
    if (magnitude > 0x7f800000u)
        return 0x7fffu;
    if (is_bf16)
        return sign | shift_rounding(magnitude, 16u);
    if (magnitude >= 0x38800000u)
        return sign | min(shift_rounding(magnitude - 0x38000000u, 13u), 0x7c00u);
    uint significand = (magnitude & 0x007fffffu) | 0x00800000u;
    return sign | shift_rounding(significand, min(126u - (magnitude >> 23), 25u));
}
