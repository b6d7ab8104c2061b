// Top-k for a small k, in one pass. A subgroup owns a row: each lane keeps the best that it meets,
// and k subgroup minima then draw the winners from those. A group has params.per_item rows.
//
// Drivers have reported subgroups wider than their live lanes, and may give each pipeline its own
// width. So the kernel probes for itself: it counts its lanes and its subgroups. And Vulkan
// promises that lanes meet again after a branch only where the whole group took part, so every loop
// with a subgroup operation makes the same passes in all of the group.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "prelude.h"

#include "common/params.h"
#include "topk/params.h"

// What each lane has kept, by rank, and then no_entry().
#define QUEUED ((SPEC_KEPT + 1u) * GROUP_SIZE)

STRUCT(Queues)
{
    uint2 entries[QUEUED];
    uint low_words[QUEUED * LOW_WORDS + 1u];
    uint subgroups;
};

#define Shared Queues
#include "topk/entry.h"

#include "common/shared_entries.h"
#include "topk/kept.h"
#include "topk/quads.h"

FUNCTION Entry subgroup_best(Entry own)
{
    uint key = subgroupMin(own.key);
    uint key_low = WIDE ? subgroupMin(own.key == key ? own.key_low : 0xffffffffu) : 0u;
    return make_entry(key, key_low,
                      subgroupMin(own.key == key && own.key_low == key_low ? own.index : NO_INDEX));
}

FUNCTION Kept with_earlier_quad(Kept kept, Quad quad)
{
    kept = with_entry(with_entry(kept, quad.d, true), quad.c, true);
    return with_entry(with_entry(kept, quad.b, true), quad.a, true);
}

// From the last quad to the first, which settles ties. The compiler does half the work for the
// last.
FUNCTION Kept read_share(ENV, Line line, uint member, uint width)
{
    Kept kept = nothing_kept();
    if (member < line.quads)
        kept = with_earlier_quad(kept, read_quad(env, line, line.quads - 1u - member));
    for (uint back = member + width; back < line.quads; back += width)
        kept = with_earlier_quad(kept, read_quad(env, line, line.quads - 1u - back));
    for (uint edge = member; edge < count_edges(env, line); edge += width)
        kept = with_entry(kept, read_edge(env, line, edge), false);
    return kept;
}

// A lane reads only its own part of shared memory.
FUNCTION void select_row(ENV, Row row, bool is_real, uint lane, uint member, uint width)
{
    Kept kept = nothing_kept();
    if (is_real)
        kept = read_share(env, line_of_row(env, row), member, width);
    UNROLL
    for (uint rank = 1u; rank < SPEC_KEPT; rank++)
        tile_put(env, rank * GROUP_SIZE + lane, kept.at[rank]);
    tile_put(env, SPEC_KEPT * GROUP_SIZE + lane, no_entry());

    // Each lane takes a winner, so that they are fetched and written side by side.
    Entry own = kept.at[0];
    uint next = GROUP_SIZE + lane;
    Entry mine = no_entry();
    for (uint rank = 0u; rank < params.k; rank++) {
        Entry best = subgroup_best(own);
        mine.index = rank == member ? best.index : mine.index;
        if (is_real && member == 0u && rank >= width)
            write_result(env, row, rank, best);
        bool has_won = best.index == own.index;
        own = choose(has_won, tile_get(env, next), own);
        next += has_won ? GROUP_SIZE : 0u;
    }
    if (is_real && member < params.k)
        write_result(env, row, member, mine);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    if (lane == 0u)
        lds.subgroups = 0u;
    group_barrier();
    uint width = subgroupAdd(1u);
    uint member = subgroupExclusiveAdd(1u);
    uint ticket = member == 0u ? atomic_add_to(lds.subgroups, 1u) : 0u;
    group_barrier();
    uint own = subgroupMax(ticket);
    uint subgroups = lds.subgroups;
    uint end = min((group + 1u) * params.per_item, params.rows);
    for (uint first = group * params.per_item; first < end; first += subgroups)
        select_row(env, find_row(env, first + own), first + own < end, lane, member, width);
}

#include "main.h"
