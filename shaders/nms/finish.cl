// Writes indices, count and scores. An invocation owns one place in the output of an image.
//
// Built ahead: SPEC_WIDE=0,1
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, work) WRITE(1, indices) WRITE(2, count) WRITE(3, scores)
#include "nms/work.h"

#include "nms/output.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Output slot = find_output(env, group * GROUP_SIZE + lane);
    if (slot.row == params.images)
        return;
    if (slot.rank == 0u)
        WORD(count, slot.row) = slot.count;
    if (params.max_output == 0u)
        return;
    uint index = slot.place != NO_INDEX ? WORK_WORD(slot.image, indices, slot.place) : NO_INDEX;
    WRITE_INDEX(indices, slot.at, index);
    if (params.keeps_scores == 0u)
        return;
    if (SPEC_WIDE != 0u) {
        SET_PAIR(PAIR(scores, slot.at), slot.place != NO_INDEX
                                            ? WORK_PAIR(slot.image, scores, slot.place)
                                            : UINT2(0u, 0u));
        return;
    }
    uint score = slot.place != NO_INDEX ? WORK_WORD(slot.image, scores, slot.place) : 0u;
    bool is_logit =
        params.has_logits != 0u && params.objectness.bytes == 0u && params.is_soft == 0u;
    WORD(scores, slot.at) =
        is_logit && slot.place != NO_INDEX ? as_uint(sigmoid(as_float(score))) : score;
}

#include "main.h"
