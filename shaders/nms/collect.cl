// Lists the candidates that pass the score threshold. This is the one launch that reads all the
// scores. A team of invocations owns a box, and each member every team-th class of it.
//
// A group counts its candidates, claims room for them with one atomic, and writes them. The order
// of the list varies from run to run, but the sort that follows erases it.
#include "prelude.h"

STRUCT(Harvest)
{
    uint best_scores[GROUP_SIZE];
    uint best_classes[GROUP_SIZE];
    uint count;
    uint start;
};

#define Shared Harvest
#define BUFFERS(READ, WRITE) READ(0, scores) READ(1, objectness) WRITE(2, work) WRITE(3, list)
#include "nms/work.h"

#include "nms/candidate.h"

STRUCT(Share)
{
    uint image;
    uint box;
    uint first_class;
    uint end_class; // 0 past the last box
    uint objectness;
    Cutoffs lowest;
};

STRUCT(Found)
{
    uint count;
    uint best_score;
    uint best_class;
};

FUNCTION uint read_score(ENV, Share share, uint class_number)
{
    uint score =
        NUMBER(scores, scores, offset_in(params.scores, share.image, share.box, class_number));
    return judge_score(env, share.lowest,
                       class_number == params.background_class ? NAN_BITS : score,
                       share.objectness);
}

FUNCTION Found with_score(Found found, uint score, uint class_number)
{
    int lead = ordered(score);
    int held = ordered(found.best_score);
    bool wins = !is_nan(score) && (found.count == 0u || lead > held ||
                                   (lead == held && class_number < found.best_class));
    found.best_score = wins ? score : found.best_score;
    found.best_class = wins ? class_number : found.best_class;
    found.count += to_uint(!is_nan(score));
    return found;
}

FUNCTION Share find_share(ENV, uint group, uint slot, uint member)
{
    Share share;
    share.image = group / params.groups_per_image;
    share.box = (group - share.image * params.groups_per_image) * (GROUP_SIZE / params.team) + slot;
    share.first_class = member;
    share.end_class =
        share.box < WORK_WORD(share.image, header, VALID_BOXES) ? params.classes.value : 0u;
    share.lowest = read_cutoffs(env, share.image);
    share.objectness = 0u;
    if (params.objectness.bytes != 0u && share.end_class != 0u)
        share.objectness = NUMBER(objectness, objectness,
                                  offset_in(params.objectness, share.image, share.box, 0u));
    return share;
}

FUNCTION void write_found(ENV, Share share, Found found, uint at)
{
    if (found.count == 1u) {
        SET_PAIR(PAIR(list, at),
                 make_candidate(env, found.best_score, share.box, found.best_class));
    } else if (found.count > 1u) {
        for (uint number = share.first_class; number < share.end_class; number += params.team) {
            uint score = read_score(env, share, number);
            if (!is_nan(score))
                SET_PAIR(PAIR(list, at), make_candidate(env, score, share.box, number));
            at += to_uint(!is_nan(score));
        }
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    // Neighbouring lanes read neighbouring memory: boxes, or else classes.
    uint team = params.team;
    uint abreast = params.boxes_are_inner != 0u ? GROUP_SIZE / team : team;
    uint inner = lane & (abreast - 1u);
    uint outer = lane / abreast;
    uint member = params.boxes_are_inner != 0u ? outer : inner;
    Share share = find_share(env, group, params.boxes_are_inner != 0u ? inner : outer, member);

    Found found;
    found.count = 0u;
    found.best_score = NAN_BITS;
    found.best_class = 0u;
    for (uint number = member; number < share.end_class; number += team)
        found = with_score(found, read_score(env, share, number), number);
    lds.best_scores[lane] = found.best_score;
    lds.best_classes[lane] = found.best_class;
    if (lane == 0u)
        lds.count = 0u;
    group_barrier();

    if (params.best_class_only != 0u) {
        uint apart = params.boxes_are_inner != 0u ? abreast : 1u;
        for (uint other = 1u; member == 0u && other < team; other++)
            found = with_score(found, lds.best_scores[lane + other * apart],
                               lds.best_classes[lane + other * apart]);
        found.count = member == 0u ? min(found.count, 1u) : 0u;
    }
    uint at = found.count > 0u ? atomic_add_to(lds.count, found.count) : 0u;
    group_barrier();
    if (lane == 0u)
        lds.start =
            lds.count > 0u ? atomic_add_to(WORK_WORD(share.image, header, PASSING), lds.count) : 0u;
    group_barrier();
    write_found(env, share, found, share.image * params.list_pitch + lds.start + at);
}

#include "main.h"
