// Top-k for any k on a CPU. A work-item owns params.per_item rows. For each it finds a bound that k
// block keys reach, reads again only the blocks that do, and sorts the elements that do. The order
// of the data hardly changes the work. With fewer than k blocks, this is a stable sort of the row.
//
// Built ahead: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#include "topk/cpu_row.h"

#include "topk/cpu_bound.h"

// Without block keys, every block is read.
FUNCTION void gather_survivors(CpuRow row, uint block_size, const global Key *block_keys,
                               Survivors *survivors)
{
    for (uint block = 0, first = 0; first < row.size; block++, first += block_size) {
        if (block_keys && block_keys[block] > survivors->limit)
            continue;
        for (uint at = first; at < min(first + block_size, row.size); at += 8) {
            Keys keys = read_keys(row, at);
            uint lanes = lanes_of(lanes_where(keys <= survivors->limit));
            if (lanes != 0 &&
                !add_survivors(survivors, (const Key *)&keys, lanes & low_bits(row.size - at), at))
                return;
        }
    }
}

FUNCTION void select_row(ENV, uint number, global Key *scratch)
{
    Row place = find_row(env, number);
    CpuRow row = open_row(env, place);
    uint blocks = divide_up(row.size, params.block_size);
    global Key *block_keys = blocks > params.k ? scratch : 0;
    if (block_keys && !params.has_block_keys)
        find_block_keys(row, params.block_size, 0, blocks, block_keys);
    Survivors survivors = no_survivors(
        env, scratch, block_keys ? find_bound(block_keys, blocks, params.k) : WORST_KEY);
    gather_survivors(row, params.block_size, block_keys, &survivors);
    write_best(env, place, survivors);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_item;
    for (uint number = first; number < min(first + params.per_item, params.rows); number++)
        select_row(env, number, POINTER(Key, work) + group * params.work_pitch);
}

#include "main.h"
