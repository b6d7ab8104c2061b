// Fills in the header of each image, from the description or from the inputs that stand in for it.
// An invocation owns an image.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, valid_count) READ(1, thresholds) WRITE(2, work)
#include "nms/work.h"

#include "nms/header.h"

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

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group * GROUP_SIZE + lane;
    if (image >= params.images)
        return;
    uint2 iou = GIVEN_IOU;
    uint2 score = GIVEN_SCORE;
    if (params.thresholds.bytes != 0u) {
        uint at = image * params.thresholds.image_stride;
        iou = WIDE_NUMBER(thresholds, thresholds, at);
        score = WIDE_NUMBER(thresholds, thresholds, at + params.thresholds.number_stride);
    }
    uint valid = params.box_count;
    if (params.valid_count.bytes != 0u)
        valid = clamped_count(WORD(valid_count, image * params.valid_count.image_stride), valid);
    int lowest = find_lowest_score(env, score);
    write_header(env, image, iou, score);
    WORK_WORD(image, header, VALID_BOXES) = valid;
    WORK_WORD(image, header, LOWEST_LOGIT) =
        to_uint(params.has_logits != 0u ? find_lowest_logit(lowest) : lowest);
}

#include "main.h"
