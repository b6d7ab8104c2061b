// The candidates that a launch decides on.
//
// A tile's round has a bit matrix, with a row for each 128 candidates and a quad in the row for
// each candidate: which of those 128, if kept, would suppress this later one. Nearly all quads are
// empty. Only the others are written, and the candidate's tally has a bit for each of their rows.

#define MATRIX_QUAD(image, row, box) WORK_QUAD(image, rest, (row)*params.round_size + (box))

STRUCT(NmsRound)
{
    uint image;
    uint first;
    uint count; // 0 if no candidate is left, or the output is full
    uint kept_before;
    Bits iou_limit;
    uint taking_part; // in all rounds
};

FUNCTION NmsRound find_round(ENV, uint image)
{
    NmsRound current;
    current.image = image;
    current.first = params.round_first;
    current.kept_before = WORK_WORD(image, kept_before, params.round);
    current.iou_limit = READ_IOU_LIMIT(image);
    current.taking_part = taking_part(env, image);
    uint end = min(current.taking_part, current.first + params.round_size);
    current.count =
        end > current.first && current.kept_before < params.max_kept ? end - current.first : 0u;
    return current;
}

FUNCTION bool suppresses(ENV, NmsRound current, Box kept, Box later)
{
    return (same_group(kept, later) || params.is_agnostic != 0u) &&
           iou_exceeds(shared_areas(env, current.image, kept, later), current.iou_limit);
}
