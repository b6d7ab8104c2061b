// The width that a subgroup claims, and the lanes that it has.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "prelude.h"

#include "probe/words.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint live = subgroupAdd(WORD(given, 0u));
    if (lane == 0u)
        SET_PAIR(PAIR(found, 0u), UINT2(gl_SubgroupSize, live));
}

#include "main.h"
