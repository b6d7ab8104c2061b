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
    uint left = params.row_size;
    for (; left >= 4u; left -= 4u) {
        UNROLL
        for (uint i = 1u; i <= 4u; i++)
            kept = with_entry(kept, read_entry(env, row, left - i), true);
    }
    for (; left > 0u; left--)
        kept = with_entry(kept, read_entry(env, row, left - 1u), true);
    write_kept(env, row, kept);
}

#include "main.h"
