// The first step of a merge sort. A group owns a tile of a row: it sorts the tile in shared memory
// and writes its best k as a run. A row of one tile is finished here.
#include "prelude.h"

#include "topk/tile.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint tiles = divide_up(params.row_size, TILE);
    uint number = group / tiles;
    uint tile = group - number * tiles;
    uint count = min(TILE, params.row_size - tile * TILE);
    Row row = find_row(env, number);

    // Seven wide loads in flight would not fit a Mali's registers.
    for (uint at = lane; WIDE && at < count; at += GROUP_SIZE)
        tile_put(env, at, read_entry(env, row, tile * TILE + at));
    if (!WIDE) {
        UNROLL
        for (uint i = 0u; i < TILE_PER_LANE; i++) {
            uint at = i * GROUP_SIZE + lane;
            tile_put(env, at, read_entry(env, row, tile * TILE + min(at, count - 1u)));
        }
    }
    group_barrier();
    sort_tile(env, lane, count, true);
    for (uint at = lane; at < min(count, params.k); at += GROUP_SIZE)
        write_result(env, row, tile * min(TILE, params.k) + at, tile_get(env, at));
}

#include "main.h"
