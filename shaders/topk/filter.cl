// Lists the entries that reach the worst of the bounds from bound.cl. Only a block whose best does
// is read again. A group gathers its entries in shared memory and claims room for them with one
// atomic; any that do not fit there claim their own. The sort that follows erases the order of
// arrival.
#include "prelude.h"

#include "topk/tile.h"

#include "topk/quads.h"
#include "topk/spread_blocks.h"

// That binding holds the length of each row's list here.
#define CLAIM(number, count) \
    ((number)*params.row_size + atomic_add_to(WORD(indices, number), count))

FUNCTION uint quad_of(ENV, uint number, uint candidate)
{
    return candidate;
}

FUNCTION void keep_survivor(ENV, uint number, Entry entry)
{
    uint slot = atomic_add_to(lds.count, 1u);
    if (slot < TILE)
        tile_put(env, slot, entry);
    else
        write_entry(env, CLAIM(number, 1u), entry);
}

#include "topk/survivors.h"

FUNCTION Entry worse_of(Entry a, Entry b)
{
    return choose(is_better(a, b), b, a);
}

FUNCTION Entry worst_in_tile(ENV, uint first, uint step, uint end)
{
    Entry worst = tile_get(env, first);
    for (uint at = first + step; at < end; at += step)
        worst = worse_of(worst, tile_get(env, at));
    return worst;
}

// A group has at least eight lanes.
FUNCTION Entry find_bound(ENV, Block block, uint lane)
{
    Entry worst = make_entry(0u, 0u, 0u);
    for (uint at = lane; at < params.groups_per_list; at += GROUP_SIZE)
        worst = worse_of(worst, STORED_ENTRY(list, block.bounds_at + at));
    tile_put(env, lane, worst);
    group_barrier();
    if (lane < 8u)
        tile_put(env, lane, worst_in_tile(env, lane, 8u, GROUP_SIZE));
    group_barrier();
    return worst_in_tile(env, 0u, 1u, 8u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Block block = find_block(env, group, lane);
    Line line = line_of_row(env, find_row(env, block.number));
    Entry best = STORED_ENTRY(list, block.best_at);
    if (lane == 0u)
        lds.count = 0u;
    Entry bound = find_bound(env, block, lane);
    group_barrier();

    Candidates candidates;
    candidates.first = block.first_quad;
    candidates.step = block.quad_step;
    candidates.end = is_better(bound, best) ? 0u : line.quads;
    candidates.context = block.number;
    gather_survivors(env, line, candidates, bound);
    if (block.group == 0u)
        gather_edges(env, line, block.number, lane, bound);
    group_barrier();
    uint count = min(lds.count, TILE);
    if (lane == 0u)
        lds.places[0] = CLAIM(block.number, count);
    group_barrier();
    for (uint at = lane; at < count; at += GROUP_SIZE)
        write_entry(env, lds.places[0] + at, tile_get(env, at));
}

#include "main.h"
