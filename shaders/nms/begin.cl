// Fills in the header of each image, from the description or from the inputs that stand in for it.
// An invocation owns an image.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, valid_count) READ(1, thresholds) WRITE(2, work)
#include "nms/work.h"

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

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group * GROUP_SIZE + lane;
    if (image >= params.images)
        return;
    uint2 wide_iou = UINT2(params.iou_low, params.iou_high);
    uint2 wide_score = UINT2(params.score_low, params.score_high);
    if (params.thresholds.bytes != 0u) {
        uint at = image * params.thresholds.image_stride;
        wide_iou = WIDE_NUMBER(thresholds, thresholds, at);
        wide_score = WIDE_NUMBER(thresholds, thresholds, at + params.thresholds.number_stride);
    }
    write_wide_thresholds(env, image, wide_iou, wide_score);
    uint iou = float_of_wide(wide_iou);
    uint score = float_of_wide(wide_score);
    uint valid = params.box_count;
    if (params.valid_count.bytes != 0u)
        valid = clamped_count(WORD(valid_count, image * params.valid_count.image_stride), valid);

    // > t is >= the float after t, and >= t is > the float before it.
    int lowest =
        is_nan(score) ? 0x7fffffff : ordered(score) + (params.score_inclusive != 0u ? 0 : 1);
    uint limit = clamped_count(is_nan(iou) ? NAN_BITS : iou, as_uint(1.0f));
    WORK_WORD(image, header, PASSING) = 0u;
    WORK_WORD(image, header, LOOSE_BOXES) = 0u;
    WORK_WORD(image, header, VALID_BOXES) = valid;
    WORK_WORD(image, header, LOWEST_SCORE) = to_uint(lowest);
    WORK_WORD(image, header, LOWEST_LOGIT) =
        to_uint(params.has_logits != 0u ? find_lowest_logit(lowest) : lowest);
    WORK_WORD(image, header, IOU_LIMIT) = limit - params.iou_inclusive;
    WORK_WORD(image, kept_before, 0u) = 0u;
}

#include "main.h"
