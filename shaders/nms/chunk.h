// work.h, with a chunk of boxes in shared memory, which each invocation tests its own box against.
// The kernel's Shared has a Chunk called `chunk`.
#include "nms/work.h"

#include "nms/box.h"
#include "nms/round.h"

// A rotated test needs nearly all of a Mali's registers. So there an invocation holds only its
// box's place, and reads the rest again for each use.
FUNCTION Box own_box(ENV, NmsRound current, Box held)
{
    if (HAS_BOUNDS)
        return read_box(env, current.image, held.place);
    return held;
}

FUNCTION void stage_box(ENV, uint lane, Box box)
{
    lds.chunk.corners[lane] = box.corners;
    if (SPEC_GROUPED != 0u) {
        lds.chunk.group_lows[lane] = box.group_low;
        lds.chunk.group_highs[lane] = box.group_high;
    }
    if (HAS_BOUNDS)
        lds.chunk.places[lane] = box.place;
}

FUNCTION Box staged_box(ENV, uint at)
{
    Box box;
    box.corners = lds.chunk.corners[at];
    box.group_low = SPEC_GROUPED != 0u ? lds.chunk.group_lows[at] : 0u;
    box.group_high = SPEC_GROUPED != 0u ? lds.chunk.group_highs[at] : 0u;
    box.place = HAS_BOUNDS ? lds.chunk.places[at] : 0u;
    return box;
}

// Of the staged boxes from `first` on that `wanted` has a bit for: which would suppress this box,
// and which are of its group. Few boxes even touch, and finding those takes no branch.
FUNCTION uint2 test_word(ENV, NmsRound current, Box held, uint first, uint wanted)
{
    if (wanted == 0u)
        return UINT2(0u, 0u);
    Box box = own_box(env, current, held);
    uint touching = 0u;
    uint kin = 0u;
    for (uint bit = 0u; bit < 32u; bit++) {
        Box other = staged_box(env, first + bit);
        float4 a = other.corners;
        float4 b = box.corners;
        bool touches = HAS_BOUNDS ? aligned_areas(a, b).x != 0.0f
                                  : a.x <= b.z && b.x <= a.z && a.y <= b.w && b.y <= a.w;
        touching |= touches ? 1u << bit : 0u;
        kin |= same_group(other, box) ? 1u << bit : 0u;
    }
    uint rivals = 0u;
    kin &= wanted;
    touching &= params.is_agnostic != 0u ? wanted : kin;
    for (; touching != 0u; touching &= touching - 1u) {
        uint bit = lowest_bit(touching);
        real2 areas = areas_in_bounds(env, current.image, staged_box(env, first + bit), box);
        if (iou_exceeds(areas, current.iou_limit))
            rivals |= 1u << bit;
    }
    return UINT2(rivals, kin);
}

// A tally after some boxes are kept, given what test_word() found of them.
FUNCTION uint add_to_tally(uint tally, uint2 found)
{
    return (tally + popcount(found.y)) | (found.x != 0u ? STRUCK : 0u);
}
