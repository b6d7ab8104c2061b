// Every invocation adds to one word of shared memory, as often as it is told.
#include "prelude.h"

#define Shared uint
#include "probe/words.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint additions = WORD(given, 0u);
    if (lane == 0u)
        lds = 0u;
    group_barrier();
    for (uint i = 0u; i < additions; i++)
        atomic_add_to(lds, 1u);
    group_barrier();
    if (lane == 0u)
        SET_PAIR(PAIR(found, group), UINT2(lds, additions * GROUP_SIZE));
}

#include "main.h"
