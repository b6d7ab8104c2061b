// The IoU of rotated boxes. In the frame of the first, that box is upright, and the area that the
// second shares with it is an integral round the second's edges, with both coordinates clamped to
// the first. There is no polygon to store, and edges that coincide are no special case.

// Below this share of the two areas, an intersection may be nothing but rounding.
#ifdef IN_F64
#define ROUNDING_NOISE POWER_OF_TWO(-48)
#else
#define ROUNDING_NOISE POWER_OF_TWO(-19)
#endif

FUNCTION real clamp_to(real value, real limit)
{
    return fmin(fmax(value, -limit), limit);
}

// Of clamp(y) as y runs evenly from one value to the other.
FUNCTION real mean_clamped(real from, real to, real limit)
{
    real first = clamp_to(from, limit);
    real last = clamp_to(to, limit);
    real flat_parts = plus(times(minus(first, from), first), times(minus(to, last), last));
    real sum = plus(flat_parts, times(minus(last, first), times(plus(first, last), 0.5f)));
    return minus(last, first) == 0.0f ? first : exact_quotient(sum, minus(to, from));
}

FUNCTION real area_under_edge(real2 from, real2 to, real2 limit)
{
    real first = clamp_to(from.x, limit.x);
    real last = clamp_to(to.x, limit.x);
    real width = minus(last, first);
    if (width == 0.0f)
        return 0.0f;
    real2 edge = REAL2(minus(to.x, from.x), minus(to.y, from.y));
    real enters = plus(times(exact_quotient(minus(first, from.x), edge.x), edge.y), from.y);
    real leaves = plus(times(exact_quotient(minus(last, from.x), edge.x), edge.y), from.y);
    return times(width, mean_clamped(enters, leaves, limit.y));
}

// A vector in the frame of a box with this cosine and sine.
FUNCTION real2 unturned(real2 vector, real2 turn)
{
    return REAL2(plus(times(vector.x, turn.x), times(vector.y, turn.y)),
                 minus(times(vector.y, turn.x), times(vector.x, turn.y)));
}

FUNCTION real2 nth_corner(real2 centre, real2 along, real2 across, uint n)
{
    real2 back = -along;
    real2 over = -across;
    along = ((n + 1u) & 2u) != 0u ? back : along;
    across = (n & 2u) != 0u ? over : across;
    return REAL2(plus(plus(centre.x, along.x), across.x), plus(plus(centre.y, along.y), across.y));
}

// As aligned_areas(), for boxes as (centre, size) with their cosine and sine, which are within the
// bounds that prepare.cl sets.
FUNCTION real2 rotated_areas(real4 a, real2 a_turn, real4 b, real2 b_turn)
{
    real2 apart = REAL2(minus(flushed(b.x), flushed(a.x)), minus(flushed(b.y), flushed(a.y)));
    real2 centre = unturned(apart, a_turn);
    real2 turn = unturned(b_turn, a_turn);
    EXACT real2 limit = REAL2(fabs(a.z), fabs(a.w)) * 0.5f;
    EXACT real2 reach = REAL2(b.z, b.w) * 0.5f;
    real2 along = REAL2(times(turn.x, reach.x), times(turn.y, reach.x));
    real2 across = REAL2(-times(turn.y, reach.y), times(turn.x, reach.y));

    EXACT real b_area = fabs(b.z * b.w);

    real sum = 0.0f;
    for (uint edge = 0u; edge < 4u; edge++)
        sum = plus(sum, area_under_edge(nth_corner(centre, along, across, edge),
                                        nth_corner(centre, along, across, edge + 1u), limit));
    EXACT real a_area = limit.x * limit.y * 4.0f;
    EXACT real both = a_area + b_area;
    EXACT real intersection = fmin(fabs(sum), fmin(a_area, b_area));
    EXACT real joint = both - intersection;
    EXACT real noise = both * ROUNDING_NOISE;
    return REAL2(intersection > noise ? intersection : 0.0f, joint);
}
