// Turns the first k entries of each row's sorted list into values and indices. An invocation owns
// one.
#include "prelude.h"

#include "topk/entry.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    uint number = item / params.k;
    if (number >= params.rows)
        return;
    uint rank = item - number * params.k;
    write_result(env, find_row(env, number), rank,
                 STORED_ENTRY(list, number * params.row_size + rank));
}

#include "main.h"
