// Fills in the header of each image, from the description or from the inputs that stand in for it.
// An invocation owns an image.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) \
    READ(0, valid_count) READ(1, thresholds) WRITE(2, work) READ(3, class_thresholds)
#include "nms/work.h"

#include "nms/header.h"

// Returns a score, as ordered() gives it, that all which pass their class's threshold are well
// above.
FUNCTION int copy_class_limits(ENV, uint image)
{
    int least = to_int(INFINITY_BITS);
    for (uint number = 0u; number < params.classes.value; number++) {
        uint2 limit = WIDE_NUMBER(class_thresholds, side, number * params.side.class_stride);
        SET_PAIR(WORK_PAIR(image, class_limits, number), limit);
        uint narrowed = float_of_wide(limit);
        least = min(least, ordered(is_nan(narrowed) ? INFINITY_BITS : narrowed));
    }
    return least - 64; // a sigmoid may fall by a last place where its logit rises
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
    int logit = params.has_logits != 0u ? find_lowest_logit(lowest) : lowest;
    if (params.has_class_limits != 0u) {
        int least = copy_class_limits(env, image);
        logit = max(logit, params.has_logits != 0u ? find_lowest_logit(least) : least);
    }
    WORK_WORD(image, header, LOWEST_LOGIT) = to_uint(logit);
}

#include "main.h"
