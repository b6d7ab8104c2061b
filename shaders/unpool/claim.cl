// Leaves in each cell's word, which is zero, one more than the number of the last point that names
// it. An invocation owns a point.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, indices) WRITE(1, claims) WRITE(2, fault)
#include "unpool/cells.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint point = group * GROUP_SIZE + lane;
    if (point >= params.points)
        return;
    uint cell = find_cell(env, walk_to(env, point));
    if (cell != NO_INDEX)
        atomic_raise_to(WORD(claims, cell), point + 1u);
}

#include "main.h"
