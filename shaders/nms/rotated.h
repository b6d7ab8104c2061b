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
    float flat_parts = plus(times(minus(first, from), first), times(minus(to, last), last));
    float sum = plus(flat_parts, times(minus(last, first), times(plus(first, last), 0.5f)));
    return minus(last, first) == 0.0f ? first : exact_quotient(sum, minus(to, from));
}

FUNCTION float area_under_edge(float2 from, float2 to, float2 limit)
{
    float first = clamp_to(from.x, limit.x);
    float last = clamp_to(to.x, limit.x);
    float width = minus(last, first);
    if (width == 0.0f)
        return 0.0f;
    float2 edge = FLOAT2(minus(to.x, from.x), minus(to.y, from.y));
    float enters = plus(times(exact_quotient(minus(first, from.x), edge.x), edge.y), from.y);
    float leaves = plus(times(exact_quotient(minus(last, from.x), edge.x), edge.y), from.y);
    return times(width, mean_clamped(enters, leaves, limit.y));
}

// A vector in the frame of a box with this cosine and sine.
FUNCTION float2 unturned(float2 vector, float2 turn)
{
    return FLOAT2(plus(times(vector.x, turn.x), times(vector.y, turn.y)),
                  minus(times(vector.y, turn.x), times(vector.x, turn.y)));
}

FUNCTION float2 nth_corner(float2 centre, float2 along, float2 across, uint n)
{
    float2 back = -along;
    float2 over = -across;
    along = ((n + 1u) & 2u) != 0u ? back : along;
    across = (n & 2u) != 0u ? over : across;
    return FLOAT2(plus(plus(centre.x, along.x), across.x), plus(plus(centre.y, along.y), across.y));
}

// As aligned_areas(), for boxes as (centre, size) with their cosine and sine, which are within the
// bounds that prepare.cl sets.
FUNCTION float2 rotated_areas(float4 a, float2 a_turn, float4 b, float2 b_turn)
{
    float2 apart = FLOAT2(minus(flushed(b.x), flushed(a.x)), minus(flushed(b.y), flushed(a.y)));
    float2 centre = unturned(apart, a_turn);
    float2 turn = unturned(b_turn, a_turn);
    EXACT float2 limit = FLOAT2(fabs(a.z), fabs(a.w)) * 0.5f;
    EXACT float2 reach = FLOAT2(b.z, b.w) * 0.5f;
    float2 along = FLOAT2(times(turn.x, reach.x), times(turn.y, reach.x));
    float2 across = FLOAT2(-times(turn.y, reach.y), times(turn.x, reach.y));

    EXACT float b_area = fabs(b.z * b.w);

    float sum = 0.0f;
    for (uint edge = 0u; edge < 4u; edge++)
        sum = plus(sum, area_under_edge(nth_corner(centre, along, across, edge),
                                        nth_corner(centre, along, across, edge + 1u), limit));
    EXACT float a_area = limit.x * limit.y * 4.0f;
    EXACT float both = a_area + b_area;
    EXACT float intersection = fmin(fabs(sum), fmin(a_area, b_area));
    EXACT float joint = both - intersection;
    EXACT float noise = both * ROUNDING_NOISE;
    return FLOAT2(intersection > noise ? intersection : 0.0f, joint);
}
