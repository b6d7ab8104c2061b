// The candidates that a launch decides on.
//
// A tile's round has a list of edges, in no order. An edge joins a box to a word of 32 earlier
// boxes of the tile: it says which of those, if kept, would suppress it. Most boxes have a few.

#define EDGE(image, at) WORK_PAIR(image, rest, at)

STRUCT(NmsRound)
{
    uint image;
    uint first;
    uint count; // 0 if no candidate is left, or the output is full
    uint kept_before;
    Bits iou_limit;
    uint taking_part; // in all rounds
};

FUNCTION uint2 make_edge(uint box, uint word, uint rivals)
{
    return UINT2(box | word << 16, rivals);
}

FUNCTION NmsRound find_round(ENV, uint image)
{
    NmsRound current;
    current.image = image;
    current.first = params.round_first;
    current.kept_before = params.round > 0u ? WORK_WORD(image, kept_before, params.round) : 0u;
    uint2 head = WORK_PAIR(image, header, PASSING / 2u);
    current.taking_part = min(head.x, params.most_candidates);
#ifdef IN_F64
    current.iou_limit = READ_IOU_LIMIT(image);
#else
    current.iou_limit = head.y;
#endif
    uint end = min(current.taking_part, current.first + params.round_size);
    current.count =
        end > current.first && current.kept_before < params.max_kept ? end - current.first : 0u;
    return current;
}

// A group's candidates, one for each invocation, and which of so many tasks it has for them.
STRUCT(Strip)
{
    uint image;
    uint first; // within the round
    uint task;
};

FUNCTION Strip find_strip(ENV, uint group, uint tasks)
{
    uint strips = divide_up(params.round_size, GROUP_SIZE);
    uint strip_in_all = group / tasks;
    Strip strip;
    strip.task = group - strip_in_all * tasks;
    strip.image = strip_in_all / strips;
    strip.first = (strip_in_all - strip.image * strips) * GROUP_SIZE;
    return strip;
}

FUNCTION bool suppresses(ENV, NmsRound current, Box kept, Box later)
{
    return are_comparable(env, kept, later) &&
           iou_exceeds(shared_areas(env, current.image, kept, later), current.iou_limit);
}

// The cheap test that most pairs fail: a rival reaches past each side of a box's core_of(). It is 1
// or 0, as compilers make a branch or a select of each &&.
FUNCTION uint spans(float4 rival, float4 core)
{
    return to_uint(rival.x <= core.z) & to_uint(rival.y <= core.w) & to_uint(rival.z >= core.x) &
           to_uint(rival.w >= core.y);
}
