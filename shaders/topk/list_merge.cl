// Merges params.fan_in sorted runs of a list into one, cut to k. An invocation takes one entry at a
// time: its place is the number of better entries. That reads more than merging by pairs would, but
// these lists are mostly short, and launches are the cost.
#include "prelude.h"

#include "topk/entry.h"

#include "common/runs.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group / params.groups_per_list;
    uint start = number * params.row_size;
    uint total = WORD(source, number * params.length_pitch);
    uint span = params.run_span;
    uint first = (group - number * params.groups_per_list) * GROUP_SIZE + lane;

    for (uint at = first; at < total; at += params.groups_per_list * GROUP_SIZE) {
        uint run = at / span;
        if (at - run * span >= params.k)
            continue;
        uint merged = run / params.fan_in * params.fan_in * span;
        Runs runs =
            make_runs(start + merged, min(params.fan_in * span, total - merged), span, params.k);
        Entry entry = STORED_ENTRY(list, start + at);
        uint rank = count_better(env, runs, entry, start + at, params.k);
        if (rank < params.k)
            write_entry(env, runs.first + rank, entry);
    }
}

#include "main.h"
