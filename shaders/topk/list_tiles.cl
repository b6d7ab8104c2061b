// The first step in sorting lists whose lengths are in `list`. A group owns a tile of one, and
// sorts it in shared memory.
#include "prelude.h"

#include "topk/tile.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group / params.groups_per_list;
    uint first = (group - number * params.groups_per_list) * TILE;
    if (lane == 0u)
        TILE_COUNT = WORD(list, number * params.length_pitch);
    group_barrier();
    uint total = TILE_COUNT;
    group_barrier();
    uint count = min(TILE, total - min(total, first));
    uint start = number * params.row_size + first;

    for (uint at = lane; at < count; at += GROUP_SIZE)
        tile_put(env, at, STORED_ENTRY(source, start + at));
    sort_tile(env, lane, count);
    for (uint at = lane; at < min(count, params.k); at += GROUP_SIZE)
        write_entry(env, start + at, tile_get(env, at));
}

#include "main.h"
