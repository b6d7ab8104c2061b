// The ProbIoU of rotated boxes, whose Gaussians have the variances w^2 / 12 and h^2 / 12 along
// their sides. Every sum here is of positive terms, so thin boxes lose no precision.

// Of a number up to a little over 1, by four of Newton's steps on its inverse.
FUNCTION real root_of(real value)
{
    real zero = 0.0f;
    real large = value < POWER_OF_TWO(-60) ? zero : value;
    EXACT real halved = -0.5f * large;
    EXACT real inverse_root = ROUGH_INVERSE_ROOT(large);
    inverse_root *= horner(halved * inverse_root, inverse_root, 1.5f);
    inverse_root *= horner(halved * inverse_root, inverse_root, 1.5f);
    inverse_root *= horner(halved * inverse_root, inverse_root, 1.5f);
    inverse_root *= horner(halved * inverse_root, inverse_root, 1.5f);
    return times(large, inverse_root);
}

FUNCTION real squared(real value)
{
    return times(value, value);
}

// One box's share of the squared Mahalanobis distance, times the determinant.
FUNCTION real spread_of(real2 apart, real4 box, real2 turn)
{
    real2 own = unturned(apart, turn);
    return plus(squared(times(own.x, box.w)), squared(times(own.y, box.z)));
}

// As rotated_areas(), with the ProbIoU over 1.
FUNCTION real2 gaussian_areas(real4 a, real2 a_turn, real4 b, real2 b_turn)
{
    real2 apart = REAL2(minus(flushed(b.x), flushed(a.x)), minus(flushed(b.y), flushed(a.y)));
    real spread = plus(spread_of(apart, a, a_turn), spread_of(apart, b, b_turn));
    real2 turn = unturned(b_turn, a_turn);
    EXACT real4 squares = REAL4(a.z, a.w, b.z, b.w) * REAL4(a.z, a.w, b.z, b.w);
    EXACT real aligned = (squares.x + squares.z) * (squares.y + squares.w);
    EXACT real crossed = (squares.x + squares.w) * (squares.y + squares.z);
    real joint = plus(times(aligned, squared(turn.x)), times(crossed, squared(turn.y)));
    EXACT real areas = 4.0f * fabs(a.z * a.w) * fabs(b.z * b.w);
    real coefficient = root_of(times(exact_quotient(areas, joint),
                                     exponential(-exact_quotient(times(spread, 6.0f), joint))));
    real one = 1.0f, zero = 0.0f;
    real overlap = minus(one, root_of(minus(one, fmin(coefficient, one))));
    return REAL2(coefficient > POWER_OF_TWO(-19) ? overlap : zero, one);
}
