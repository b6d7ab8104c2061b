// Lists the entries that reach the worst of the bounds from bound.cl. Only a block whose best does
// is read again. A group gathers its entries in shared memory and claims room for them with one
// atomic; any that do not fit there claim their own. The sort that follows erases the order of
// arrival.
#include "prelude.h"

#include "topk/tile.h"

#include "topk/spread_blocks.h"

// That binding holds the length of each row's list here.
#define CLAIM(number, count) \
    ((number)*params.row_size + atomic_add_to(WORD(indices, number), count))

FUNCTION Entry worse_of(Entry a, Entry b)
{
    return choose(is_better(a, b), b, a);
}

FUNCTION Entry find_bound(ENV, Block block, uint lane)
{
    Entry worst = make_entry(0u, 0u, 0u);
    for (uint at = lane; at < params.groups_per_list; at += GROUP_SIZE)
        worst = worse_of(worst, STORED_ENTRY(list, block.bounds_at + at));
    tile_put(env, lane, worst);
    group_barrier();
    for (uint apart = GROUP_SIZE / 2u; apart > 0u; apart /= 2u) {
        if (lane < apart)
            tile_put(env, lane, worse_of(tile_get(env, lane), tile_get(env, lane + apart)));
        group_barrier();
    }
    return tile_get(env, 0u);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Block block = find_block(env, group, lane);
    Row row = find_row(env, block.number);
    if (lane == 0u)
        TILE_COUNT = 0u;
    Entry bound = find_bound(env, block, lane);
    group_barrier();

    uint size = is_better(bound, STORED_ENTRY(list, block.best_at)) ? 0u : params.row_size;
    for (uint at = block.first_quad; at * 4u < size; at += block.quad_step) {
        Quad quad = read_quad(env, row, at);
        UNROLL
        for (uint i = 0u; i < 4u; i++) {
            if (is_better(bound, quad.at[i]))
                continue;
            uint slot = atomic_add_to(TILE_COUNT, 1u);
            if (slot < TILE_ROOM)
                tile_put(env, slot, quad.at[i]);
            else
                write_entry(env, CLAIM(block.number, 1u), quad.at[i]);
        }
    }
    group_barrier();
    uint count = min(TILE_COUNT, TILE_ROOM);
    group_barrier();
    if (lane == 0u)
        TILE_COUNT = CLAIM(block.number, count);
    group_barrier();
    for (uint at = lane; at < count; at += GROUP_SIZE)
        write_entry(env, TILE_COUNT + at, tile_get(env, at));
}

#include "main.h"
