// Merges params.fan_in sorted runs of a list into one, cut to k. An invocation takes one entry at a
// time: its place is the number of better entries, found by a binary search in each run. That reads
// more than merging by pairs would, but these lists are mostly short, and launches are the cost.
#include "prelude.h"

#include "topk/entry.h"

FUNCTION uint count_better(ENV, uint start, uint count, Entry entry)
{
    uint low = 0u;
    while (low < count) {
        uint middle = (low + count) / 2u;
        if (is_better(STORED_ENTRY(source, start + middle), entry))
            low = middle + 1u;
        else
            count = middle;
    }
    return low;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group / params.groups_per_list;
    uint start = number * params.row_size;
    uint total = WORD(list, number * params.length_pitch);
    uint span = params.run_span;
    uint longest = min(span, params.k);
    uint first = (group - number * params.groups_per_list) * GROUP_SIZE + lane;

    for (uint at = first; at < total; at += params.groups_per_list * GROUP_SIZE) {
        uint own = at / span * span;
        uint rank = at - own;
        if (rank >= longest)
            continue;
        Entry entry = STORED_ENTRY(source, start + at);
        uint merged = at / span / params.fan_in * params.fan_in * span;
        uint end = min(merged + params.fan_in * span, total);
        for (uint other = merged; other < end && rank < params.k; other += span) {
            if (other != own)
                rank += count_better(env, start + other, min(longest, end - other), entry);
        }
        if (rank < params.k)
            write_entry(env, start + merged + rank, entry);
    }
}

#include "main.h"
