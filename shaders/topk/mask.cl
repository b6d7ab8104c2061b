// Copies x, with a filler in the places of each row past its valid count. An invocation owns one
// element.
//
// Built ahead: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, x) READ(1, valid_count) WRITE(2, y)
#include "common/points.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint point = group * GROUP_SIZE + lane;
    if (point >= params.points)
        return;
    uint4 at = walk_to(env, point);
    bool is_valid = params.first_position + at.w < clamped_count(WORD(valid_count, at.y), NO_INDEX);
    if (SPEC_ELEMENT_BYTES == 8u) {
        WORD(y, 2u * at.z) = is_valid ? WORD(x, 2u * at.x) : params.filler_low;
        WORD(y, 2u * at.z + 1u) = is_valid ? WORD(x, 2u * at.x + 1u) : params.filler_high;
    } else {
        STORE(y, SPEC_ELEMENT_BYTES, at.z, is_valid ? LOAD(x, SPEC_ELEMENT_BYTES, at.x) : FILLER);
    }
}

#include "main.h"
