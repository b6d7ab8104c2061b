// Vector helpers. For the cpu family only.

#define LANE_NUMBERS ((uint8)(0, 1, 2, 3, 4, 5, 6, 7))

// vload8 and vstore8 are often library code that moves an element at a time.
typedef uint8 __attribute__((aligned(4))) LooseWords;
#define load8(from) (*(const global LooseWords *)(from))
#define store8(to, value) (*(global LooseWords *)(to) = (value))
#define load8_private(from) (*(const LooseWords *)(from))
#define store8_private(to, value) (*(LooseWords *)(to) = (value))

FUNCTION uint least_of(uint8 v)
{
    uint4 four = min(v.lo, v.hi);
    uint2 two = min(four.lo, four.hi);
    return min(two.x, two.y);
}

FUNCTION uint sum_of(uint8 v)
{
    uint4 four = v.lo + v.hi;
    uint2 two = four.lo + four.hi;
    return two.x + two.y;
}

// any() is often a chain of branches.
FUNCTION bool any_of(int8 mask)
{
    ulong2 two = as_ulong2(mask.lo | mask.hi);
    return (two.x | two.y) != 0;
}
