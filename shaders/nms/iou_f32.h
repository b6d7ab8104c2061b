// The exact decision whether an IoU in f32 is above the limit.

#define READ_IOU_LIMIT(image) WORK_WORD(image, header, IOU_LIMIT)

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

FUNCTION float2 read_turn(ENV, uint image, uint place)
{
    return FLOAT2(as_float(WORK_WORD(image, turns, 4u * place)),
                  as_float(WORK_WORD(image, turns, 4u * place + 1u)));
}

FUNCTION float2 areas_in_bounds(ENV, uint image, Box kept, Box later)
{
    if (SPEC_ROTATED == 0u)
        return aligned_areas(kept.corners, later.corners);
    return turned_areas(
        env, as_float4(WORK_QUAD(image, shown, kept.place)), read_turn(env, image, kept.place),
        as_float4(WORK_QUAD(image, shown, later.place)), read_turn(env, image, later.place));
}

// An IoU above t needs an overlap of t times each side. This t is lower by more than all rounding.
FUNCTION float4 core_of(float4 box, uint limit_bits)
{
    if (HAS_BOUNDS)
        return box;
    EXACT float t = 0.999f * limit_as_float(limit_bits);
    EXACT float across = t * fmin(box.z - box.x, 1e38f);
    EXACT float down = t * fmin(box.w - box.y, 1e38f);
    EXACT float4 core = FLOAT4(box.x + across, box.y + down, box.z - across, box.w - down);
    return core;
}

// To within rounding, or less.
FUNCTION float rough_area(ENV, uint image, Box box)
{
    float4 ends = box.corners;
    EXACT float2 sides = FLOAT2(ends.z - ends.x, ends.w - ends.y);
    if (SPEC_ROTATED != 0u)
        sides = as_float4(WORK_QUAD(image, shown, box.place)).zw;
    EXACT float area = fmin(fabs(sides.x), 1e18f) * fmin(fabs(sides.y), 1e18f);
    return area;
}
