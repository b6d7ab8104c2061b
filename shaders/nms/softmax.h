// The steps of a softmax, which host_ref/nms/maths.h has too. None that matters meets a denormal.

// A NaN is greater than any number.
FUNCTION real greater_of(real a, real b)
{
    bool takes_second = !is_nan(as_bits(a)) &&
                        (is_nan(as_bits(b)) || is_below(ordered(as_bits(a)), ordered(as_bits(b))));
    return takes_second ? b : a;
}

// exp(logit - top), of a finite top. What the difference loses in rounding is made up for.
FUNCTION real weight_of(real logit, real top)
{
    EXACT real gap = logit - top;
    EXACT real part = gap - logit;
    EXACT real lost = (logit - (gap - part)) - (top + part);
    real rough = exponential(gap);
    EXACT real weight = rough * (1.0f + lost);
    real zero = 0.0f;
    bool has_weight = is_finite(logit) && high_word(as_bits(rough)) != 0u;
    return has_weight ? weight : zero;
}

// Kahan's sum, as the total and what that is over. It leaves out what could not show in a total
// of 1.
FUNCTION real2 with_weight(real2 sum, real weight)
{
    real zero = 0.0f;
    real counted = weight < POWER_OF_TWO(-60) ? zero : weight;
    EXACT real next = counted - sum.y;
    EXACT real total = sum.x + next;
    EXACT real over = (total - sum.x) - next;
    return REAL2(total, over);
}
