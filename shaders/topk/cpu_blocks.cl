// Computes block keys for cpu_select.cl, where there are too few rows to keep every core busy.
// A work-item owns params.per_item blocks of one row.
//
// Built ahead: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#include "topk/cpu_row.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint blocks = divide_up(params.row_size, params.block_size);
    uint items_per_row = divide_up(blocks, params.per_item);
    uint number = group / items_per_row;
    uint first = group % items_per_row * params.per_item;
    find_block_keys(open_row(env, find_row(env, number)), params.block_size, first,
                    min(first + params.per_item, blocks),
                    POINTER(Key, work) + number * params.work_pitch);
}

#include "main.h"
