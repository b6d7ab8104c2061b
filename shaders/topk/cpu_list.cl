// Sorts lists of entries in place, on a CPU. A work-item owns a list. It sorts by key, and then
// each run of ties by index, which costs nothing where ties are few.
//
// Built ahead up to AVX2: SPEC_ELEMENT_BYTES=4,8
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, entries) READ(1, lengths) WRITE(2, spare)
#include "common/params.h"
#include "topk/params.h"

#define Params TopkParams
#include "bindings.h"

#include "common/cpu_vectors.h"
#include "topk/cpu_key.h"

#include "topk/cpu_sort.h"

// Between a wide entry as entry.h stores it, and as it is sorted.
FUNCTION void convert_wide_entries(global uint4 *entries, uint count, bool is_for_sorting)
{
    for (uint i = 0; i < count; i++)
        entries[i] = is_for_sorting ? entries[i].zxyw : entries[i].yzxw;
}

FUNCTION void run(ENV, uint list, uint lane)
{
    uint count = WORD(lengths, list * params.length_pitch);
    global CpuEntry *home = POINTER(CpuEntry, entries) + list * params.row_size;
    global CpuEntry *away = POINTER(CpuEntry, spare) + list * params.row_size;
    if (SPEC_ELEMENT_BYTES == 8)
        convert_wide_entries((global uint4 *)home, count, true);
    global CpuEntry *by_key = sort_by(KEY, home, away, count);
    global CpuEntry *unused = by_key == home ? away : home;
    for (uint first = 0, end = 1; first < min(count, params.k); first = end++) {
        for (; end < min(count, params.k) && by_key[end].x != by_key[first].x; first = end++)
            home[first] = by_key[first];
        while (end < count && by_key[end].x == by_key[first].x)
            end++;
        const global CpuEntry *ties = sort_by(INDEX, by_key + first, unused + first, end - first);
        for (uint i = first; i < end; i++)
            home[i] = ties[i - first];
    }
    if (SPEC_ELEMENT_BYTES == 8)
        convert_wide_entries((global uint4 *)home, min(count, params.k), false);
}

#include "main.h"
