// An invocation owns a pair of floats. It gives their sum, product and quotient, and a bit each for
// whether the first is less than the second, and differs from itself.
#include "prelude.h"

#include "probe/words.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint at = group * GROUP_SIZE + lane;
    float a = as_float(WORD(given, 2u * at));
    float b = as_float(WORD(given, 2u * at + 1u));
    EXACT float sum = a + b;
    EXACT float product = a * b;
    SET_QUAD(QUAD(found, at), UINT4(as_uint(sum), as_uint(product), as_uint(a / b),
                                    to_uint(a < b) | to_uint(a != a) << 1));
}

#include "main.h"
