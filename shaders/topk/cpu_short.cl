// Top-k of rows whose keys fit the first cache, on a CPU. A work-item owns params.per_item rows. It
// folds a row onto params.block_size vectors, keeping the least in each lane, which needs no step
// across lanes. The k-th of those is a bound that few more than k keys reach.
//
// Built ahead: SPEC_ELEMENT_BYTES=1,2,4,8
#include "prelude.h"

#include "topk/cpu_row.h"

#include "topk/cpu_bound.h"

#define MOST_RANKED 4 // vectors, above which bisection is quicker

// The greatest key with fewer than k below it.
FUNCTION Key rank_for_bound(const global Key *keys, uint vectors, uint k)
{
    Keys inverted = WORST_KEY;
    for (uint v = 0; v < vectors; v++) {
        Keys own = KEYS_AT(keys + 8 * v);
        int8 below = 0;
        for (uint other = 0; other < 8 * vectors; other += 8) {
            UNROLL
            for (uint i = 0; i < 8; i++)
                below -= lanes_where((Keys)keys[other + i] < own);
        }
        inverted = lesser_keys(inverted, keys_where(below < (int)k, ~own));
    }
    return ~least_key(inverted);
}

// Drops from `lanes` the keys at the bound that come too late to win.
FUNCTION ulong without_late_ties(const Keys *keys, size_t vectors, ulong lanes, Survivors survivors)
{
    ulong late = 0;
    for (size_t v = 0; v < vectors; v++)
        late |= (ulong)lanes_of(lanes_where(keys[v] == survivors.bound)) << 8 * v;
    for (uint wanted = survivors.ties_wanted; wanted > 0; wanted--)
        late &= late - 1;
    return lanes & ~late;
}

FUNCTION uint find_first_best(const Keys *keys, size_t vectors)
{
    Keys least = keys[0];
    for (size_t v = 1; v < vectors; v++)
        least = lesser_keys(least, keys[v]);
    const Key best = least_key(least);
    uint8 first = NO_INDEX;
    for (size_t v = vectors; v-- > 0;)
        first = lanes_where(keys[v] == best) ? 8 * (uint)v + LANE_NUMBERS : first;
    first.lo = first.lo < first.hi ? first.lo : first.hi;
    return min(min(first.s0, first.s1), min(first.s2, first.s3));
}

FUNCTION void select_row(ENV, uint number, global Key *scratch)
{
    Keys keys[MAX_CPU_SHORT_ROW / 8 + 8];
    Row place = find_row(env, number);
    CpuRow row = open_row(env, place);
    const size_t whole = row.size / 8, vectors = divide_up(row.size, 8), folded = params.block_size;
    size_t v = 0;
    for (; row.step == 1 && v < whole; v++)
        keys[v] = adjacent_keys(row, 8 * v);
    for (; v < vectors; v++)
        keys[v] = keys_where(LANE_NUMBERS < row.size - 8 * (uint)v, read_keys(row, 8 * v));
    if (params.k == 1) {
        write_result(env, place, 0, make_entry(0, 0, find_first_best(keys, vectors)));
        return;
    }
    for (size_t onto = 0; onto < folded; onto++) {
        Keys least = keys[onto];
        for (v = onto + folded; v < vectors; v += folded)
            least = lesser_keys(least, keys[v]);
        KEYS_AT(scratch + 8 * onto) = least;
    }
    Survivors survivors =
        no_survivors(env, scratch,
                     folded <= MOST_RANKED ? rank_for_bound(scratch, folded, params.k)
                                           : find_bound(scratch, 8 * folded, params.k));

    // Up to 64 keys share a mask, so that the loop over its bits is mispredicted once for them all.
    for (size_t first = 0; first < vectors; first += 8) {
        ulong lanes = 0;
        for (v = first; v < min(first + 8, vectors); v++)
            lanes |= (ulong)lanes_of(lanes_where(keys[v] <= survivors.limit)) << 8 * (v - first);
        lanes &= ~0ul >> sub_sat(8 * (uint)first + 64, row.size);
        if (popcount(lanes) > 2 * params.k)
            lanes =
                without_late_ties(keys + first, min(vectors - first, (size_t)8), lanes, survivors);
        if (!add_survivors(&survivors, (const Key *)&keys[first], lanes, 8 * first))
            break;
    }
    write_best(env, place, survivors);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint first = group * params.per_item;
    for (uint number = first; number < min(first + params.per_item, params.rows); number++)
        select_row(env, number, POINTER(Key, work) + group * params.work_pitch);
}

#include "main.h"
