// work.h, with a chunk of boxes in shared memory, which each invocation tests its own box against.
// The kernel's Shared has a Chunk called `chunk`.
#include "nms/work.h"

#include "nms/box.h"
#include "nms/round.h"

FUNCTION void stage_box(ENV, uint lane, Box box)
{
    lds.chunk.corners[lane] = box.corners;
    if (SPEC_GROUPED != 0u) {
        lds.chunk.group_lows[lane] = box.group_low;
        lds.chunk.group_highs[lane] = box.group_high;
    }
    if (SPEC_ROTATED != 0u)
        lds.chunk.places[lane] = box.place;
}

FUNCTION Box staged_box(ENV, uint at)
{
    Box box;
    box.corners = lds.chunk.corners[at];
    box.group_low = SPEC_GROUPED != 0u ? lds.chunk.group_lows[at] : 0u;
    box.group_high = SPEC_GROUPED != 0u ? lds.chunk.group_highs[at] : 0u;
    box.place = SPEC_ROTATED != 0u ? lds.chunk.places[at] : 0u;
    return box;
}

// Of the staged boxes from `first` on that `wanted` has a bit for: which would suppress this box,
// and which are of its group.
FUNCTION uint2 test_word(ENV, NmsRound current, Box box, uint first, uint wanted)
{
    bool is_agnostic = params.is_agnostic != 0u;
    uint rivals = 0u;
    uint kin = 0u;
    for (; wanted != 0u; wanted &= wanted - 1u) {
        uint bit = lowest_bit(wanted);
        Box other = staged_box(env, first + bit);
        kin |= to_uint(same_group(other, box)) << bit;
        if ((same_group(other, box) || is_agnostic) &&
            iou_exceeds(shared_areas(env, current.image, other, box), current.iou_limit))
            rivals |= 1u << bit;
    }
    return UINT2(rivals, kin);
}

// A tally after some boxes are kept, given what test_word() found of them.
FUNCTION uint add_to_tally(uint tally, uint2 found)
{
    return (tally + popcount(found.y)) | (found.x != 0u ? STRUCK : 0u);
}
