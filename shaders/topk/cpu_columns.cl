// lanes.cl on a CPU, for rows that lie side by side in memory. A work-item owns params.per_item
// such rows, eight to a vector, and streams down them together.
#include "prelude.h"

#include "topk/cpu_row.h"

STRUCT(Held)
{
    uint8 keys, indices;
};

// Once an entry has been displaced, all after it move down too: that keeps ties in order.
FUNCTION void insert(Held *best, uint8 keys, uint position)
{
    Held falling = {keys, position};
    int8 moves = 0;
    UNROLL
    for (uint rank = 0; rank < SPEC_KEPT; rank++) {
        Held held = best[rank];
        moves |= (as_int8(falling.keys ^ 0x80000000u) < as_int8(held.keys ^ 0x80000000u)) |
                 (int8) - (position == rank);
        best[rank].keys = moves ? falling.keys : held.keys;
        best[rank].indices = moves ? falling.indices : held.indices;
        falling.keys = moves ? held.keys : falling.keys;
        falling.indices = moves ? held.indices : falling.indices;
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint abreast = params.walk[0].size.value;
    uint items_abreast = divide_up(abreast, params.per_item);
    uint first = group % items_abreast * params.per_item;
    uint count = min(params.per_item, abreast - first);
    Row row = find_row(env, group / items_abreast * abreast + first);
    CpuRow across = open_row(env, row);
    across.size = count;
    across.step = 1;

    Held best[MAX_CPU_COLUMNS / 8][SPEC_KEPT] = {{{0}}};
    for (uint position = 0; position < params.row_size; position++) {
        const global uchar *next = across.elements + params.step * SPEC_ELEMENT_BYTES;
        size_t at = 0;
        for (; at + 8 <= count; at += 8) {
            touch(next + at * SPEC_ELEMENT_BYTES);
            insert(best[at / 8], adjacent_keys(across, at), position);
        }
        if (at < count)
            insert(best[at / 8], read_keys(across, at), position);
        across.elements = next;
    }

    uint result_stride = params.walk[0].stride_y;
    for (uint rank = 0; rank < params.k; rank++) {
        for (uint at = 0; at < count; at++) {
            const Held *held = &best[at / 8][rank];
            const Row column = {row.source_at + at, row.result_at + at * result_stride};
            write_result(env, column, rank,
                         make_entry(((const uint *)&held->keys)[at % 8], 0,
                                    ((const uint *)&held->indices)[at % 8]));
        }
    }
}

#include "main.h"
