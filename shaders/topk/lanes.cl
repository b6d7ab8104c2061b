// Top-k for a small k, by insertion into registers. An invocation owns a row: this is for rows so
// short that a group would idle, and for rows along an outer axis, where neighbouring invocations
// read neighbouring elements.
#include "prelude.h"

#include "topk/entry.h"

#include "topk/kept.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group * GROUP_SIZE + lane;
    if (number >= params.rows)
        return;
    Row row = find_row(env, number);

    Kept kept = nothing_kept();
    for (uint position = 0u; position < params.row_size; position++)
        kept = with_entry(kept, read_entry(env, row, position));
    for (uint rank = 0u; rank < params.k; rank++) {
        write_result(env, row, rank, kept.at[0]);
        kept = without_best(kept);
    }
}

#include "main.h"
