// reduce.h for averages of f64. What is pooled is a sum, and that sum shrunk so that it cannot
// overflow.
#include "prelude.h"

#include "common/doubles.h"

#define Pooled uint4
#define PARTIAL QUAD
#define SET_PARTIAL SET_QUAD
#include "pool/tree.h"

FUNCTION Pooled two_sums(double sum, double shrunk)
{
    return UINT4(as_bits(sum).x, as_bits(sum).y, as_bits(shrunk).x, as_bits(shrunk).y);
}

FUNCTION Pooled nothing_pooled(ENV)
{
    return UINT4(0u, 0u, 0u, 0u);
}

FUNCTION Pooled pool_found(ENV, uint2 found)
{
    double value = as_real(PAIR(x, found.x));
    EXACT double shrunk = value * POWER_OF_TWO(-64);
    return two_sums(value, shrunk);
}

FUNCTION Pooled combine(Pooled a, Pooled b)
{
    EXACT double sum = F64(a.y, a.x) + F64(b.y, b.x);
    EXACT double shrunk = F64(a.w, a.z) + F64(b.w, b.z);
    return two_sums(sum, shrunk);
}

// The shrunk sum has lost the smallest cells, so it serves only where the other has overflowed.
FUNCTION double average_of(double sum, double shrunk, double cells)
{
    double average = exact_quotient(is_finite(sum) ? sum : shrunk, cells);
    double largest = F64(0x7befffffu, 0xffffffffu); // DBL_MAX * 2^-64
    EXACT double grown = fmin(fmax(average, -largest), largest) * POWER_OF_TWO(64);
    return is_finite(sum) ? average : is_finite(shrunk) ? grown : shrunk;
}

FUNCTION void write_pooled(ENV, Output place, uint y_at, Pooled pooled, Window d, Window h,
                           Window w)
{
    EXACT double cells = to_double(d.counted) * to_double(h.counted) * to_double(w.counted);
    SET_PAIR(PAIR(y, y_at), as_bits(average_of(F64(pooled.y, pooled.x), F64(pooled.w, pooled.z),
                                               fmax(cells, to_double(1)))));
}

#include "pool/reduce.h"

#include "main.h"
