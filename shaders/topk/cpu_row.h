// Reading a row eight keys at a time, for the cpu family. Here a block is params.block_size
// neighbouring elements, and its key is the best of theirs.
#define BUFFERS(READ, WRITE) READ(0, source) WRITE(1, work) WRITE(2, result) WRITE(3, indices)
#include "topk/entry.h"

#include "common/cpu_keys.h"
#include "common/cpu_vectors.h"
#include "topk/cpu_key.h"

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

#if CONSTANT_0 == 8
// As wide_key_of().
FUNCTION Keys to_keys(KeyFormat format, Keys bits)
{
    const Key low_word = 0xffffffffu;
    Key flip = (Key)format.flip << 32 | (format.flip & 1 ? low_word : 0);
    Key negative_mask = format.negative_mask ? WORST_KEY >> 1 : 0;
    bits =
        (bits & WORST_KEY >> 1) > (Key)format.nan_above << 32 ? (Key)format.nan_bits << 32 : bits;
    bits = bits == (Key)format.negative_zero << 32 ? 0 : bits;
    return bits ^ (as_ulong8(as_long8(bits) < 0) & negative_mask) ^ flip;
}
#define load_adjacent(from) KEYS_AT(from)
#define load_one(from) (*(const global Key *)(from))
#else
#define to_keys(format, elements) keys_of(format, SPEC_ELEMENT_BYTES, elements)
#define load_adjacent(from) load8_elements(from, SPEC_ELEMENT_BYTES)
#define load_one(from) load_element(from, SPEC_ELEMENT_BYTES)
#endif

FUNCTION Keys adjacent_keys(CpuRow row, size_t first)
{
    return to_keys(row.format, load_adjacent(row.elements + first * SPEC_ELEMENT_BYTES));
}

// Past lane `last`, that one is repeated.
FUNCTION Keys elements_apart(CpuRow row, uint first, uint last)
{
    const size_t step = (size_t)row.step * SPEC_ELEMENT_BYTES;
    Key elements[8];
    UNROLL
    for (uint i = 0; i < 8; i++)
        elements[i] = load_one(row.elements + (first + (size_t)min(i, last)) * step);
    return *(const Keys *)elements;
}

// Past the end of the row, its last element is repeated.
FUNCTION Keys read_keys(CpuRow row, uint first)
{
    if (row.step == 1 && first + 8 <= row.size)
        return adjacent_keys(row, first);
    return to_keys(row.format, elements_apart(row, first, row.size - 1 - first));
}

#define BYTES_AHEAD 2048

// Without a NaN, the best of some words is one of their extremes as signed or unsigned numbers, and
// those take half the steps that keys do. Returns false if there is a NaN.
FUNCTION bool find_best_of_words(CpuRow row, size_t first, size_t end, Keys *best)
{
#if CONSTANT_0 == 4
    uint8 least = ~0u, greatest = 0;
    int8 least_signed = 0x7fffffff, greatest_signed = ~0x7fffffff;
    for (size_t at = first; at < end; at += 16) {
        touch(row.elements + at * 4 + BYTES_AHEAD);
        const uint8 a = load8(row.elements + at * 4), b = load8(row.elements + at * 4 + 32);
        least = min(least, min(a, b));
        greatest = max(greatest, max(a, b));
        least_signed = min(least_signed, min(as_int8(a), as_int8(b)));
        greatest_signed = max(greatest_signed, max(as_int8(a), as_int8(b)));
    }
    *best = lesser_keys(lesser_keys(to_keys(row.format, least), to_keys(row.format, greatest)),
                        lesser_keys(to_keys(row.format, as_uint8(least_signed)),
                                    to_keys(row.format, as_uint8(greatest_signed))));
    const uint8 magnitudes = max(greatest & 0x7fffffffu, as_uint8(greatest_signed) & 0x7fffffffu);
    return !any_of(magnitudes > row.format.nan_above);
#else
    return false;
#endif
}

FUNCTION void find_block_keys(CpuRow row, uint block_size, uint first_block, uint end_block,
                              global Key *block_keys)
{
    enum { LONG_BLOCK = 128 };
    for (uint block = first_block; block < end_block; block++) {
        uint first = block * block_size;
        uint end = min(first + block_size, row.size);
        Keys best = WORST_KEY;
        if (row.step == 1 && first + block_size == end) {
            bool is_found = block_size >= LONG_BLOCK && find_best_of_words(row, first, end, &best);
            for (size_t at = first; at < end && !is_found; at += 16) {
                touch(row.elements + at * SPEC_ELEMENT_BYTES + BYTES_AHEAD);
                best = lesser_keys(best,
                                   lesser_keys(adjacent_keys(row, at), adjacent_keys(row, at + 8)));
            }
        } else {
            for (uint at = first; at < end; at += 8)
                best = lesser_keys(best, read_keys(row, at));
        }
        block_keys[block] = least_key(best);
    }
}
