// Counts the selected values that take part, and turns the rest into padding. An invocation owns
// one of them. `count` starts at zero.
//
// Built ahead: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, values) WRITE(1, indices) READ(2, valid_count) WRITE(3, count)
#include "common/points.h"

#include "common/halves.h"
#include "common/keys.h"

FUNCTION bool takes_part(ENV, uint4 at)
{
    if (params.has_valid_count != 0u &&
        params.first_position + at.w >= clamped_count(WORD(valid_count, at.y), NO_INDEX))
        return false;
    if (params.has_threshold == 0u)
        return true;
    if (SPEC_ELEMENT_BYTES == 8u) {
        uint2 element = PAIR(values, at.x);
        return wide_key_is_below(wide_key_of(params.key, element.y, element.x),
                                 UINT2(params.threshold_key, params.threshold_key_low));
    }
    uint element = LOAD(values, SPEC_ELEMENT_BYTES, at.x);
    bool is_float = params.key.negative_mask != 0u;
    uint value = is_float ? widen(element, SPEC_ELEMENT_BYTES, params.is_bf16 != 0u)
                          : element << (32u - 8u * min(to_uint(SPEC_ELEMENT_BYTES), 4u));
    return key_of(params.key, 4u, value) < params.threshold_key;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint point = group * GROUP_SIZE + lane;
    if (point >= params.points)
        return;
    uint4 at = walk_to(env, point);
    if (takes_part(env, at)) {
        atomic_add_to(WORD(count, at.z), 1u);
        return;
    }
    if (SPEC_ELEMENT_BYTES == 8u)
        SET_PAIR(PAIR(values, at.x), UINT2(0u, 0u));
    else
        STORE(values, SPEC_ELEMENT_BYTES, at.x, 0u);
    for (uint word = 0u; word < params.index_words; word++)
        WORD(indices, at.x * params.index_words + word) = NO_INDEX;
}

#include "main.h"
