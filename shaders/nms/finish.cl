// Writes indices, count and scores. An invocation owns one place in the output of an image.
//
// Built ahead: SPEC_WIDE=1
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, work) WRITE(1, indices) WRITE(2, count) WRITE(3, scores)
#include "nms/work.h"

#include "nms/output.h"
#include "nms/results.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Output slot = find_output(env, group * GROUP_SIZE + lane);
    if (slot.row == params.images)
        return;
    if (slot.rank == 0u)
        WORD(count, slot.row) = slot.count;
    if (params.max_output != 0u)
        write_result(env, slot.image, slot.place, slot.at);
}

#include "main.h"
