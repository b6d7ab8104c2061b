// The IoU of upright boxes, and the exact decision whether an IoU is above the limit. A limit is
// the bits of an f32, or NO_INDEX for one below zero.

// Outside these bounds on intersection / (limit * union), no rounding can change the decision,
// provided that the product is not so small that it loses precision.
#define SURELY_ABOVE 1.00001f
#define SURELY_BELOW 0.99999f
#define SMALLEST_TRUSTED 1e-30f

// A positive finite float as significand * 2^(exponent - 150).
STRUCT(Unpacked)
{
    uint significand;
    int exponent;
};

FUNCTION Unpacked unpack_float(uint bits)
{
    Unpacked number;
    number.significand = (bits & 0x007fffffu) | (bits >= 0x00800000u ? 0x00800000u : 0u);
    number.exponent = to_int(max(bits >> 23, 1u));
    return number;
}

FUNCTION Unpacked normalized(Unpacked number)
{
    uint shift = clz(number.significand) - 8u;
    number.significand <<= shift;
    number.exponent -= to_int(shift);
    return number;
}

// Whether dividend / divisor, rounded to nearest, would exceed the limit. Devices may divide 2.5
// ULP off, so this compares in integers: the quotient rounds above the limit when it passes the
// midpoint between the limit and the next float.
FUNCTION bool quotient_exceeds(uint dividend_bits, uint divisor_bits, uint limit_bits)
{
    if ((divisor_bits & 0x7fffffffu) > 0x7f800000u)
        return false;
    if (limit_bits == NO_INDEX || divisor_bits >= 0x7f800000u)
        return limit_bits == NO_INDEX;
    Unpacked dividend = normalized(unpack_float(dividend_bits));
    Unpacked divisor = normalized(unpack_float(divisor_bits));
    Unpacked limit = unpack_float(limit_bits);
    uint midpoint = 2u * limit.significand + 1u;

    // Compare dividend << shift with midpoint * divisor, which has 24 to 49 bits.
    int shift = dividend.exponent - divisor.exponent - limit.exponent + 151;
    if (shift < 0 || shift > 26)
        return shift > 0;
    uint scale = 1u << to_uint(shift);
    uint left_high = mul_hi(dividend.significand, scale);
    uint right_high = mul_hi(midpoint, divisor.significand);
    uint left = dividend.significand * scale;
    uint right = midpoint * divisor.significand;
    if (left_high != right_high)
        return left_high > right_high;
    return left != right ? left > right : (limit.significand & 1u) != 0u;
}

FUNCTION float limit_as_float(uint limit_bits)
{
    return limit_bits == NO_INDEX ? 0.0f : as_float(limit_bits);
}

FUNCTION float area_of(float4 box)
{
    EXACT float area = (box.z - box.x) * (box.w - box.y);
    return area;
}

// The areas of an intersection and of the union. The first is 0 where the boxes do not meet, or
// share only what would be flushed; in any other case, no step here is that small.
FUNCTION float2 aligned_areas(float4 a, float4 b)
{
    EXACT float width = fmin(a.z, b.z) - fmax(a.x, b.x);
    EXACT float height = fmin(a.w, b.w) - fmax(a.y, b.y);
    EXACT float intersection = width * height;
    EXACT float joint = (area_of(a) + area_of(b)) - intersection;
    float least = as_float(SMALLEST_NORMAL_BITS);
    bool meet = width > least && height > least && intersection > least;
    return FLOAT2(meet ? intersection : 0.0f, joint);
}

FUNCTION bool iou_exceeds(float2 areas, uint limit_bits)
{
    if (areas.x == 0.0f)
        return false;
    EXACT float needed = limit_as_float(limit_bits) * areas.y;
    EXACT float2 unsure = FLOAT2(needed * SURELY_BELOW, needed * SURELY_ABOVE);
    if (needed > SMALLEST_TRUSTED && (areas.x > unsure.y || areas.x < unsure.x))
        return areas.x > unsure.y;
    return quotient_exceeds(as_uint(areas.x), as_uint(areas.y), limit_bits);
}
