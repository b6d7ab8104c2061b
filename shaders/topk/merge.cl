// Merges the sorted runs in `list` two by two, keeping the best k of each pair. An invocation owns
// params.per_item neighbouring entries of a merged run. It finds where they start in both halves by
// binary search (the merge path), so that no invocation waits for another.
#include "prelude.h"

#include "topk/entry.h"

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

FUNCTION Entry entry_of_run(ENV, Run run, uint rank)
{
    if (rank >= run.count)
        return no_entry();
    return STORED_ENTRY(list, run.at + rank);
}

// How many of the first `rank` merged entries come from a.
FUNCTION uint split_at(ENV, Run a, Run b, uint rank)
{
    uint low = rank - min(rank, b.count);
    uint high = min(rank, a.count);
    while (low < high) {
        uint middle = (low + high) / 2u;
        if (is_better(STORED_ENTRY(list, a.at + middle),
                      STORED_ENTRY(list, b.at + rank - 1u - middle)))
            low = middle + 1u;
        else
            high = middle;
    }
    return low;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint merged_pitch = min(2u * params.run_span, params.k);
    uint items_per_pair = divide_up(merged_pitch, params.per_item);
    uint pairs = divide_up(params.row_size, 2u * params.run_span);
    uint item = group * GROUP_SIZE + lane;
    uint pair_in_all = item / items_per_pair;
    uint number = pair_in_all / pairs;
    if (number >= params.rows)
        return;
    uint pair = pair_in_all - number * pairs;
    Run a = find_run(env, number, 2u * pair);
    Run b = find_run(env, number, 2u * pair + 1u);
    uint first = (item - pair_in_all * items_per_pair) * params.per_item;
    uint end = min(first + params.per_item, min(a.count + b.count, params.k));
    if (first >= end)
        return;

    Row row = find_row(env, number);
    uint from_a = split_at(env, a, b, first);
    Entry next_a = entry_of_run(env, a, from_a);
    Entry next_b = entry_of_run(env, b, first - from_a);
    for (uint rank = first; rank < end; rank++) {
        bool take_a = is_better(next_a, next_b);
        write_result(env, row, pair * merged_pitch + rank, choose(take_a, next_a, next_b));
        if (take_a) {
            from_a++;
            next_a = entry_of_run(env, a, from_a);
        } else {
            next_b = entry_of_run(env, b, rank + 1u - from_a);
        }
    }
}

#include "main.h"
