// What every top-k kernel shares: its buffers, and reading and writing entries. An entry is an
// element's rank, or for 64 bits its key, with its index in the row.
#include "common/params.h"
#include "topk/params.h"

#define Params TopkParams
#ifndef BUFFERS
#define BUFFERS(READ, WRITE) READ(0, source) READ(1, list) WRITE(2, result) WRITE(3, indices)
#endif
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/entry.h"
#include "common/keys.h"
#include "common/ranks.h"
#include "common/walk.h"

// Where a row starts in the source and in the result.
STRUCT(Row)
{
    uint source_at;
    uint result_at;
};

FUNCTION Row find_row(ENV, uint number)
{
    uint4 offsets = walk_to(env, number);
    Row row;
    row.source_at = offsets.x;
    row.result_at = params.result == RESULT_ENTRIES ? number * params.result_step : offsets.y;
    return row;
}

FUNCTION uint loose_rank_of(ENV, uint element)
{
    return loose_rank(params.rank, at_top(element, SPEC_ELEMENT_BYTES) ^ params.rank.invert);
}

FUNCTION Entry entry_of(ENV, uint element, uint position)
{
    return make_entry(with_nans_tied(params.rank, loose_rank_of(env, element)), 0u, position);
}

FUNCTION Entry read_entry(ENV, Row row, uint position)
{
    uint at = row.source_at + position * params.step;
    if (WIDE) {
        uint2 element = PAIR(source, at);
        uint2 key = wide_key_of(params.key, element.y, element.x);
        return make_entry(key.x, key.y, position);
    }
    return entry_of(env, LOAD(source, SPEC_ELEMENT_BYTES, at), position);
}

FUNCTION void write_entry(ENV, uint at, Entry entry)
{
    if (WIDE)
        SET_QUAD(QUAD(result, at), UINT4(entry.key, entry.index, entry.key_low, 0u));
    else
        SET_PAIR(PAIR(result, at), UINT2(entry.key, entry.index));
}

// Values are fetched from the input again, because keys lose the payload of a NaN and -0.
FUNCTION void write_result(ENV, Row row, uint rank, Entry entry)
{
    if (params.result == RESULT_ENTRIES) {
        write_entry(env, row.result_at + rank, entry);
        return;
    }
    uint from = row.source_at + entry.index * params.step;
    uint to = row.result_at + rank * params.result_step;
    if (WIDE)
        SET_PAIR(PAIR(result, to), PAIR(source, from));
    else
        STORE(result, SPEC_ELEMENT_BYTES, to, LOAD(source, SPEC_ELEMENT_BYTES, from));
    uint index = params.first_index_low + entry.index;
    if (params.result == RESULT_I32)
        WORD(indices, to) = index;
    else
        SET_PAIR(PAIR(indices, to),
                 UINT2(index, params.first_index_high + to_uint(index < entry.index)));
}
