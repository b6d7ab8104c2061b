// Turns y from the maximum of each window into x where that ties with it, and a filler elsewhere.
// An invocation owns one element.
//
// Built ahead: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, x) WRITE(1, y)
#include "common/points.h"

#include "common/keys.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint point = group * GROUP_SIZE + lane;
    if (point >= params.points)
        return;
    uint4 at = walk_to(env, point);
    if (SPEC_ELEMENT_BYTES == 8u) {
        uint2 own = PAIR(x, at.x);
        uint2 best = PAIR(y, at.y);
        bool is_lower = wide_key_is_below(wide_key_of(params.key, best.y, best.x),
                                          wide_key_of(params.key, own.y, own.x));
        SET_PAIR(PAIR(y, at.y), is_lower ? UINT2(params.filler_low, params.filler_high) : own);
        return;
    }
    uint centre = LOAD(x, SPEC_ELEMENT_BYTES, at.x);
    bool is_peak = key_of(params.key, SPEC_ELEMENT_BYTES, centre) ==
                   key_of(params.key, SPEC_ELEMENT_BYTES, LOAD(y, SPEC_ELEMENT_BYTES, at.y));
    STORE(y, SPEC_ELEMENT_BYTES, at.y, is_peak ? centre : FILLER);
}

#include "main.h"
