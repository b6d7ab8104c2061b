// The candidates that a launch decides on. If the round has a bit matrix, that has a row for each
// 32 candidates and a word in the row for each candidate: which of those 32, if kept, would
// suppress this later one.

#define MATRIX_WORD(image, row, box) WORK_WORD(image, rest, (row)*params.round_size + (box))

STRUCT(NmsRound)
{
    uint image;
    uint first;
    uint count; // 0 if no candidate is left, or the output is full
    uint kept_before;
    uint iou_limit;
};

FUNCTION NmsRound find_round(ENV, uint image)
{
    NmsRound current;
    current.image = image;
    current.first = params.round_first;
    current.kept_before = WORK_WORD(image, kept_before, params.round);
    current.iou_limit = WORK_WORD(image, header, IOU_LIMIT);
    uint end = min(taking_part(env, image), current.first + params.round_size);
    current.count =
        end > current.first && current.kept_before < params.max_kept ? end - current.first : 0u;
    return current;
}
