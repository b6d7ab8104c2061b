// Gives each cell the element that has claimed it, or zero. An invocation owns four cells. Where
// those are words, the claims are in y itself.
#include "prelude.h"

#include "common/params.h"
#include "unpool/params.h"

#define Params UnpoolParams
#define BUFFERS(READ, WRITE) READ(0, x) READ(1, claims) WRITE(2, y)
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/walk.h"

FUNCTION uint2 fetch(ENV, uint claim)
{
    if (claim == 0u)
        return UINT2(0u, 0u);
    uint at = walk_to(env, claim - 1u).x;
    return SPEC_ELEMENT_BYTES == 8u ? PAIR(x, at) : UINT2(LOAD(x, SPEC_ELEMENT_BYTES, at), 0u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = 4u * (group * GROUP_SIZE + lane);
    if (SPEC_ELEMENT_BYTES != 8u && first + 4u <= params.cells) {
        uint4 four = SPEC_ELEMENT_BYTES == 4u ? LOAD4(y, 4u, first) : QUAD(claims, first / 4u);
        STORE4(y, SPEC_ELEMENT_BYTES, first,
               UINT4(fetch(env, four.x).x, fetch(env, four.y).x, fetch(env, four.z).x,
                     fetch(env, four.w).x));
        return;
    }
    for (uint cell = first; cell < min(first + 4u, params.cells); cell++) {
        uint2 element = fetch(env, SPEC_ELEMENT_BYTES == 4u ? WORD(y, cell) : WORD(claims, cell));
        if (SPEC_ELEMENT_BYTES == 8u)
            SET_PAIR(PAIR(y, cell), element);
        else
            STORE(y, SPEC_ELEMENT_BYTES, cell, element.x);
    }
}

#include "main.h"
