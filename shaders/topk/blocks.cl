// Reduces each block of a row to its best entry. The best k entries of the row all lie in the k
// blocks with the best such entries, so select.cl need read only those again.
//
// An invocation owns a block. Of B blocks, block b is the quads b, b + B, b + 2B and so on: loads
// coalesce, nothing crosses between lanes, and a run of winners spreads over many blocks.
#include "prelude.h"

#include "topk/entry.h"

#include "topk/quads.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Divisor blocks = params.levels[params.level_count - 1u].blocks;
    uint item = group * GROUP_SIZE + lane;
    uint number = divide(item, blocks);
    if (number >= params.rows)
        return;
    Line line;
    if (SPEC_FROM_ENTRIES != 0u)
        line = line_of_blocks(env, params.level_count - 2u, number);
    else
        line = line_of_row(env, find_row(env, number));
    write_entry(env, item, best_of_block(env, line, item - number * blocks.value, blocks.value));
}

#include "main.h"
