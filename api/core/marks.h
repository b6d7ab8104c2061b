// Ranges of a buffer's bytes, each with a set of bits.
#ifndef TMS_CORE_MARKS_H
#define TMS_CORE_MARKS_H

#include <stdint.h>

typedef struct {
    uint64_t offset, size;
} Range;

typedef struct {
    uint64_t begin, end, bits;
} Mark;

// All zero is empty. Most buffers have few marks, and those need no allocation.
typedef struct {
    int count, capacity;
    Mark *many; // sorted and disjoint; or while this is NULL, `few` is
    Mark few[4];
} Marks;

static inline const Mark *marks_of(const Marks *marks)
{
    return marks->many ? marks->many : marks->few;
}

// The bits of all marks that meet the range.
uint64_t tms_marks_get(const Marks *marks, Range range);
// Replaces them; with 0, clears. Without the memory for that, more bytes end up marked, never
// fewer.
void tms_marks_set(Marks *marks, Range range, uint64_t bits);
void tms_marks_clear(Marks *marks);

#endif
