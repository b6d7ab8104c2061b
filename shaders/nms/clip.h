FUNCTION bool is_less(real a, real b)
{
    return !is_nan(as_bits(a)) && !is_nan(as_bits(b)) &&
           is_below(ordered(as_bits(a)), ordered(as_bits(b)));
}

// A negative limit is none.
FUNCTION real clip_end(real end, real limit)
{
    real zero = 0.0f;
    if (is_less(limit, zero))
        return end;
    return is_less(end, zero) ? zero : is_less(limit, end) ? limit : end;
}
