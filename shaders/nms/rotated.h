// The IoU of rotated boxes. In the frame of the first, that box is upright, and the area that the
// second shares with it is an integral round the second's edges, with both coordinates clamped to
// the first. There is no polygon to store, and edges that coincide are no special case.

// Below this share of the two areas, an intersection may be nothing but rounding.
#define ROUNDING_NOISE 1.9073486328125e-6f

FUNCTION float clamp_to(float value, float limit)
{
    return fmin(fmax(value, -limit), limit);
}

// Of clamp(y) as y runs evenly from one value to the other.
FUNCTION float mean_clamped(float from, float to, float limit)
{
    float first = clamp_to(from, limit);
    float last = clamp_to(to, limit);
    EXACT float sum =
        ((first - from) * first + (to - last) * last) + (last - first) * ((first + last) * 0.5f);
    EXACT float rise = to - from;
    return first == last ? first : exact_quotient(sum, rise);
}

FUNCTION float area_under_edge(float2 from, float2 to, float2 limit)
{
    float first = clamp_to(from.x, limit.x);
    float last = clamp_to(to.x, limit.x);
    if (first == last)
        return 0.0f;
    EXACT float2 edge = to - from;
    EXACT float skipped = first - from.x;
    EXACT float reached = last - from.x;
    float enters = horner(exact_quotient(skipped, edge.x), edge.y, from.y);
    float leaves = horner(exact_quotient(reached, edge.x), edge.y, from.y);
    EXACT float area = (last - first) * mean_clamped(enters, leaves, limit.y);
    return area;
}

// A vector in the frame of a box with this cosine and sine.
FUNCTION float2 unturned(float2 vector, float2 turn)
{
    EXACT float x = vector.x * turn.x + vector.y * turn.y;
    EXACT float y = vector.y * turn.x - vector.x * turn.y;
    return FLOAT2(x, y);
}

// As aligned_areas(), for boxes as (centre, size) with their cosine and sine.
FUNCTION float2 rotated_areas(float4 a, float2 a_turn, float4 b, float2 b_turn)
{
    EXACT float2 apart = FLOAT2(b.x - a.x, b.y - a.y);
    float2 centre = unturned(apart, a_turn);
    float2 turn = unturned(b_turn, a_turn);
    EXACT float2 limit = FLOAT2(fabs(a.z), fabs(a.w)) * 0.5f;
    EXACT float2 along = turn * (b.z * 0.5f);
    EXACT float2 across = FLOAT2(-turn.y, turn.x) * (b.w * 0.5f);

    EXACT float2 corner = centre + along + across;
    EXACT float sum = 0.0f;
    UNROLL
    for (uint edge = 0u; edge < 4u; edge++) {
        EXACT float2 next =
            centre + (edge < 2u ? -along : along) + (edge == 1u || edge == 2u ? -across : across);
        sum += area_under_edge(corner, next, limit);
        corner = next;
    }
    EXACT float a_area = fabs(a.z * a.w);
    EXACT float b_area = fabs(b.z * b.w);
    EXACT float both = a_area + b_area;
    EXACT float intersection = fmin(fabs(sum), fmin(a_area, b_area));
    EXACT float joint = both - intersection;
    return FLOAT2(is_finite(both) && is_finite(sum) && intersection > both * ROUNDING_NOISE
                      ? intersection
                      : 0.0f,
                  joint);
}
