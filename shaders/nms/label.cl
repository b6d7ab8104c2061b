// Gives each candidate of multiclass NMS its group, beside its class. An invocation owns one. A
// group of 64 bits stands there as the number of the image's that are lower, which `sorted` has in
// order.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, groups) READ(1, sorted) WRITE(2, work)
#include "nms/work.h"

FUNCTION uint count_lower(ENV, uint image, uint2 group)
{
    uint low = 0u;
    for (uint high = params.box_count; low < high;) {
        uint middle = (low + high) / 2u;
        uint next = middle + 1u;
        bool is_lower = wide_is_below(PAIR(sorted, image * params.box_count + middle), group);
        low = is_lower ? next : low;
        high = is_lower ? high : middle;
    }
    return low;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint place = (group - image * params.groups_per_image) * GROUP_SIZE + lane;
    if (place >= taking_part(env, image))
        return;
    uint at = offset_in(params.groups, image, WORK_WORD(image, indices, place), 0u);
    WORK_WORD(image, groups, 2u * place + 1u) =
        params.groups.bytes == 8u ? count_lower(env, image, PAIR(groups, at)) : WORD(groups, at);
}

#include "main.h"
