// Top-k for a small k, in one pass. A subgroup owns a row: each lane keeps the best that it meets,
// and k subgroup minima then draw the winners from those. A group has params.per_item rows.
//
// Drivers have reported subgroups wider than their live lanes, and may give each pipeline its own
// width. So the kernel probes for itself: it counts its lanes and its subgroups. And Vulkan
// promises that lanes meet again after a branch only where the whole group took part, so every loop
// with a subgroup operation makes the same passes in all of the group.
#extension GL_KHR_shader_subgroup_arithmetic : require
#include "prelude.h"

#define Shared uint
#include "topk/entry.h"

#include "topk/kept.h"

FUNCTION Entry subgroup_best(Entry own)
{
    uint key = subgroupMin(own.key);
    uint key_low = WIDE ? subgroupMin(own.key == key ? own.key_low : 0xffffffffu) : 0u;
    return make_entry(key, key_low,
                      subgroupMin(own.key == key && own.key_low == key_low ? own.index : NO_INDEX));
}

FUNCTION void select_row(ENV, Row row, bool is_real, uint member, uint width)
{
    Kept kept = nothing_kept();
    for (uint first = 0u; is_real && first * 4u < params.row_size; first += width) {
        Quad quad = read_quad(env, row, first + member);
        UNROLL
        for (uint i = 0u; i < 4u; i++)
            kept = with_entry(kept, quad.at[i]);
    }
    // Lanes take the winners in turn, so that they are fetched and written side by side.
    Entry mine = no_entry();
    for (uint rank = 0u, first = 0u; rank < params.k; rank++) {
        Entry best = subgroup_best(kept.at[0]);
        mine = choose(rank == first + member, best, mine);
        Kept rest = without_best(kept);
        bool has_won = best.index == kept.at[0].index;
        UNROLL
        for (uint i = 0u; i < SPEC_KEPT; i++)
            kept.at[i] = choose(has_won, rest.at[i], kept.at[i]);
        if (rank + 1u == min(first + width, params.k)) {
            if (is_real && first + member <= rank)
                write_result(env, row, first + member, mine);
            first += width;
        }
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    if (lane == 0u)
        lds = 0u;
    group_barrier();
    uint width = subgroupAdd(1u);
    uint member = subgroupExclusiveAdd(1u);
    uint ticket = member == 0u ? atomic_add_to(lds, 1u) : 0u;
    group_barrier();
    uint own = subgroupMax(ticket);
    uint subgroups = lds;
    uint end = min((group + 1u) * params.per_item, params.rows);
    for (uint first = group * params.per_item; first < end; first += subgroups)
        select_row(env, find_row(env, first + own), first + own < end, member, width);
}

#include "main.h"
