// Elements are compared as unsigned keys, and the lower key is the better one. Integer comparison
// is the same on every driver, whatever it does with NaN, denormals or the sign of zero.

FUNCTION uint key_of(KeyFormat format, uint bytes, uint element)
{
    uint bits = element << (32u - 8u * bytes);
    bits = (bits & 0x7fffffffu) > format.nan_above ? format.nan_bits : bits;
    bits = bits == format.negative_zero ? 0u : bits;
    return bits ^ (spread_sign(bits) & format.negative_mask) ^ format.flip;
}

// The inverse, but for the sign of a zero and the bits of a NaN.
FUNCTION uint element_of(KeyFormat format, uint bytes, uint key)
{
    uint bits = key ^ format.flip;
    return (bits ^ (spread_sign(bits) & format.negative_mask)) >> (32u - 8u * bytes);
}

// The key of a 64-bit element, as (high, low), which wide_key_is_below() compares.
FUNCTION uint2 wide_key_of(KeyFormat format, uint high, uint low)
{
    uint magnitude = high & 0x7fffffffu;
    if (magnitude > format.nan_above || (magnitude == format.nan_above && low != 0u)) {
        high = format.nan_bits;
        low = 0u;
    }
    high = high == format.negative_zero && low == 0u ? 0u : high;
    uint flip = (spread_sign(high) & format.negative_mask) ^ format.flip;
    return UINT2(high ^ flip, low ^ (0u - (flip & 1u)));
}

FUNCTION bool wide_key_is_below(uint2 a, uint2 b)
{
    return a.x != b.x ? a.x < b.x : a.y < b.y;
}
