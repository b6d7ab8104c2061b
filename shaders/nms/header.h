// The header of an image, which the first launch with a place for it fills in.

#define GIVEN_IOU UINT2(params.iou_low, params.iou_high)
#define GIVEN_SCORE UINT2(params.score_low, params.score_high)

// > t is >= the float after t, and >= t is > the float before it.
FUNCTION int find_lowest_score(ENV, uint2 threshold)
{
    uint score = float_of_wide(threshold);
    return is_nan(score) ? 0x7fffffff : ordered(score) + (params.score_inclusive != 0u ? 0 : 1);
}

// The lowest logit whose sigmoid passes, so that no other launch need compute one to know that.
FUNCTION int find_lowest_logit(int lowest_score)
{
    int low = -to_int(INFINITY_BITS);
    int high = to_int(INFINITY_BITS) + 1;
    while (low < high) {
        int middle = to_int(to_uint(low) + (to_uint(high) - to_uint(low)) / 2u);
        if (reaches(as_uint(sigmoid(as_float(from_ordered(middle)))), lowest_score))
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

FUNCTION void write_wide_thresholds(ENV, uint image, uint2 iou, uint2 score)
{
    uint2 one = UINT2(0u, 0x3ff00000u);
    iou = wide_is_nan(iou) || wide_is_below(one, iou) ? one : iou;
    iou = iou.y >= 0x80000000u ? UINT2(0u, 0u) : iou;
    SET_PAIR(WIDE_HEADER(image, WIDE_LOWEST_IOU),
             wide_add(iou, UINT2(1u - params.iou_inclusive, 0u)));
    uint2 lowest = wide_add(wide_ordered(score), UINT2(1u - params.score_inclusive, 0u));
    SET_PAIR(WIDE_HEADER(image, WIDE_LOWEST_SCORE),
             wide_is_nan(score) ? UINT2(0u, 0x7fffffffu) : lowest);
}

// All but VALID_BOXES and LOWEST_LOGIT, which are only for listing the candidates.
FUNCTION void write_header(ENV, uint image, uint2 wide_iou, uint2 wide_score)
{
    write_wide_thresholds(env, image, wide_iou, wide_score);
    uint iou = float_of_wide(wide_iou);
    uint limit = clamped_count(is_nan(iou) ? NAN_BITS : iou, as_uint(1.0f));
    WORK_WORD(image, header, PASSING) = 0u;
    WORK_WORD(image, header, LOOSE_BOXES) = 0u;
    WORK_WORD(image, header, LOWEST_SCORE) = to_uint(find_lowest_score(env, wide_score));
    WORK_WORD(image, header, IOU_LIMIT) = limit - params.iou_inclusive;
    WORK_WORD(image, header, FILED_LEVELS) = 0u;
    WORK_WORD(image, header, FILED_LEVELS + 1u) = 0u;
    WORK_WORD(image, header, FILED_LEVELS + 2u) = 0u;
    WORK_WORD(image, kept_before, 0u) = 0u;
    WORK_WORD(image, edge_counts, 0u) = 0u;
}
