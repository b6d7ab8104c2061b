// Reading a row eight keys at a time, for the cpu family. Here a block is params.block_size
// neighbouring elements, and its key is the best of theirs.
#define BUFFERS(READ, WRITE) READ(0, source) WRITE(1, work) WRITE(2, result) WRITE(3, indices)
#include "topk/entry.h"

#include "common/cpu_keys.h"
#include "common/cpu_vectors.h"

STRUCT(CpuRow)
{
    const global uchar *elements;
    uint size;
    uint step;
    KeyFormat format;
};

FUNCTION CpuRow open_row(ENV, Row row)
{
    const CpuRow opened = {POINTER(uchar, source) + row.source_at * SPEC_ELEMENT_BYTES,
                           params.row_size, params.step, params.key};
    return opened;
}

FUNCTION uint8 adjacent_keys(CpuRow row, uint first)
{
    uint8 elements =
        load8_elements(row.elements + (size_t)first * SPEC_ELEMENT_BYTES, SPEC_ELEMENT_BYTES);
    return keys_of(row.format, SPEC_ELEMENT_BYTES, elements);
}

// Past the end of the row, its last element is repeated.
FUNCTION uint8 read_keys(CpuRow row, uint first)
{
    if (row.step == 1 && first + 8 <= row.size)
        return adjacent_keys(row, first);
    uint elements[8];
    UNROLL
    for (uint i = 0; i < 8; i++) {
        uint at = min(first + i, row.size - 1) * row.step;
        elements[i] = load_element(row.elements + at * SPEC_ELEMENT_BYTES, SPEC_ELEMENT_BYTES);
    }
    return keys_of(row.format, SPEC_ELEMENT_BYTES, load8_private(elements));
}

FUNCTION void find_block_keys(CpuRow row, uint block_size, uint first_block, uint end_block,
                              global uint *block_keys)
{
    for (uint block = first_block; block < end_block; block++) {
        uint first = block * block_size;
        uint end = min(first + block_size, row.size);
        uint8 best = 0xffffffffu;
        if (row.step == 1 && first + block_size == end) {
            for (size_t at = first; at < end; at += 16)
                best = min(best, min(adjacent_keys(row, at), adjacent_keys(row, at + 8)));
        } else {
            for (uint at = first; at < end; at += 8)
                best = min(best, read_keys(row, at));
        }
        block_keys[block] = least_of(best);
    }
}
