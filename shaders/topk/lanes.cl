// Top-k for a small k, by insertion into registers. An invocation owns a row: this is for rows so
// short that a group would idle, and for rows along an outer axis, where neighbouring invocations
// read neighbouring elements.
#include "prelude.h"

#include "topk/entry.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group * GROUP_SIZE + lane;
    if (number >= params.rows)
        return;
    Row row = find_row(env, number);

    Entry best[SPEC_KEPT];
    UNROLL
    for (uint rank = 0u; rank < SPEC_KEPT; rank++)
        best[rank] = no_entry();

    for (uint position = 0u; position < params.row_size; position++) {
        Entry falling = read_entry(env, row, position);
        UNROLL
        for (uint rank = 0u; rank < SPEC_KEPT; rank++) {
            Entry held = best[rank];
            bool displaces = is_better(falling, held);
            best[rank] = choose(displaces, falling, held);
            falling = choose(displaces, held, falling);
        }
    }

    // Shifting keeps the index into `best` constant, and so keeps it in registers.
    for (uint rank = 0u; rank < params.k; rank++) {
        write_result(env, row, rank, best[0]);
        UNROLL
        for (uint i = 1u; i < SPEC_KEPT; i++)
            best[i - 1u] = best[i];
    }
}

#include "main.h"
