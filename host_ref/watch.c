#include "host_ref/watch.h"

#include <stdlib.h>

static void swap(char *a, char *b, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        char held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

// Quicksort, down to parts that qsort is done with in a moment.
// NOLINTNEXTLINE(misc-no-recursion): into the smaller part only
void tms_reference_sort(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *), Watch *watch)
{
    enum { MOMENT = 1 << 18 };
    char *first = items;
    for (uint64_t random = count; count > MOMENT && goes_on(watch, 0);) {
        random = random * UINT64_C(6364136223846793005) + 1;
        swap(first, first + (size_t)((random >> 16) % count) * size, size);
        size_t before = 0;
        for (size_t i = 1; i < count && goes_on(watch, 1); i++) {
            if (compare(first + i * size, first) < 0)
                swap(first + ++before * size, first + i * size, size);
        }
        swap(first, first + before * size, size);
        char *later = first + (before + 1) * size;
        size_t after = count - before - 1;
        tms_reference_sort(before < after ? first : later, before < after ? before : after, size,
                           compare, watch);
        first = before < after ? later : first;
        count = before < after ? after : before;
    }
    if (goes_on(watch, 16 * (int64_t)count))
        qsort(first, count, size, compare);
}
