// The first step of top-k for a large k. It finds the best entry of each block. Each of a row's G
// groups then gives the (k / G)-th best of those as its bound, so k entries reach the worst bound.
#include "prelude.h"

#include "topk/tile.h"

#include "topk/spread_blocks.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Block block = find_block(env, group, lane);
    Row row = find_row(env, block.number);
    Entry best = no_entry();
    for (uint at = block.first_quad; at * 4u < params.row_size; at += block.quad_step)
        best = better_of(best, best_of_quad(read_quad(env, row, at)));
    write_entry(env, block.best_at, best);

    tile_put(env, lane, best);
    sort_tile(env, lane, GROUP_SIZE);
    if (lane == 0u)
        write_entry(env, block.bounds_at + block.group,
                    tile_get(env, (params.k - 1u) / params.groups_per_list));
    // That binding holds the length of each row's list here.
    if (lane == 0u && block.group == 0u)
        WORD(indices, block.number) = 0u;
}

#include "main.h"
