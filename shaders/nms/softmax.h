// The steps of a softmax, which host_ref/maths.h has too. None that matters meets a denormal.

// A NaN is greater than any number.
FUNCTION real greater_of(real a, real b)
{
    bool takes_second = !is_nan(as_bits(a)) &&
                        (is_nan(as_bits(b)) || is_below(ordered(as_bits(a)), ordered(as_bits(b))));
    return takes_second ? b : a;
}

// exp(logit - top), where the top is finite and no less. What the difference loses in rounding is
// made up for. With no branch, a CPU takes four at once.
FUNCTION real weight_of(real logit, real top)
{
    EXACT real gap = logit - top;
    EXACT real part = gap - logit;
    EXACT real lost = (logit - (gap - part)) - (top + part);
    real zero = 0.0f;
    bool has_weight = !is_below(magnitude_of(LOWEST_POWER), magnitude_of(gap));
    EXACT real weight = exponential_within(has_weight ? gap : zero) * (1.0f + lost);
    return has_weight ? weight : zero;
}

// A sum leaves out what could not show in a total of 1.
#define LEAST_COUNTED POWER_OF_TWO(-60)

FUNCTION real counted(real weight)
{
    real zero = 0.0f;
    return weight < LEAST_COUNTED ? zero : weight;
}

// Kahan's sum, of numbers or of vectors. `over` is how far the total is above the truth.
#define ADD_CAREFULLY(type, total, over, term) \
    {                                          \
        EXACT type next = (term)-over;         \
        EXACT type sum = total + next;         \
        over = (sum - total) - next;           \
        total = sum;                           \
    }
