// Lays an image's candidates out in order of score, with the kernel's own write_box(). The groups
// of an image share its list evenly, and an invocation takes one entry at a time. Where the list is
// in several runs, that finds its place among them.

#define LOW_WORDS SPEC_WIDE
#include "common/entry.h"
#include "common/runs.h"

#include "nms/particulars.h"

// What the rounds count in starts at zero.
FUNCTION void clear_counts(ENV, uint image, uint place, uint class_number)
{
    WORK_WORD(image, tallies, place) = 0u;
    if (params.has_bins != 0u && place % CANDIDATES_PER_BIN == 0u)
        WORK_WORD(image, bin_counts, place / CANDIDATES_PER_BIN) = 0u;
    if (params.has_bins != 0u && place % MAX_STRIP == 0u)
        WORK_WORD(image, doubts, place / MAX_STRIP) = 0u;
    if (params.counts_classes != 0u)
        atomic_and_with(WORK_WORD(image, class_counts, class_number), 0u);
}

FUNCTION void lay_out(ENV, uint image, uint place, uint4 candidate)
{
    uint box = divide(candidate.y / 2u, params.classes);
    uint class_number = candidate.y / 2u - box * params.classes.value;
    uint2 group = read_group(env, image, box, class_number);
    write_box(env, image, place, box, offset_in(params.boxes, image, box, class_number));
    SET_PAIR(WORK_PAIR(image, groups, place), group);
    WORK_WORD(image, indices, place) = box;
    clear_counts(env, image, place, class_number);
    if (params.keeps_scores != 0u)
        write_score(env, image, place, candidate);
}

FUNCTION uint list_length(ENV, uint image)
{
    if (SPEC_MERGES == 0u)
        return taking_part(env, image);
    return params.has_holes != 0u ? params.list_pitch : WORK_WORD(image, header, PASSING);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint count = list_length(env, image);
    uint share = divide_up(count, params.groups_per_image * GROUP_SIZE) * GROUP_SIZE;
    uint first = (group - image * params.groups_per_image) * share;
    uint most = params.most_candidates;
    Runs runs = make_runs(image * params.list_pitch, count, params.run_span, most);
    for (uint at = first + lane; at < min(first + share, count); at += GROUP_SIZE) {
        uint in_run = SPEC_MERGES != 0u ? at - at / params.run_span * params.run_span : at;
        if (in_run >= most)
            continue;
        uint4 candidate =
            SPEC_WIDE != 0u ? QUAD(list, runs.first + at) : PAIR(list, runs.first + at).xyxy;
        if (SPEC_MERGES != 0u && params.has_holes != 0u && in_run == 0u)
            atomic_add_to(WORK_WORD(image, header, PASSING),
                          WORK_WORD(image, run_counts, at / params.run_span));
        uint place = at;
        if (SPEC_MERGES != 0u)
            place = candidate.y == NO_INDEX
                        ? most
                        : count_better(env, runs, unpack_entry(candidate), runs.first + at, most);
        if (place < most)
            lay_out(env, image, place, candidate);
    }
}
