// Top-k for k up to twice the group size. A group owns a row: it finds a bound that at least k
// entries reach, gathers those that do into shared memory, and sorts them.
//
// The candidates are the whole row, or else the k blocks (see blocks.cl) whose best entries are in
// `list`. The last of those is then the bound.
#include "prelude.h"

#include "topk/tile.h"

// The k-th best of some entries that are cheap to find: the best that each lane meets, or the best
// in each position of its quads where k is too close to the number of lanes.
FUNCTION uint sow_seeds(ENV, Row row, uint lane)
{
    Quad best;
    UNROLL
    for (uint i = 0u; i < 4u; i++)
        best.at[i] = no_entry();
    for (uint at = lane; at * 4u < params.row_size; at += GROUP_SIZE) {
        Quad quad = read_quad(env, row, at);
        UNROLL
        for (uint i = 0u; i < 4u; i++)
            best.at[i] = better_of(best.at[i], quad.at[i]);
    }
    if (params.k * 2u <= GROUP_SIZE && params.k * 8u <= params.row_size) {
        tile_put(env, lane, best_of_quad(best));
        return min(GROUP_SIZE, divide_up(params.row_size, 4u));
    }
    UNROLL
    for (uint i = 0u; i < 4u; i++)
        tile_put(env, lane * 4u + i, best.at[i]);
    return min(4u * GROUP_SIZE, params.row_size);
}

// Which quad of the row is candidate number `candidate`.
FUNCTION uint find_quad(ENV, uint number, uint candidate)
{
    if (params.level_count == 0u)
        return candidate;
    uint member = candidate / params.k;
    // An entry keeps its index in the input, from which its block on each level follows.
    uint block = STORED_ENTRY(list, number * params.k + candidate - member * params.k).index;
    for (uint level = 0u; level < params.level_count; level++) {
        Divisor blocks = params.blocks[level];
        block = block / 4u - divide(block / 4u, blocks) * blocks.value;
    }
    return block + member * params.blocks[params.level_count - 1u].value;
}

// The order of arrival varies from run to run, but the sort that follows erases it.
FUNCTION void gather_survivors(ENV, Row row, uint number, uint lane, Entry bound)
{
    uint candidates =
        params.level_count == 0u ? divide_up(params.row_size, 4u) : params.k * params.block_size;
    for (uint candidate = lane; candidate < candidates; candidate += GROUP_SIZE) {
        Quad quad = read_quad(env, row, find_quad(env, number, candidate));
        UNROLL
        for (uint i = 0u; i < 4u; i++) {
            if (!is_better(bound, quad.at[i])) {
                uint slot = atomic_add_to(TILE_COUNT, 1u);
                if (slot < TILE_ROOM)
                    tile_put(env, slot, quad.at[i]);
            }
        }
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Row row = find_row(env, group);
    uint count = params.k;
    if (params.level_count == 0u) {
        count = sow_seeds(env, row, lane);
    } else if (lane == 0u) {
        tile_put(env, params.k - 1u, STORED_ENTRY(list, group * params.k + params.k - 1u));
    }
    sort_tile(env, lane, params.level_count == 0u ? count : 0u);

    // One round is enough unless the survivors overflow the tile. Then the k-th best of those that
    // fitted is a bound that rules out the rest of them, and the round is repeated.
    do {
        Entry bound = tile_get(env, params.k - 1u);
        if (lane == 0u)
            TILE_COUNT = 0u;
        group_barrier();
        gather_survivors(env, row, group, lane, bound);
        group_barrier();
        count = TILE_COUNT;
        sort_tile(env, lane, min(count, TILE_ROOM));
    } while (count > TILE_ROOM);

    for (uint rank = lane; rank < params.k; rank += GROUP_SIZE)
        write_result(env, row, rank, tile_get(env, rank));
}

#include "main.h"
