// What every top-k kernel shares: its buffers, and reading, comparing and writing entries.
//
// An entry is an element's key with its index in the row. No two entries of a row are equal, so
// any correct selection gives the same result, and ties go to the lowest index.
#include "common/params.h"
#include "topk/params.h"

#define Params TopkParams
#ifndef BUFFERS
#define BUFFERS(READ, WRITE) READ(0, source) READ(1, list) WRITE(2, result) WRITE(3, indices)
#endif
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/keys.h"
#include "common/walk.h"

#define WIDE (SPEC_ELEMENT_BYTES == 8u)

STRUCT(Entry)
{
    uint key;
    uint key_low; // zero unless WIDE, so that it compiles away
    uint index;
};

// Where a row starts in the source and in the result.
STRUCT(Row)
{
    uint source_at;
    uint result_at;
};

FUNCTION Entry make_entry(uint key, uint key_low, uint index)
{
    Entry entry;
    entry.key = key;
    entry.key_low = WIDE ? key_low : 0u;
    entry.index = index;
    return entry;
}

// Worse than any real entry.
FUNCTION Entry no_entry()
{
    return make_entry(0xffffffffu, 0xffffffffu, NO_INDEX);
}

FUNCTION bool is_better(Entry a, Entry b)
{
    if (a.key != b.key)
        return a.key < b.key;
    return a.key_low != b.key_low ? a.key_low < b.key_low : a.index < b.index;
}

FUNCTION Entry choose(bool take_first, Entry a, Entry b)
{
    return make_entry(take_first ? a.key : b.key, take_first ? a.key_low : b.key_low,
                      take_first ? a.index : b.index);
}

FUNCTION Entry better_of(Entry a, Entry b)
{
    return choose(is_better(a, b), a, b);
}

// In memory an entry is (key, index), or (key, index, key_low, 0) if it is wide.
#define STORED_ENTRY(name, at) unpack_entry(WIDE ? QUAD(name, at) : PAIR(name, at).xyxy)

FUNCTION Entry unpack_entry(uint4 words)
{
    return make_entry(words.x, words.z, words.y);
}

FUNCTION Row find_row(ENV, uint number)
{
    uint4 offsets = walk_to(env, number);
    Row row;
    row.source_at = SPEC_FROM_ENTRIES != 0u ? number * params.row_size : offsets.x;
    row.result_at = params.result == RESULT_ENTRIES ? number * params.result_step : offsets.y;
    return row;
}

FUNCTION Entry read_entry(ENV, Row row, uint position)
{
    if (SPEC_FROM_ENTRIES != 0u)
        return STORED_ENTRY(source, row.source_at + position);
    uint at = row.source_at + position * params.step;
    if (WIDE) {
        uint2 element = PAIR(source, at);
        uint2 key = wide_key_of(params.key, element.y, element.x);
        return make_entry(key.x, key.y, position);
    }
    uint element = LOAD(source, SPEC_ELEMENT_BYTES, at);
    return make_entry(key_of(params.key, SPEC_ELEMENT_BYTES, element), 0u, position);
}

STRUCT(Quad)
{
    Entry at[4];
};

// Past the end of the row, no_entry(). The load is clamped and not skipped, so that it is one of
// several in flight.
FUNCTION Entry read_entry_or_none(ENV, Row row, uint position)
{
    Entry entry = read_entry(env, row, min(position, params.row_size - 1u));
    return choose(position < params.row_size, entry, no_entry());
}

FUNCTION Quad read_quad(ENV, Row row, uint number)
{
    Quad quad;
    uint first = number * 4u;
    if (SPEC_FROM_ENTRIES == 0u && !WIDE && params.step == 1u && first + 4u <= params.row_size) {
        uint4 elements = LOAD4(source, SPEC_ELEMENT_BYTES, row.source_at + first);
        UNROLL
        for (uint i = 0u; i < 4u; i++) {
            uint key = key_of(params.key, SPEC_ELEMENT_BYTES, component(elements, i));
            quad.at[i] = make_entry(key, 0u, first + i);
        }
    } else {
        UNROLL
        for (uint i = 0u; i < 4u; i++)
            quad.at[i] = read_entry_or_none(env, row, first + i);
    }
    return quad;
}

FUNCTION Entry best_of_quad(Quad quad)
{
    return better_of(better_of(quad.at[0], quad.at[1]), better_of(quad.at[2], quad.at[3]));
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
    if (SPEC_FROM_ENTRIES != 0u || params.result == RESULT_ENTRIES) {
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
