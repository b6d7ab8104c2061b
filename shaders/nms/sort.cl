// Sorts the candidates of a list with holes, where each box has at most one. A group owns a tile of
// boxes, and leaves a sorted run in their places, padded with no_entry(). With one class it reads
// the scores itself, so that nothing need come before it.
#include "prelude.h"

#include "common/params.h"

#define LOW_WORDS 0u
#include "common/tile_type.h"

#include "nms/scores.h"

#include "common/tile.h"

FUNCTION uint load_score(ENV, uint image, uint box)
{
    return LOAD(scores, SPEC_SCORE_BYTES,
                offset_in(params.scores, image, min(box, params.box_count - 1u), 0u));
}

FUNCTION Entry judge(ENV, Sieve sieve, uint element, uint box)
{
    uint score = decode_score(env, element);
    return choose(box < sieve.boxes && reaches(score, sieve.lowest.logit),
                  entry_of(env, score, box, 0u), no_entry());
}

FUNCTION Entry load_entry(ENV, uint image, uint box)
{
    Entry entry = STORED_ENTRY(list, image * params.list_pitch + min(box, params.box_count - 1u));
    return choose(box < params.box_count, entry, no_entry());
}

// Of every GROUP_SIZE-th box from `first`.
FUNCTION Seven read_seven(ENV, uint image, uint first)
{
    Seven own;
    if (params.reads_scores != 0u) {
        Sieve sieve = find_sieve(env, image);
#define JUDGE_ONE(name, i) \
    own.name =             \
        judge(env, sieve, load_score(env, image, first + i * GROUP_SIZE), first + i * GROUP_SIZE);
        EACH_OF_SEVEN(JUDGE_ONE)
    } else {
#define LOAD_ONE(name, i) own.name = load_entry(env, image, first + i * GROUP_SIZE);
        EACH_OF_SEVEN(LOAD_ONE)
    }
    return own;
}

FUNCTION void close_up(ENV, Seven own)
{
    uint count = 0u;
#define COUNT_ONE(name, i) count += to_uint(own.name.index != NO_INDEX);
    EACH_OF_SEVEN(COUNT_ONE)
    uint at = count > 0u ? atomic_add_to(lds.count, count) : 0u;
#define PLACE_ONE(name, i)          \
    if (own.name.index != NO_INDEX) \
        tile_put(env, at++, own.name);
    EACH_OF_SEVEN(PLACE_ONE)
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint tile = group - image * params.groups_per_image;
    uint first = tile * TILE;
    if (lane == 0u)
        lds.count = 0u;
    if (lane == 0u && tile == 0u && params.has_begun == 0u)
        write_header(env, image, GIVEN_IOU, GIVEN_SCORE);
    group_barrier();
    close_up(env, read_seven(env, image, first + lane));
    barrier_after_reads();
    uint count = lds.count;
    sort_tile(env, lane, count, false);
    uint end = min(min(TILE, params.most_candidates), params.box_count - first);
    for (uint at = lane; at < end; at += GROUP_SIZE)
        write_entry(env, image, first + at,
                    choose(at < count, tile_get(env, at < count ? at : 0u), no_entry()));
    if (lane == 0u)
        WORK_WORD(image, run_counts, tile) = count;
}

#include "main.h"
