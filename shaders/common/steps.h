// What floats.h and doubles.h have in common. They include this once they have flushed().
#define LARGEST_ANGLE 8192.0f

// Of operands that are flushed.
FUNCTION real plus(real a, real b)
{
    EXACT real sum = a + b;
    return flushed(sum);
}

FUNCTION real minus(real a, real b)
{
    EXACT real difference = a - b;
    return flushed(difference);
}

FUNCTION real times(real a, real b)
{
    EXACT real product = a * b;
    return flushed(product);
}

FUNCTION Bits with_one_nan(Bits bits)
{
    return is_nan(bits) ? NAN_BITS : bits;
}

// One step of Horner's rule.
FUNCTION real horner(real sum, real x, real coefficient)
{
    EXACT real next = sum * x + coefficient;
    return next;
}

// The cosine and sine of an angle, from those of what is left of its size after some quarter turns.
FUNCTION real2 turned(real2 rest, uint quarters, real angle)
{
    real2 both = (quarters & 1u) != 0u ? REAL2(-rest.y, rest.x) : rest;
    both = (quarters & 2u) != 0u ? -both : both;
    return REAL2(both.x, high_word(as_bits(angle)) >= 0x80000000u ? -both.y : both.y);
}
