// lanes.cl on a CPU, for rows that lie side by side in memory or are very short. A work-item owns
// params.per_item such rows, eight to a vector, and streams down them together.
//
// Built ahead up to AVX2: SPEC_ELEMENT_BYTES=1,2,4 SPEC_KEPT=1,2,MAX_KEPT
#include "prelude.h"

#include "topk/cpu_row.h"

#define TOGETHER (SPEC_KEPT == 1 ? 4 : 1)

STRUCT(Held)
{
    int8 keys;
    uint8 indices;
};

// As ranks.h, in the order of signed numbers, which more processors compare in one instruction.
FUNCTION int8 signed_ranks(RankFormat format, uint8 elements)
{
    const uint sign = 0x80000000u;
    uint8 bits = elements << (32u - 8u * SPEC_ELEMENT_BYTES) ^ format.invert;
    int8 ranks = as_int8(as_int8(bits) < (int)(format.split == ~sign ? 0 : sign)
                             ? bits + (format.turn ^ sign)
                             : (format.top ^ sign) - bits);
    return clamp(ranks, (int8)(int)(format.least ^ sign), (int8)(int)(format.most ^ sign));
}

// Once an entry has been displaced, all after it move down too: that keeps ties in order.
FUNCTION void insert(Held *best, int8 keys, uint position, bool is_general)
{
    Held falling = {keys, position};
    int8 moves = 0;
    UNROLL
    for (uint rank = 0; rank < SPEC_KEPT; rank++) {
        Held held = best[rank];
        moves |= (falling.keys < held.keys) | (int8) - (is_general && position == rank);
        best[rank].keys = SPEC_KEPT == 1 && !is_general ? min(falling.keys, held.keys)
                          : moves                       ? falling.keys
                                                        : held.keys;
        best[rank].indices = moves ? falling.indices : held.indices;
        falling.keys = moves ? held.keys : falling.keys;
        falling.indices = moves ? held.indices : falling.indices;
    }
}

// Some positions at once, which reads as many streams and stores the best entries once for them
// all. Only with `is_general` may they be among the first, or rows lie apart.
FUNCTION void insert_positions(ENV, Held (*best)[SPEC_KEPT], CpuRow across, uint first,
                               uint positions, bool is_general)
{
    const RankFormat format = params.rank;
    const size_t step = params.step * SPEC_ELEMENT_BYTES;
    for (size_t at = 0; at + 8 <= across.size; at += 8) {
        Held held[SPEC_KEPT];
        UNROLL
        for (uint rank = 0; rank < SPEC_KEPT; rank++)
            held[rank] = best[at / 8][rank];
        CpuRow row = across;
        UNROLL
        for (uint i = 0; i < TOGETHER; i++, row.elements += step) {
            if (i < positions) {
                touch(row.elements + positions * step + at * SPEC_ELEMENT_BYTES);
                insert(held,
                       signed_ranks(format,
                                    is_general && across.step != 1
                                        ? elements_apart(row, at, 7)
                                        : load_adjacent(row.elements + at * SPEC_ELEMENT_BYTES)),
                       first + i, is_general);
            }
        }
        UNROLL
        for (uint rank = 0; rank < SPEC_KEPT; rank++)
            best[at / 8][rank] = held[rank];
    }
    for (uint i = 0, at = across.size / 8 * 8; at < across.size && i < positions;
         i++, across.elements += step)
        insert(best[at / 8], signed_ranks(format, elements_apart(across, at, across.size - 1 - at)),
               first + i, is_general);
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
    across.step = params.walk[0].stride_x;

    Held best[MAX_CPU_COLUMNS / 8][SPEC_KEPT];
    for (uint i = 0; i < divide_up(count, 8) * SPEC_KEPT; i++)
        best[i / SPEC_KEPT][i % SPEC_KEPT] = (Held){0};
    for (uint position = 0, taken; position < params.row_size; position += taken) {
        bool is_plain =
            position >= SPEC_KEPT && position + TOGETHER <= params.row_size && across.step == 1;
        taken = is_plain ? TOGETHER : 1;
        if (is_plain)
            insert_positions(env, best, across, position, TOGETHER, false);
        else
            insert_positions(env, best, across, position, 1, true);
        across.elements += (size_t)taken * params.step * SPEC_ELEMENT_BYTES;
    }

    uint result_stride = params.walk[0].stride_y;
    for (uint rank = 0; rank < params.k; rank++) {
        for (uint at = 0; at < count; at++) {
            const Held *held = &best[at / 8][rank];
            const Row column = {row.source_at + at * across.step,
                                row.result_at + at * result_stride};
            write_result(env, column, rank,
                         make_entry(((const uint *)&held->keys)[at % 8], 0,
                                    ((const uint *)&held->indices)[at % 8]));
        }
    }
}

#include "main.h"
