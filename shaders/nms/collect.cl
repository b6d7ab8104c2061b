// Lists the candidates that pass the score threshold. This is the one launch that reads all the
// scores, as quads along the axis that is inner in memory. A team of invocations owns a box, or
// four, and each member every team-th quad of those.
//
// A group counts its candidates, claims room for them with one atomic, and writes them. The order
// of the list varies from run to run, but the sort that follows erases it.
#include "prelude.h"

STRUCT(Harvest)
{
    uint2 entries[4u * GROUP_SIZE]; // for each member, its best class of each box
    uint weights[4u * GROUP_SIZE];  // in the same places, which spares a Mali's registers
    uint valid_boxes;               // the image's Sieve, likewise
    int lowest_score;
    int lowest_logit;
    uint low_words[1];
    uint counts[2]; // in turn, so that one is cleared while the other is in use
    uint start;
};

#define Shared Harvest
#define LOW_WORDS 0u
#include "nms/scores.h"

#include "common/shared_entries.h"

#define BOXES_ARE_INNER (params.boxes_are_inner != 0u)

// Score `bit` of a turn is lane bit % 4 of quad bit / 4.
STRUCT(Turn)
{
    uint box; // of its first score
    uint class_number;
    uint place; // of that box, in this member's part of the tile
    int hope;   // the lowest rank of a held score that may pass
    uint4 a, b, c, d;
};

FUNCTION uint box_step(ENV, uint bit)
{
    return bit % 4u * params.boxes_are_inner;
}

FUNCTION uint box_of(ENV, Turn turn, uint bit)
{
    return turn.box + box_step(env, bit);
}

FUNCTION uint place_of(ENV, Turn turn, uint bit)
{
    return turn.place + box_step(env, bit);
}

FUNCTION uint class_of(ENV, Turn turn, uint bit)
{
    uint quads = bit / 4u * params.team;
    uint within_classes = 4u * quads + bit % 4u;
    return turn.class_number + (BOXES_ARE_INNER ? quads : within_classes);
}

FUNCTION uint4 load_whole(ENV, uint image, Turn turn, uint bit)
{
    uint box = min(turn.box, params.box_count - (BOXES_ARE_INNER ? 4u : 1u));
    uint number = min(class_of(env, turn, bit), params.classes.value - (BOXES_ARE_INNER ? 1u : 4u));
    return LOAD_ALIGNED4(scores, SPEC_SCORE_BYTES, offset_in(params.scores, image, box, number));
}

FUNCTION uint4 load_apart(ENV, uint image, Turn turn, uint bit)
{
    uint box = min(turn.box, params.box_count - 1u);
    uint number = min(class_of(env, turn, bit), params.classes.value - 1u);
    uint later_boxes = params.box_count - 1u - box;
    uint later_classes = params.classes.value - 1u - number;
    uint later = BOXES_ARE_INNER ? later_boxes : later_classes;
    uint box_stride = params.scores.box_stride, class_stride = params.scores.class_stride;
    uint stride = BOXES_ARE_INNER ? box_stride : class_stride;
    uint at = offset_in(params.scores, image, box, number);
    return UINT4(LOAD(scores, SPEC_SCORE_BYTES, at),
                 LOAD(scores, SPEC_SCORE_BYTES, at + min(1u, later) * stride),
                 LOAD(scores, SPEC_SCORE_BYTES, at + min(2u, later) * stride),
                 LOAD(scores, SPEC_SCORE_BYTES, at + min(3u, later) * stride));
}

// What a turn holds of a score orders as an f32 does. A half needs only a shift for that.
FUNCTION uint held_score(ENV, uint element)
{
    if (SPEC_SCORE_BYTES == 2u)
        return element << 16;
    return decode_score(env, element);
}

FUNCTION uint score_of_held(ENV, uint held)
{
    if (SPEC_SCORE_BYTES == 2u)
        return decode_score(env, held >> 16);
    return held;
}

// Rounding keeps the order, so what a turn holds reaches this if its score reaches `lowest`.
FUNCTION int held_rank(ENV, int lowest)
{
    if (SPEC_SCORE_BYTES != 2u)
        return lowest;
    uint bits = from_ordered(max(lowest, -to_int(INFINITY_BITS)));
    return ordered(held_score(env, narrow(bits, 2u, params.scores.kind == NUMBER_BF16)));
}

FUNCTION uint4 hold_four(ENV, uint4 quad)
{
    return UINT4(held_score(env, quad.x), held_score(env, quad.y), held_score(env, quad.z),
                 held_score(env, quad.w));
}

// Places past the end repeat the last, so that no load is under a branch of its own.
FUNCTION Turn with_scores(ENV, uint image, Turn turn)
{
    if (params.has_quads != 0u &&
        IS_ALIGNED4(scores, SPEC_SCORE_BYTES, image * params.scores.image_stride)) {
        turn.a = load_whole(env, image, turn, 0u);
        turn.b = load_whole(env, image, turn, 4u);
        turn.c = load_whole(env, image, turn, 8u);
        turn.d = load_whole(env, image, turn, 12u);
    } else {
        turn.a = load_apart(env, image, turn, 0u);
        turn.b = load_apart(env, image, turn, 4u);
        turn.c = load_apart(env, image, turn, 8u);
        turn.d = load_apart(env, image, turn, 12u);
    }
    turn.a = hold_four(env, turn.a);
    turn.b = hold_four(env, turn.b);
    turn.c = hold_four(env, turn.c);
    turn.d = hold_four(env, turn.d);
    return turn;
}

FUNCTION uint read_objectness(ENV, uint image, Turn turn, uint bit)
{
    uint box = min(box_of(env, turn, bit), params.box_count - 1u);
    return NUMBER(objectness, objectness, offset_in(params.objectness, image, box, 0u));
}

FUNCTION uint reaching_four(uint4 quad, int lowest)
{
    return (ordered(quad.x) >= lowest ? 1u : 0u) | (ordered(quad.y) >= lowest ? 2u : 0u) |
           (ordered(quad.z) >= lowest ? 4u : 0u) | (ordered(quad.w) >= lowest ? 8u : 0u);
}

// A product with a weight from 0 to 1 cannot pass a positive threshold unless the score does.
FUNCTION int lowest_hopeful(ENV, Cutoffs lowest, uint heaviest)
{
    bool is_product = params.objectness.bytes != 0u && params.has_logits == 0u;
    bool may_rise = is_product && (lowest.score <= 0 || heaviest > as_uint(1.0f));
    return held_rank(env, may_rise ? LOWEST_RANK : lowest.logit);
}

// A bit for each score that may pass. For most, this is all the work that is done.
FUNCTION uint find_hopeful(ENV, Turn turn)
{
    uint hopeful = reaching_four(turn.a, turn.hope) | reaching_four(turn.b, turn.hope) << 4 |
                   reaching_four(turn.c, turn.hope) << 8 | reaching_four(turn.d, turn.hope) << 12;
    uint classes = params.classes.value;
    uint quads =
        to_uint(class_of(env, turn, 0u) < classes) + to_uint(class_of(env, turn, 4u) < classes) +
        to_uint(class_of(env, turn, 8u) < classes) + to_uint(class_of(env, turn, 12u) < classes);
    return hopeful & low_bits(4u * quads);
}

// no_entry() if the score does not pass.
FUNCTION Entry judge(ENV, Turn turn, uint bit)
{
    uint box = box_of(env, turn, bit);
    uint number = class_of(env, turn, bit);
    if (box >= lds.valid_boxes || number >= params.classes.value ||
        number == params.background_class)
        return no_entry();
    uint4 of_each = UINT4(component(turn.a, bit), component(turn.b, bit), component(turn.c, bit),
                          component(turn.d, bit));
    Cutoffs lowest;
    lowest.score = lds.lowest_score;
    lowest.logit = lds.lowest_logit;
    uint score = judge_score(env, lowest, score_of_held(env, component(of_each, bit / 4u)),
                             lds.weights[place_of(env, turn, bit)]);
    return choose(is_nan(score), no_entry(), entry_of(env, score, box, number));
}

// Returns where in the list the invocation's `count` entries go.
FUNCTION uint claim_room(ENV, uint image, uint lane, uint count, uint parity)
{
    uint before = count > 0u ? atomic_add_to(lds.counts[parity], count) : 0u;
    group_barrier();
    if (lane == 0u) {
        uint total = lds.counts[parity];
        lds.start = total > 0u ? atomic_add_to(WORK_WORD(image, header, PASSING), total) : 0u;
        lds.counts[1u - parity] = 0u;
    }
    group_barrier();
    return lds.start + before;
}

// With best_class_only, this keeps the best in the member's own places, and lists none yet.
FUNCTION void take_turn(ENV, uint image, Turn turn, uint lane, uint parity)
{
    uint passing = 0u;
    for (uint left = find_hopeful(env, turn); left != 0u; left &= left - 1u) {
        uint bit = lowest_bit(left);
        Entry entry = judge(env, turn, bit);
        uint place = place_of(env, turn, bit);
        if (params.best_class_only != 0u)
            tile_put(env, place, better_of(entry, tile_get(env, place)));
        else
            passing |= to_uint(entry.index != NO_INDEX) << bit;
    }
    uint at = claim_room(env, image, lane, popcount(passing), parity);
    for (; passing != 0u; passing &= passing - 1u)
        write_entry(env, image, at++, judge(env, turn, lowest_bit(passing)));
}

// Leaves each box's best entry in the first member's place. Returns how many of this lane's pass.
FUNCTION uint join_members(ENV, uint lane, uint count, uint apart)
{
    uint passing = 0u;
    for (uint box = lane; box < count; box += GROUP_SIZE) {
        Entry best = tile_get(env, box);
        for (uint member = 1u; member < params.team; member++)
            best = better_of(best, tile_get(env, member * apart + box));
        tile_put(env, box, best);
        passing += to_uint(best.index != NO_INDEX);
    }
    return passing;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    Sieve sieve = find_sieve(env, image);
    // Neighbouring lanes read neighbouring memory: boxes, or else classes.
    uint boxes_each = BOXES_ARE_INNER ? 4u : 1u;
    uint classes_each = BOXES_ARE_INNER ? 1u : 4u;
    uint boxes = GROUP_SIZE / params.team * boxes_each;
    uint abreast = BOXES_ARE_INNER ? GROUP_SIZE / params.team : params.team;
    uint member = BOXES_ARE_INNER ? lane / abreast : lane & (abreast - 1u);
    uint own_box = boxes_each * (BOXES_ARE_INNER ? lane & (abreast - 1u) : lane / abreast);
    uint first_box = (group - image * params.groups_per_image) * boxes;
    Turn turn;
    turn.box = first_box + own_box;
    turn.place = member * boxes + own_box;
    uint heaviest = 0u;
    for (uint i = 0u; i < boxes_each; i++) {
        uint objectness = 0u;
        if (params.objectness.bytes != 0u)
            objectness = read_objectness(env, image, turn, i);
        heaviest = max(heaviest, objectness);
        lds.weights[turn.place + i] = box_weight(env, sieve.lowest, objectness);
        tile_put(env, turn.place + i, no_entry());
    }
    turn.hope = lowest_hopeful(env, sieve.lowest, heaviest);
    if (lane == 0u) {
        lds.counts[0] = 0u;
        lds.valid_boxes = sieve.boxes;
        lds.lowest_score = sieve.lowest.score;
        lds.lowest_logit = sieve.lowest.logit;
    }
    group_barrier();

    turn.class_number = member * classes_each;
    uint classes_in_turn = COLLECT_QUADS * params.team * classes_each;
    uint turns = 0u;
    for (; turns * classes_in_turn < params.classes.value; turns++) {
        turn = with_scores(env, image, turn);
        take_turn(env, image, turn, lane, turns % 2u);
        turn.class_number += classes_in_turn;
    }

    uint waiting = params.best_class_only != 0u ? min(boxes, params.box_count - first_box) : 0u;
    uint passing = join_members(env, lane, waiting, boxes);
    uint at = claim_room(env, image, lane, params.has_holes != 0u ? 0u : passing, turns % 2u);
    for (uint box = lane; box < waiting; box += GROUP_SIZE) {
        Entry best = tile_get(env, box);
        if (params.has_holes != 0u || best.index != NO_INDEX)
            write_entry(env, image, params.has_holes != 0u ? first_box + box : at++, best);
    }
}

#include "main.h"
