// The first step of top-k for a large k. It finds the best entry of each block. Each of a row's G
// groups then gives the (k / G)-th best of those as its bound, so k entries reach the worst bound.
#include "prelude.h"

#include "topk/tile.h"

#include "topk/quads.h"
#include "topk/spread_blocks.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Block block = find_block(env, group, lane);
    Line line = line_of_row(env, find_row(env, block.number));
    Entry best = best_of_block(env, line, block.first_quad, block.quad_step);
    write_entry(env, block.best_at, best);

    tile_put(env, lane, best);
    group_barrier();
    if (count_before(env, best, GROUP_SIZE) == (params.k - 1u) / params.groups_per_list)
        write_entry(env, block.bounds_at + block.group, best);
    // That binding holds the length of each row's list here.
    if (lane == 0u && block.group == 0u)
        WORD(indices, block.number) = 0u;
}

#include "main.h"
