// Puts each row's random number in `work`, as cpu_draw.cl has no binding left for those.
//
// Built ahead up to AVX2.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(2, randoms) WRITE(3, work)
#include "sample/common.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    for (uint number = group * params.per_item;
         number < min((group + 1) * params.per_item, params.rows); number++)
        WORD(work, number * params.pitch + ROW_UNIFORM) = WORD(randoms, walk_to(env, number).z);
}

#include "main.h"
