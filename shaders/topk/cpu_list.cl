// Sorts lists of entries in place, on a CPU. A work-item owns a list. It sorts by key, and then
// each run of ties by index, which costs nothing where ties are few.
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, entries) READ(1, lengths) WRITE(2, spare)
#include "common/params.h"
#include "topk/params.h"

#define Params TopkParams
#include "bindings.h"

#include "common/cpu_vectors.h"
#include "topk/cpu_key.h"

#include "topk/cpu_sort.h"

FUNCTION void run(ENV, uint list, uint lane)
{
    uint count = WORD(lengths, list * params.length_pitch);
    global uint2 *home = &PAIR(entries, list * params.row_size);
    global uint2 *away = &PAIR(spare, list * params.row_size);
    global uint2 *by_key = sort_by(KEY, home, away, count);
    global uint2 *unused = by_key == home ? away : home;
    for (uint first = 0, end = 1; first < min(count, params.k); first = end++) {
        while (end < count && by_key[end].x == by_key[first].x)
            end++;
        const global uint2 *ties = sort_by(INDEX, by_key + first, unused + first, end - first);
        for (uint i = first; i < end; i++)
            home[i] = ties[i - first];
    }
}

#include "main.h"
