// Reduces each block of a row to its best entry. The best k entries of the row all lie in the k
// blocks with the best such entries, so select.cl need read only those again.
//
// An invocation owns a block. Of B blocks, block b is the quads b, b + B, b + 2B and so on: loads
// coalesce, nothing crosses between lanes, and a run of winners spreads over many blocks.
#include "prelude.h"

#include "topk/entry.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Divisor blocks = params.blocks[params.level_count - 1u];
    uint item = group * GROUP_SIZE + lane;
    uint number = divide(item, blocks);
    if (number >= params.rows)
        return;
    Row row = find_row(env, number);

    Entry best = no_entry();
    uint quads = divide_up(params.row_size, 4u);
    for (uint at = item - number * blocks.value; at < quads; at += blocks.value)
        best = better_of(best, best_of_quad(read_quad(env, row, at)));
    write_entry(env, item, best);
}

#include "main.h"
