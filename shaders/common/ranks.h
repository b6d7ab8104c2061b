// A rank orders elements as a key does, and the lower is the better. Positive floats count down
// from one place and negative ones up from it, which makes the zeros equal. All are then turned
// round so far that the NaNs of both signs lie at one end.

// NaNs still differ. It is cheaper to tie them after a minimum.
FUNCTION uint loose_rank(RankFormat format, uint bits)
{
    uint up = bits + format.turn;
    uint down = format.top - bits;
    return bits > format.split ? up : down;
}

FUNCTION uint at_top(uint element, uint bytes)
{
    return element << (32u - 8u * bytes);
}

FUNCTION uint with_nans_tied(RankFormat format, uint rank)
{
    return min(max(rank, format.least), format.most);
}

// The inverse where the largest are the best, but for the sign of a zero and the bits of a NaN.
FUNCTION uint bits_of_rank(RankFormat format, uint rank)
{
    uint up = rank - format.turn;
    uint down = format.top - rank;
    uint bits = up - 1u > format.split ? up : down;
    return rank < format.first_number ? 0x7fffffffu : bits;
}
