// Merges the sorted runs in `list` two by two, keeping the best k of each pair. A group owns a tile
// of a merged run. It finds which entries of both runs that takes, and merges them in shared
// memory, so that every load and store is of neighbours.
#include "prelude.h"

#include "topk/tile.h"

STRUCT(Run)
{
    uint at;
    uint count;
};

FUNCTION Run find_run(ENV, uint row_number, uint run_number)
{
    uint covered = min(run_number * params.run_span, params.row_size);
    uint pitch = min(params.run_span, params.k);
    Run run;
    run.at = row_number * params.list_pitch + run_number * pitch;
    run.count = min(pitch, params.row_size - covered);
    return run;
}

FUNCTION uint is_taken(ENV, Run a, Run b, uint rank, uint place)
{
    return to_uint(left_leads(STORED_ENTRY(list, a.at + place),
                              STORED_ENTRY(list, b.at + rank - 1u - place), true));
}

// How many of the first `rank` merged entries come from a. Three probes at a time halve the loads
// that wait for each other.
FUNCTION uint split_at(ENV, Run a, Run b, uint rank)
{
    uint low = rank - min(rank, b.count);
    for (uint high = min(rank, a.count); low < high;) {
        uint step = (high - low + 3u) / 4u;
        uint taken = is_taken(env, a, b, rank, low + step - 1u) +
                     is_taken(env, a, b, rank, min(low + 2u * step, high) - 1u) +
                     is_taken(env, a, b, rank, min(low + 3u * step, high) - 1u);
        low = min(low + taken * step, high);
        high = min(low + step - to_uint(taken < 3u), high);
    }
    return low;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint merged_pitch = min(2u * params.run_span, params.k);
    uint number = group / params.groups_per_list;
    uint tile = group - number * params.groups_per_list;
    uint pair = divide(tile, params.parts);
    Run a = find_run(env, number, 2u * pair);
    Run b = find_run(env, number, 2u * pair + 1u);
    uint first = (tile - pair * params.parts.value) * TILE;
    uint count = min(TILE, min(a.count + b.count, params.k) - first);
    for (uint end = lane; end < 2u; end += GROUP_SIZE)
        lds.places[end] = split_at(env, a, b, first + end * count);
    group_barrier();

    uint from_a = lds.places[1] - lds.places[0];
    uint a_at = a.at + lds.places[0];
    uint b_at = b.at + first - lds.places[1];
    UNROLL
    for (uint i = 0u; i < TILE_PER_LANE; i++) {
        uint at = min(i * GROUP_SIZE + lane, count - 1u);
        tile_put(env, i * GROUP_SIZE + lane, STORED_ENTRY(list, (at < from_a ? a_at : b_at) + at));
    }
    group_barrier();
    Seven own = merged_seven(env, 0u, from_a, count, min(lane * TILE_PER_LANE, count - 1u), true);
    group_barrier();
    put_seven(env, lane * TILE_PER_LANE, own);
    group_barrier();

    uint done = pair * merged_pitch + first;
    if (params.result == RESULT_ENTRIES) {
        UNROLL
        for (uint i = 0u; i < TILE_PER_LANE; i++) {
            uint at = i * GROUP_SIZE + lane;
            if (at < count)
                write_entry(env, number * params.result_step + done + at, tile_get(env, at));
        }
    } else {
        Row row = find_row(env, number);
        for (uint at = lane; at < count; at += GROUP_SIZE)
            write_result(env, row, done + at, tile_get(env, at));
    }
}

#include "main.h"
