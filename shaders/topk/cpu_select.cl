// Top-k for any k on a CPU. A work-item owns params.per_item rows. For each it finds a bound that k
// block keys reach, reads again only the blocks that do, and sorts the elements that do. The order
// of the data hardly changes the work. With fewer than k blocks, this is a stable sort of the row.
#include "prelude.h"

#include "topk/cpu_row.h"

#include "topk/cpu_sort.h"

// `keys` is padded to a whole vector with the worst key, which no bound tried here reaches.
FUNCTION uint count_reaching(const global uint *keys, uint count, uint bound)
{
    int8 reaching = 0;
    for (size_t at = 0; at < count; at += 8)
        reaching -= load8(keys + at) <= bound;
    return sum_of(as_uint8(reaching));
}

// Bisects for a bound that exactly k keys reach; or, among ties, the best that at least k reach.
FUNCTION uint find_bound(global uint *keys, uint count, uint k)
{
    uint8 best = 0xffffffffu;
    uint8 worst_inverted = 0xffffffffu;
    store8(keys + count, (uint8)keys[0]);
    for (size_t at = 0; at < count; at += 8) {
        best = min(best, load8(keys + at));
        worst_inverted = min(worst_inverted, ~load8(keys + at));
    }
    store8(keys + count, (uint8)0xffffffffu);
    uint low = least_of(best);
    uint high = ~least_of(worst_inverted);
    while (low < high) {
        uint middle = low + (high - low) / 2;
        uint reaching = count_reaching(keys, count, middle);
        if (reaching == k)
            return middle;
        low = reaching < k ? middle + 1 : low;
        high = reaching < k ? high : middle;
    }
    return low;
}

// Lists (key, index) in the order of the row. Of the keys that equal the bound only the first k can
// win, so the bound tightens once that many are in. Without block keys, every block is read.
FUNCTION uint gather_survivors(CpuRow row, uint k, uint block_size, const global uint *block_keys,
                               uint bound, global uint2 *survivors)
{
    uint count = 0;
    uint ties = 0;
    uint limit = bound;
    for (uint block = 0, first = 0; first < row.size; block++, first += block_size) {
        if (block_keys && block_keys[block] > limit)
            continue;
        for (uint at = first; at < min(first + block_size, row.size); at += 8) {
            uint8 eight = read_keys(row, at);
            if (!any_of(eight <= limit))
                continue;
            uint keys[8];
            store8_private(keys, eight);
            for (uint i = 0; i < min(8u, row.size - at); i++) {
                survivors[count] = UINT2(keys[i], at + i);
                count += keys[i] <= limit;
                ties += keys[i] == bound;
            }
            if (ties >= k && bound == 0)
                return count;
            limit = ties >= k ? bound - 1 : bound;
        }
    }
    return count;
}

FUNCTION void select_row(ENV, uint number, global uint *scratch)
{
    Row place = find_row(env, number);
    CpuRow row = open_row(env, place);
    uint k = params.k;
    uint block_size = params.block_size;
    uint blocks = divide_up(row.size, block_size);
    global uint2 *entries =
        (global uint2 *)(scratch + params.work_pitch) - 2 * params.survivor_room;

    global uint *block_keys = blocks > k ? scratch : 0;
    if (block_keys && !params.has_block_keys)
        find_block_keys(row, block_size, 0, blocks, block_keys);
    uint bound = block_keys ? find_bound(block_keys, blocks, k) : 0xffffffffu;
    uint count = gather_survivors(row, k, block_size, block_keys, bound, entries);
    entries = sort_by(KEY, entries, entries + params.survivor_room, count);
    for (uint rank = 0; rank < k; rank++)
        write_result(env, place, rank, make_entry(entries[rank].x, 0, entries[rank].y));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_item;
    for (uint number = first; number < min(first + params.per_item, params.rows); number++)
        select_row(env, number, POINTER(uint, work) + group * params.work_pitch);
}

#include "main.h"
