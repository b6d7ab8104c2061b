// finish.cl for the other three outputs of multiclass NMS, as a kernel has only four bindings.
//
// Built ahead: SPEC_ROTATED=0,1 SPEC_WIDE=0,1
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, work) WRITE(1, classes) WRITE(2, boxes) WRITE(3, truncated)
#include "nms/work.h"

#include "nms/output.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Output slot = find_output(env, group * GROUP_SIZE + lane);
    if (slot.row == params.images)
        return;
    if (slot.rank == 0u)
        WORD(truncated, slot.row) =
            to_uint(WORK_WORD(slot.image, header, PASSING) > params.most_candidates);
    if (params.max_output == 0u)
        return;
    bool is_kept = slot.place != NO_INDEX;
    uint class_number = is_kept ? WORK_WORD(slot.image, groups, 2u * slot.place) : NO_INDEX;
    WRITE_INDEX(classes, slot.at, class_number);
    uint words = SPEC_WIDE != 0u ? 2u : 1u; // in a number
    uint first = slot.at * (SPEC_ROTATED != 0u ? 5u : 4u) * words;
    for (uint i = 0u; i < words; i++) {
        STORE4(boxes, 4u, first + 4u * i,
               is_kept ? WORK_QUAD(slot.image, shown, words * slot.place + i)
                       : UINT4(0u, 0u, 0u, 0u));
        if (SPEC_ROTATED != 0u)
            WORD(boxes, first + 4u * words + i) =
                is_kept ? WORK_WORD(slot.image, turns, words * (4u * slot.place + 2u) + i) : 0u;
    }
}

#include "main.h"
