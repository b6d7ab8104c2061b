// collect.cl for scores of 64 bits that are only ordered, and so need no f64 arithmetic. An
// invocation owns a box.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, scores) WRITE(2, work) WRITE(3, list)
#include "nms/work.h"

#include "nms/wide_candidate.h"

#define NO_SCORE UINT2(0u, 0x7ff80000u)

// NO_SCORE if it does not pass.
FUNCTION uint2 judge_pair(ENV, uint image, uint box, uint class_number)
{
    uint2 score = PAIR(scores, offset_in(params.scores, image, box, class_number));
    bool fails = wide_is_nan(score) || class_number == params.background_class ||
                 wide_is_below(wide_ordered(score), WIDE_HEADER(image, WIDE_LOWEST_SCORE));
    return fails ? NO_SCORE : score;
}

FUNCTION void list_candidate(ENV, uint image, uint2 score, uint box, uint class_number)
{
    if (wide_is_nan(score))
        return;
    uint at = atomic_add_to(WORK_WORD(image, header, PASSING), 1u);
    SET_QUAD(QUAD(list, image * params.list_pitch + at),
             make_wide_candidate(env, score, box, class_number));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint box = (group - image * params.groups_per_image) * GROUP_SIZE + lane;
    if (box >= WORK_WORD(image, header, VALID_BOXES))
        return;
    uint2 best = NO_SCORE;
    uint best_class = 0u;
    for (uint number = 0u; number < params.classes.value; number++) {
        uint2 score = judge_pair(env, image, box, number);
        if (params.best_class_only == 0u) {
            list_candidate(env, image, score, box, number);
        } else if (!wide_is_nan(score) &&
                   (wide_is_nan(best) || wide_is_below(wide_ordered(best), wide_ordered(score)))) {
            best = score;
            best_class = number;
        }
    }
    list_candidate(env, image, best, box, best_class);
}

#include "main.h"
