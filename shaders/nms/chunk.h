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

// Of the staged boxes from `first` on that `wanted` has a bit for, those that would suppress this
// one. Few even come near it, and finding those takes no branch.
FUNCTION uint find_rivals(ENV, NmsRound current, Box held, uint first, uint wanted)
{
    if (wanted == 0u)
        return 0u;
    float4 core = core_of(own_box(env, current, held).corners, current.iou_limit);
    uint near = 0u;
    for (uint at = first; at < first + 32u; at += 8u) {
        near >>= 8;
        UNROLL
        for (uint i = 0u; i < 8u; i++)
            near |= spans(lds.chunk.corners[at + i], core) << (24u + i);
    }
    uint rivals = 0u;
    for (near &= wanted; near != 0u; near &= near - 1u) {
        Box rival = staged_box(env, first + lowest_bit(near));
        if (suppresses(env, current, rival, own_box(env, current, held)))
            rivals |= near & (0u - near);
    }
    return rivals;
}
