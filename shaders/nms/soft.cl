// Soft-NMS. Each pick changes the scores that decide the next, so a group owns an image and makes
// up to params.round_size picks. An invocation owns every GROUP_SIZE-th candidate: in one pass it
// lowers their scores for the latest pick and finds the best of them.
//
// Built ahead: SPEC_GROUPED=1 SPEC_ROTATED=0,1
#include "prelude.h"

#ifndef IN_F64
#define Rank int // as floats.h has it
#endif

STRUCT(Ballot)
{
    Rank scores[GROUP_SIZE];
    uint places[GROUP_SIZE];
};

#define Shared Ballot
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#define IS_GAUSSIAN (params.is_gaussian != 0u)
#include "nms/box.h"

// A score loses the same share of its magnitude, whatever its sign.
FUNCTION Bits lowered(ENV, Bits score, real2 areas)
{
    real iou = exact_quotient(areas.x, areas.y);
    EXACT real weight = 1.0f - iou;
    if (SETTING(sigma) != 0.0f)
        weight = exponential(-exact_quotient(times(iou, iou), SETTING(sigma)));
    EXACT real factor = high_word(score) >= 0x80000000u ? 2.0f - weight : weight;
    Rank product = ordered(as_bits(times(flushed(as_real(score)), factor)));
    Rank least = is_below(product, ordered(score)) ? product : ordered(score);
    // With a select in place of the mask, PoCL 6.0 aborts in LLVM.
    uint if_finite = 0u - to_uint(is_finite(as_real(score)));
    return (from_ordered(least) & if_finite) | (score & ~if_finite);
}

// Applies a pick to an open candidate. False if that closes it.
FUNCTION bool apply_pick(ENV, uint image, Box pick, uint place, uint tally)
{
    Box box = read_box(env, image, place);
    tally += to_uint(pick.group_low == box.group_low);
    if (place == pick.place) {
        tally = STRUCK;
    } else if (are_comparable(env, pick, box)) {
        real2 areas = shared_areas(env, image, pick, box);
        if (iou_exceeds(areas, READ_IOU_LIMIT(image))) {
            Bits score = lowered(env, WORK_BITS(image, scores, place), areas);
            SET_BITS(WORK_BITS(image, scores, place), score);
            tally |= reaches(score, LOWEST_PASSING(image)) ? 0u : STRUCK;
        }
    }
    WORK_WORD(image, tallies, place) = tally;
    return tally < params.max_per_class;
}

// The place of the group's best, or NO_INDEX.
FUNCTION uint elect(ENV, uint lane, Rank score, uint place)
{
    lds.scores[lane] = score;
    lds.places[lane] = place;
    group_barrier();
    for (uint apart = GROUP_SIZE / 2u; apart > 0u; apart /= 2u) {
        uint other = lane + apart;
        if (lane < apart && (is_below(lds.scores[lane], lds.scores[other]) ||
                             (!is_below(lds.scores[other], lds.scores[lane]) &&
                              lds.places[other] < lds.places[lane]))) {
            lds.scores[lane] = lds.scores[other];
            lds.places[lane] = lds.places[other];
        }
        group_barrier();
    }
    place = lds.places[0];
    group_barrier();
    return place;
}

FUNCTION void run(ENV, uint image, uint lane)
{
    uint count = taking_part(env, image);
    uint total = WORK_WORD(image, kept_before, params.round);
    // A round that fell short has left no candidate open.
    uint end = total == params.round_first ? min(total + params.round_size, params.max_kept) : 0u;
    uint latest = total > 0u ? WORK_WORD(image, kept, total - 1u) : NO_INDEX;

    while (total < end) {
        Box pick = no_box();
        if (latest != NO_INDEX)
            pick = read_box(env, image, latest);
        Rank best_score = LOWEST_RANK;
        uint best_place = NO_INDEX;
        for (uint place = lane; place < count; place += GROUP_SIZE) {
            uint tally = WORK_WORD(image, tallies, place);
            if (tally < params.max_per_class &&
                (latest == NO_INDEX || apply_pick(env, image, pick, place, tally))) {
                Rank score = ordered(WORK_BITS(image, scores, place));
                bool is_best = is_below(best_score, score);
                best_place = is_best ? place : best_place;
                best_score = is_best ? score : best_score;
            }
        }
        latest = elect(env, lane, best_score, best_place);
        if (lane == 0u && latest != NO_INDEX)
            WORK_WORD(image, kept, total) = latest;
        end = latest == NO_INDEX ? 0u : end;
        total += to_uint(latest != NO_INDEX);
    }
    if (lane == 0u)
        WORK_WORD(image, kept_before, params.round + 1u) = total;
}

#include "main.h"
