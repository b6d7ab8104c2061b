// keys.h, eight at a time. For the cpu family only.

FUNCTION uint8 keys_of(KeyFormat format, uint bytes, uint8 elements)
{
    uint8 bits = elements << (32u - 8u * bytes);
    // A signed comparison is one instruction on more processors.
    int8 is_nan = as_int8(bits & 0x7fffffffu) > (int)min(format.nan_above, 0x7fffffffu);
    bits = is_nan ? (uint8)format.nan_bits : bits;
    bits &= as_uint8(bits != format.negative_zero);
    return bits ^ (as_uint8(as_int8(bits) >> 31) & format.negative_mask) ^ format.flip;
}

FUNCTION uint8 words_of(KeyFormat format, uint8 keys)
{
    uint8 bits = keys ^ format.flip;
    return bits ^ (as_uint8(as_int8(bits) >> 31) & format.negative_mask);
}
