// sums.cl on a CPU. A work-item owns params.per_item parts of rows, each a run of params.slice.
//
// Built ahead up to AVX2.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, values) READ(2, counts) WRITE(3, work)
#include "sample/common.h"

#include "sample/cpu_tokens.h"
#include "sample/selected.h"

FUNCTION ulong weigh_part(ENV, uint4 row, uint part)
{
    Numbers numbers =
        NUMBERS(logits, row.x, params.logits_step, params.logits_bytes, params.logits_are_bf16);
    uint best = best_selected_key(env, row);
    uint end = min((part + 1) * params.slice, count_taking_part(env, row.z, params.size));
    ulong8 sums = 0;
    for (uint first = part * params.slice; first < end; first += CPU_MOST_BLOCK) {
        uint8 block[CPU_MOST_BLOCK / 8];
        uint count = min(CPU_MOST_BLOCK, end - first);
        read_numbers(&numbers, first, count, block);
        for (uint i = 0; i < divide_up(count, 8); i++)
            sums += integer_weights(depths_of(block[i], best, DEPTH_OF_A_NAT), params.lost_bits);
    }
    ulong4 four = sums.lo + sums.hi;
    return four.x + four.y + four.z + four.w;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint end = min((group + 1) * params.per_item, params.rows * params.parts.value);
    for (uint item = group * params.per_item; item < end; item++) {
        uint number = divide(item, params.parts);
        POINTER(ulong, work)
        [item] = weigh_part(env, walk_to(env, number), item - number * params.parts.value);
    }
}

#include "main.h"
