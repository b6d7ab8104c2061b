// One invocation makes as many passes as it is told. Each changes a hash, from which the host
// counts them.
#include "prelude.h"

#include "probe/words.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint passes = lane == 0u ? WORD(given, 0u) : 0u;
    uint hash = 1u;
    for (uint pass = 0u; pass < passes; pass++)
        hash = hash * 1664525u + 1013904223u;
    WORD(found, lane) = hash;
}

#include "main.h"
