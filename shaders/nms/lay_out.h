// Lays an image's candidates out in order of score, with the kernel's own write_box(), which is
// false for one that is dropped. A launch takes only the candidates of its own levels. The groups
// of an image share its list evenly, and an invocation takes one entry at a time. Where the list is
// in several runs, that finds its place among them.

#define LOW_WORDS SPEC_WIDE
#include "common/entry.h"
#include "common/runs.h"

#include "nms/particulars.h"

// What the rounds count in starts at zero.
FUNCTION void clear_counts(ENV, uint image, uint place, uint class_number)
{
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
    SET_PAIR(WORK_PAIR(image, groups, place), read_group(env, image, box, class_number));
    WORK_WORD(image, indices, place) = box;
    clear_counts(env, image, place, class_number);
    if (params.keeps_scores != 0u)
        write_score(env, image, place, candidate);
    // The box comes last, which leaves it all of a Mali's registers.
    uint tally = write_box(env, image, place, box, class_number) ? 0u : STRUCK;
    WORK_WORD(image, tallies, place) = tally;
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
    for (uint at = first + lane; at < min(first + share, count); at += GROUP_SIZE) {
        uint in_run = SPEC_MERGES != 0u ? at - at / params.run_span * params.run_span : at;
        if (in_run >= most)
            continue;
        // Read again, so that no registers hold it while a box is decoded.
        Runs runs = make_runs(params.list_at + image * params.list_pitch, list_length(env, image),
                              params.run_span, most);
        Entry entry = STORED_ENTRY(list, runs.first + at);
        if (SPEC_MERGES != 0u && params.has_holes != 0u && in_run == 0u && params.first_box == 0u)
            atomic_add_to(WORK_WORD(image, header, PASSING),
                          WORK_WORD(image, run_counts, divide_up(at, params.run_span)));
        uint box = divide(entry.index / 2u, params.classes);
        if (entry.index == NO_INDEX || box < params.first_box || box >= params.end_box)
            continue;
        uint place = SPEC_MERGES != 0u ? count_better(env, runs, entry, runs.first + at, most) : at;
        if (place < most)
            lay_out(env, image, place, UINT4(entry.key, entry.index, entry.key_low, 0u));
    }
}
