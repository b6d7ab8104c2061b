// collect.cl for any head: up to three levels at once, packed classes, a softmax and thresholds for
// each class. An invocation owns a box, and reads its classes four at a time.
//
// Built ahead.
#include "prelude.h"

// `third` holds the objectness, if there is one.
#define BUFFERS(READ, WRITE) READ(0, first) READ(1, extra) READ(2, third) WRITE(3, work)
#include "nms/work.h"

#ifdef IN_F64
#include "nms/wide_candidate.h"
#else
#include "nms/candidate.h"
#include "nms/header.h"
#endif
#include "nms/class_limits.h"
#include "nms/levels.h"
#include "nms/softmax.h"

STRUCT(Judge)
{
    uint image;
    uint box;
    Cell cell;
    Rank lowest;
    Rank least; // no score, as it is read or as a softmax gives it, passes below this
    Bits objectness;
    real top; // of a softmax
    real total;
};

FUNCTION real4 read_classes(ENV, Cell cell, uint number)
{
    return read_numbers(env, cell, four_from(number, params.classes.value - 1u),
                        params.levels[cell.level].form.class_stride);
}

FUNCTION Judge find_judge(ENV, uint image, uint box)
{
    Judge judge;
    judge.image = image;
    judge.box = box;
    judge.cell = find_cell(env, image, box);
    judge.objectness = NAN_BITS;
    if (params.objectness.bytes != 0u)
        judge.objectness =
            INPUT_BITS(third, objectness, offset_in(params.objectness, image, box, 0u));
    judge.top = judge.total = 1.0f;
#ifdef IN_F64
    judge.lowest = LOWEST_PASSING(image);
    judge.least = params.has_logits != 0u ? LOWEST_RANK : judge.lowest;
#else
    if (params.has_begun != 0u) {
        judge.lowest = read_cutoffs(env, image).score;
        judge.least = read_cutoffs(env, image).logit;
    } else {
        judge.lowest = find_lowest_score(env, GIVEN_SCORE);
        judge.least = params.has_logits != 0u ? find_lowest_logit(judge.lowest) : judge.lowest;
    }
#endif
    if (params.objectness.bytes != 0u && params.has_logits == 0u)
        judge.least = LOWEST_RANK;
    return judge;
}

// The total is 0 for a box with no candidate. Most are known for that by their best class alone.
FUNCTION Judge with_softmax(ENV, Judge judge)
{
    real best = judge.top = -LARGEST_FINITE;
    bool has_number = false;
    for (uint number = 0u; number < params.classes.value; number += 4u) {
        real4 four = read_classes(env, judge.cell, number);
        for (uint i = 0u; i < min(4u, params.classes.value - number); i++) {
            real logit = lane_of(four, i);
            real rival = number + i == params.background_class ? best : logit;
            has_number = has_number || is_finite(logit);
            judge.top = greater_of(judge.top, logit);
            best = greater_of(best, rival);
        }
    }
    judge.total = 0.0f;
    if (!has_number || !is_finite(judge.top) ||
        !reaches(as_bits(times(weight_of(best, judge.top), 1.001f)), judge.least))
        return judge;
    EXACT real total = 0.0f, over = 0.0f;
    for (uint number = 0u; number < params.classes.value; number += 4u) {
        real4 four = read_classes(env, judge.cell, number);
        for (uint i = 0u; i < min(4u, params.classes.value - number); i++)
            ADD_CAREFULLY(real, total, over, counted(weight_of(lane_of(four, i), judge.top)))
    }
    judge.total = total;
    return judge;
}

// What a pair is ordered by, or a NaN if it does not pass.
FUNCTION Bits judge_pair(ENV, Judge judge, real given)
{
    Bits rank = as_bits(given);
    if (params.has_softmax != 0u)
        rank = as_bits(exact_quotient(weight_of(given, judge.top), judge.total));
#ifdef IN_F64
    bool is_weighted = params.objectness.bytes != 0u;
    if (is_nan(rank) || (is_weighted && is_nan(judge.objectness)))
        return NAN_BITS;
    real score = params.has_logits != 0u ? sigmoid(as_real(rank)) : as_real(rank);
    if (is_weighted) {
        real weight = params.has_logits != 0u ? sigmoid(as_real(judge.objectness))
                                              : as_real(judge.objectness);
        score = times(flushed(score), flushed(weight));
        rank = as_bits(score);
    }
    return reaches(as_bits(score), judge.lowest) ? rank : NAN_BITS;
#else
    Cutoffs lowest;
    lowest.score = judge.lowest;
    lowest.logit = judge.least;
    return judge_score(env, lowest, rank, box_weight(env, lowest, judge.objectness));
#endif
}

FUNCTION void list_candidate(ENV, Judge judge, Bits rank, uint class_number)
{
    bool passes = !is_nan(rank) && passes_its_class(env, judge.image, class_number, rank);
    uint at = judge.box;
    if (params.has_holes == 0u && !passes)
        return;
    if (params.has_holes == 0u)
        at = atomic_add_to(WORK_WORD(judge.image, header, PASSING), 1u);
    at += params.list_at + judge.image * params.list_pitch;
#ifdef IN_F64
    SET_QUAD(QUAD(work, at), make_wide_candidate(env, rank, judge.box, class_number));
#else
    SET_PAIR(PAIR(work, at),
             make_candidate(env, rank, judge.box, class_number) | (passes ? 0u : NO_INDEX));
#endif
}

// A bit for each that is worth judging. For most scores, this is all the work that is done.
FUNCTION uint find_hopeful(ENV, Judge judge, real4 four, uint number)
{
    uint below = to_uint(is_below(ordered(as_bits(four.x)), judge.least)) |
                 to_uint(is_below(ordered(as_bits(four.y)), judge.least)) << 1 |
                 to_uint(is_below(ordered(as_bits(four.z)), judge.least)) << 2 |
                 to_uint(is_below(ordered(as_bits(four.w)), judge.least)) << 3;
    below &= params.has_softmax - 1u;
    return ~below & low_bits(min(4u, params.classes.value - number));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint box = params.first_box + (group - image * params.groups_per_image) * GROUP_SIZE + lane;
    if (box >= params.end_box)
        return;
    Judge judge = find_judge(env, image, box);
    bool takes_part = params.has_begun == 0u || box < WORK_WORD(image, header, VALID_BOXES);
    if (takes_part && params.has_softmax != 0u)
        judge = with_softmax(env, judge);
    uint end = takes_part && judge.total != 0.0f ? params.classes.value : 0u;
    Bits best = NAN_BITS;
    uint best_class = 0u;
    for (uint number = 0u; number < end; number += 4u) {
        real4 four = read_classes(env, judge.cell, number);
        for (uint left = find_hopeful(env, judge, four, number); left != 0u; left &= left - 1u) {
            uint own = number + lowest_bit(left);
            Bits rank = judge_pair(env, judge, lane_of(four, own));
            bool passes = !is_nan(rank) && own != params.background_class;
            bool is_best = passes && (is_nan(best) || is_below(ordered(best), ordered(rank)));
            best = is_best ? rank : best;
            best_class = is_best ? own : best_class;
            if (passes && params.best_class_only == 0u)
                list_candidate(env, judge, rank, own);
        }
    }
    if (params.best_class_only != 0u)
        list_candidate(env, judge, best, best_class);
}

#include "main.h"
