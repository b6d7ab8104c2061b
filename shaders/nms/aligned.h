// The areas of upright boxes in f32. A limit on their IoU is the bits of an f32, or NO_INDEX for
// one below zero.

// Outside these bounds on intersection / (limit * union), no rounding can change the decision,
// provided that the product is not so small that it loses precision.
#define SURELY_ABOVE 1.00001f
#define SURELY_BELOW 0.99999f
#define SMALLEST_TRUSTED 1e-30f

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
