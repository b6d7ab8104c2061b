// The first step in sorting lists whose lengths are in `source`. A group owns a tile of one, and
// sorts it in place. Each invocation writes only places that it has read itself, and no other.
#include "prelude.h"

#include "topk/tile.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group / params.groups_per_list;
    uint first = (group - number * params.groups_per_list) * TILE;
    if (lane == 0u)
        lds.count = WORD(source, number * params.length_pitch);
    group_barrier();
    uint count = min(TILE, lds.count - min(lds.count, first));
    uint start = number * params.row_size + first;

    if (lane < count) {
        UNROLL
        for (uint i = 0u; i < TILE_PER_LANE; i++) {
            uint at = i * GROUP_SIZE + lane;
            tile_put(env, at, STORED_ENTRY(result, start + (at < count ? at : lane)));
        }
    }
    group_barrier();
    sort_tile(env, lane, count, false);
    for (uint at = lane; at < min(count, params.k); at += GROUP_SIZE)
        write_entry(env, start + at, tile_get(env, at));
}

#include "main.h"
