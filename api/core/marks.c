#include "api/core/marks.h"

#include "api/base/count_of.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

// The marks from *first up to *end meet the range.
static void find(const Marks *marks, Range range, int *first, int *end)
{
    const Mark *all = marks_of(marks);
    int low = 0;
    for (int high = marks->count; low < high;) {
        int middle = low + (high - low) / 2;
        if (all[middle].end <= range.offset)
            low = middle + 1;
        else
            high = middle;
    }
    *first = *end = low;
    while (*end < marks->count && range.size > 0 && all[*end].begin < range.offset + range.size)
        ++*end;
}

uint64_t tms_marks_get(const Marks *marks, Range range)
{
    uint64_t bits = 0;
    int first, end;
    for (find(marks, range, &first, &end); first < end; first++)
        bits |= marks_of(marks)[first].bits;
    return bits;
}

static bool reserve(Marks *marks, int count)
{
    if (count <= COUNT_OF(marks->few) || count <= marks->capacity)
        return true;
    Mark *larger = malloc(2 * (size_t)count * sizeof *larger);
    if (!larger)
        return false;
    memcpy(larger, marks_of(marks), (size_t)marks->count * sizeof *larger);
    free(marks->many);
    marks->many = larger;
    marks->capacity = 2 * count;
    return true;
}

void tms_marks_set(Marks *marks, Range range, uint64_t bits)
{
    if (range.size == 0)
        return;
    int first, end, count = 0;
    find(marks, range, &first, &end);
    const Mark *old = marks_of(marks), new = {range.offset, range.offset + range.size, bits};
    Mark pieces[3];
    if (first < end && old[first].begin < new.begin)
        pieces[count++] = (Mark){old[first].begin, new.begin, old[first].bits};
    if (bits)
        pieces[count++] = new;
    if (first < end && old[end - 1].end > new.end)
        pieces[count++] = (Mark){new.end, old[end - 1].end, old[end - 1].bits};

    if (!reserve(marks, marks->count - (end - first) + count)) {
        pieces[0] = (Mark){0, UINT64_MAX, bits | tms_marks_get(marks, (Range){0, UINT64_MAX})};
        first = 0;
        end = marks->count;
        count = 1;
    }
    Mark *all = marks->many ? marks->many : marks->few;
    memmove(all + first + count, all + end, (size_t)(marks->count - end) * sizeof *all);
    memcpy(all + first, pieces, (size_t)count * sizeof *all);
    marks->count += count - (end - first);
}

void tms_marks_clear(Marks *marks)
{
    free(marks->many);
    *marks = (Marks){0};
}
