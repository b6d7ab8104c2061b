// What cpu_select.cl and cpu_short.cl share: finding a bound, listing what reaches it, and writing
// the best of those.
#include "topk/cpu_sort.h"

// `keys` is padded to a whole vector with the worst key, which no bound tried here reaches.
FUNCTION uint count_reaching(const global Key *keys, uint count, Key bound)
{
    int8 reaching = 0;
    for (size_t at = 0; at < count; at += 8)
        reaching -= lanes_where(KEYS_AT(keys + at) <= bound);
    return sum_of(as_uint8(reaching));
}

// Bisects for a bound that exactly k keys reach; or, among ties, the best that at least k reach.
FUNCTION Key find_bound(global Key *keys, uint count, uint k)
{
    Keys best = WORST_KEY, worst_inverted = WORST_KEY;
    KEYS_AT(keys + count) = keys[0];
    for (size_t at = 0; at < count; at += 8) {
        best = lesser_keys(best, KEYS_AT(keys + at));
        worst_inverted = lesser_keys(worst_inverted, ~KEYS_AT(keys + at));
    }
    KEYS_AT(keys + count) = WORST_KEY;
    Key low = least_key(best), high = ~least_key(worst_inverted);
    while (low < high) {
        Key middle = low + (high - low) / 2;
        uint reaching = count_reaching(keys, count, middle);
        if (reaching == k)
            return middle;
        low = reaching < k ? middle + 1 : low;
        high = reaching < k ? high : middle;
    }
    return low;
}

// Entries in the order of the row. Of the keys that equal the bound only the first k can win, so
// the limit tightens once that many are in.
STRUCT(Survivors)
{
    global CpuEntry *entries;
    uint count, ties_wanted;
    Key bound, limit;
};

// `lanes` has a bit for each of the keys from `first` on that is within the limit. False once no
// more can be.
FUNCTION bool add_survivors(Survivors *survivors, const Key *keys, ulong lanes, uint first)
{
    for (; lanes != 0; lanes &= lanes - 1) {
        uint i = lowest_lane(lanes);
        survivors->entries[survivors->count++] = (CpuEntry)(keys[i], first + i);
        survivors->ties_wanted =
            sub_sat(survivors->ties_wanted, (uint)(keys[i] == survivors->bound));
    }

    if (survivors->ties_wanted == 0)
        survivors->limit = survivors->bound - 1;
    return survivors->ties_wanted > 0 || survivors->bound > 0;
}

// The two lists of entries end a work-item's scratch.
FUNCTION Survivors no_survivors(ENV, global Key *scratch, Key bound)
{
    const Survivors none = {(global CpuEntry *)(scratch + params.work_pitch) -
                                2 * params.survivor_room,
                            0, params.k, bound, bound};
    return none;
}

FUNCTION void write_best(ENV, Row place, Survivors survivors)
{
    const global CpuEntry *sorted =
        sort_by(KEY, survivors.entries, survivors.entries + params.survivor_room, survivors.count);
    for (uint rank = 0; rank < params.k; rank++)
        write_result(env, place, rank, make_entry(0, 0, sorted[rank].y));
}
