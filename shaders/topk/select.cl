// Top-k for k up to twice the group size. A group owns a row: it finds a bound that at least k
// entries reach, gathers those that do into shared memory, and sorts them.
//
// With SPEC_FROM_ENTRIES it starts at the top level of blocks (see blocks.cl). The best k of a
// level choose the blocks to read on the level below, and the last of them is the bound there.
#include "prelude.h"

#include "topk/tile.h"

#include "topk/quads.h"

#define HAS_LEVELS (SPEC_FROM_ENTRIES != 0u)
#define ROOM SURVIVOR_ROOM(GROUP_SIZE)
#define CHOSEN(rank) lds.entries[ROOM + (rank)].x

// Candidates are all the quads of the top level, or else those of the chosen blocks.
FUNCTION uint quad_of(ENV, uint level, uint candidate)
{
    if (!HAS_LEVELS)
        return candidate;
    uint member = divide(candidate, params.parts);
    uint below = min(level, MAX_LEVELS - 1u);
    uint chosen =
        CHOSEN(candidate - member * params.k) + member * params.levels[below].blocks.value;
    return level == params.level_count ? candidate : chosen;
}

// The order of arrival varies from run to run, but the sort that follows erases it.
FUNCTION void keep_survivor(ENV, uint level, Entry entry)
{
    uint slot = atomic_add_to(lds.count, 1u);
    if (slot < ROOM)
        tile_put(env, slot, entry);
}

#include "topk/survivors.h"

// The k-th best of these is the first bound. Returns how many there are.
FUNCTION uint sow_seeds(ENV, Line line, uint lane)
{
    uint count = min(params.seeds * GROUP_SIZE, line.quads);
    for (uint seed = lane; seed < count; seed += GROUP_SIZE)
        tile_put(env, seed, best_of_block(env, line, seed, count));
    return count;
}

// An entry keeps its index in the input, from which its block on each level follows.
FUNCTION void choose_blocks(ENV, Line input_line, uint level, uint lane)
{
    for (uint rank = lane; rank < params.k; rank += GROUP_SIZE) {
        uint block = tile_get(env, rank).index - input_line.head;
        for (uint below = 0u; below <= level; below++) {
            Divisor blocks = params.levels[below].blocks;
            block = block / 4u - divide(block / 4u, blocks) * blocks.value;
        }
        CHOSEN(rank) = block;
    }
}

FUNCTION void gather_level(ENV, Line input_line, uint number, uint level, uint lane, Entry bound)
{
    Candidates candidates;
    candidates.first = lane;
    candidates.step = GROUP_SIZE;
    candidates.end = input_line.quads;
    candidates.context = level;
    if (HAS_LEVELS)
        candidates.end = params.k * params.levels[min(level, MAX_LEVELS - 1u)].block_quads;
    if (HAS_LEVELS && level > 0u) {
        Line line = line_of_blocks(env, level - 1u, number);
        candidates.end = level == params.level_count ? line.quads : candidates.end;
        gather_survivors(env, line, candidates, bound);
    } else {
        gather_survivors(env, input_line, candidates, bound);
        gather_edges(env, input_line, level, lane, bound);
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Line input_line = line_of_row(env, find_row(env, group));
    uint level = HAS_LEVELS ? params.level_count : 0u;
    uint count;
    if (HAS_LEVELS)
        count = sow_seeds(env, line_of_blocks(env, level - 1u, group), lane);
    else
        count = sow_seeds(env, input_line, lane);
    for (uint rank = lane; HAS_LEVELS && rank < params.k; rank += GROUP_SIZE)
        CHOSEN(rank) = 0u; // read on the top level too, which spares a branch
    group_barrier();

    // Where the survivors overflow their room, the k-th best of those that fitted is a bound that
    // rules out the rest of them, and the level is read again.
    for (bool is_whole = false;; is_whole = count <= ROOM) {
        sort_tile(env, lane, min(count, ROOM), false);
        if (is_whole && level == 0u)
            break;
        if (HAS_LEVELS && is_whole) {
            level--;
            choose_blocks(env, input_line, level, lane);
        }
        Entry bound = no_entry();
        if (count >= params.k)
            bound = tile_get(env, params.k - 1u);
        if (lane == 0u)
            lds.count = 0u;
        group_barrier();
        gather_level(env, input_line, group, level, lane, bound);
        group_barrier();
        count = lds.count;
    }

    for (uint rank = lane; rank < params.k; rank += GROUP_SIZE)
        write_result(env, input_line.row, rank, tile_get(env, rank));
}

#include "main.h"
