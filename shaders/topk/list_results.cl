// list_merge.cl for all the runs that are left of each row's list. It writes values and indices.
#include "prelude.h"

#include "topk/entry.h"

#include "common/runs.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group / params.groups_per_list;
    uint total = WORD(list, params.lengths_at + number);
    uint span = params.run_span;
    Runs runs = make_runs(params.lists_at + number * params.row_size, total, span, params.k);
    uint first = (group - number * params.groups_per_list) * GROUP_SIZE + lane;

    for (uint at = first; at < total; at += params.groups_per_list * GROUP_SIZE) {
        if (at - at / span * span >= params.k)
            continue;
        Entry entry = STORED_ENTRY(list, runs.first + at);
        uint rank = count_better(env, runs, entry, runs.first + at, params.k);
        if (rank < params.k)
            write_result(env, find_row(env, number), rank, entry);
    }
}

#include "main.h"
