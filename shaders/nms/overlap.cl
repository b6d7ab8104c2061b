// The box tests of a round that can be made in parallel. A group has a strip of the round, with a
// candidate for each invocation, and one task:
//   - a share of the earlier candidates of a tile, for which it lists edges;
//   - a share of the list of boxes that earlier rounds kept, which go on the tally at once;
//   - a share of the bins, for the kept boxes that are filed there.
// For the first two, it stages the other boxes in shared memory, a chunk at a time.
#include "prelude.h"

#include "nms/chunk_type.h"

STRUCT(Staging)
{
    Chunk chunk;
};

#define Shared Staging
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/chunk.h"

#include "nms/bins.h"
#ifndef IN_F64
#include "nms/shaped.h"
#endif

// The boxes that a task stages.
STRUCT(Others)
{
    bool are_in_tile;
    uint list; // otherwise, where in `work` their places are
    uint first;
    uint step;
    uint end;
};

FUNCTION bool is_in_doubt(ENV, NmsRound current, uint strip_first)
{
    uint last = current.first + min(strip_first + GROUP_SIZE, current.count) - 1u;
    return (WORK_WORD(current.image, doubts, (current.first + strip_first) / MAX_STRIP) |
            WORK_WORD(current.image, doubts, last / MAX_STRIP)) != 0u;
}

FUNCTION Others find_others(ENV, NmsRound current, uint strip_first, uint task)
{
    Others others;
    others.are_in_tile = task < params.tile_groups;
    others.list = params.at.kept;
    others.first = (others.are_in_tile ? task : task - params.tile_groups) * GROUP_SIZE;
    others.step = (others.are_in_tile ? params.tile_groups : params.kept_groups) * GROUP_SIZE;
    others.end =
        others.are_in_tile ? min(strip_first + GROUP_SIZE, current.count) : current.kept_before;
    if (strip_first >= current.count || task >= params.tile_groups + params.kept_groups) {
        others.end = 0u;
    } else if (!others.are_in_tile && params.has_bins != 0u &&
               !is_in_doubt(env, current, strip_first)) {
        others.list = params.at.loose;
        others.end = WORK_WORD(current.image, header, LOOSE_BOXES);
    }
    return others;
}

FUNCTION Box read_other(ENV, NmsRound current, Others others, uint at)
{
    at = min(at, others.end - 1u);
    uint place = current.first + at;
    if (!others.are_in_tile)
        place = WORD(work, current.image * params.image_pitch + others.list + at);
    return read_box(env, current.image, place);
}

// For the four words from `word` on.
FUNCTION void list_edges(ENV, uint image, uint own, uint word, uint4 rivals)
{
    uint count = min(rivals.x, 1u) + min(rivals.y, 1u) + min(rivals.z, 1u) + min(rivals.w, 1u);
    uint at = atomic_add_to(WORK_WORD(image, edge_counts, params.round), count);
    for (uint i = 0u; i < 4u; i++) {
        if (component(rivals, i) != 0u)
            SET_PAIR(EDGE(image, at), make_edge(own, word + i, component(rivals, i)));
        at += min(component(rivals, i), 1u);
    }
}

// Returns whether a kept box suppresses this one.
FUNCTION bool test_staged(ENV, NmsRound current, Others others, Box box, uint own, uint lane)
{
    uint end = own >= current.count ? 0u : others.are_in_tile ? own : others.end;
    bool is_struck = false;
    for (uint first = others.first; first < others.end; first += others.step) {
        stage_box(env, lane, read_other(env, current, others, first + lane));
        group_barrier();
        uint4 rivals = UINT4(0u, 0u, 0u, 0u);
        for (uint at = 0u; !is_struck && at < GROUP_SIZE && first + at < end; at += 32u) {
            uint found = find_rivals(env, current, box, at, low_bits(end - first - at));
            // A rotated test leaves no registers in which to gather four words for one atomic.
            if (!HAS_BOUNDS)
                rivals = with_component(rivals, at / 32u, found);
            else if (found != 0u && others.are_in_tile)
                list_edges(env, current.image, own, (first + at) / 32u, UINT4(found, 0u, 0u, 0u));
            is_struck = found != 0u && !others.are_in_tile;
        }
        if (others.are_in_tile && any_bit(rivals))
            list_edges(env, current.image, own, first / 32u, rivals);
        group_barrier();
    }
    return is_struck;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint tasks = params.tile_groups + params.kept_groups + params.bin_groups;
    Strip strip = find_strip(env, group, tasks);
    uint image = strip.image, task = strip.task;
    uint own = strip.first + lane;
    NmsRound current = find_round(env, image);
    bool is_real = own < current.count;
    Box box = no_box();
    if (is_real)
        box = read_box(env, image, current.first + own);
    if (is_real && task == 0u && params.counts_classes != 0u)
        atomic_add_to(WORK_WORD(image, tallies, box.place),
                      WORK_WORD(image, class_counts, WORK_WORD(image, groups, 2u * box.place)));

    bool is_struck =
        test_staged(env, current, find_others(env, current, own - lane, task), box, own, lane);
#ifndef IN_F64
    uint share = tasks - 1u - task;
    if (!HAS_BOUNDS && is_real && share < params.bin_groups && files_by_shape(env, image))
        is_struck = shaped_bins_suppress(
            env, current, box, UINT2(share / BIN_SHARES, share - share / BIN_SHARES * BIN_SHARES));
#endif
    if (is_struck)
        atomic_or_with(WORK_WORD(image, tallies, box.place), STRUCK);
}

#include "main.h"
