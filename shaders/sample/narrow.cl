// Finds the bins in which each of draw.cl's three searches must end. A group owns a row.
//
// A search's goal follows from the end of the one before, which is known here only to the bin. So
// it is given the bins from that of its least goal to that of its greatest.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(2, settings) WRITE(3, work)
#include "sample/binned.h"

// The first key of a bin or a later one; or one past the last key.
FUNCTION uint first_key_from(uint bin, uint best, float per_logit)
{
    uint low = min(best, LAST_KEY + 1u), high = LAST_KEY + 1u;
    while (low < high) {
        uint middle = low + (high - low) / 2u, next = middle + 1u;
        bool is_before = bin_of(middle, best, per_logit) < bin;
        low = is_before ? next : low;
        high = is_before ? high : middle;
    }
    return low;
}

// Two lanes for each search, of which one finds its first key and one its last.
FUNCTION void narrow_search(ENV, uint number, uint search, bool is_last)
{
    uint row_at = number * params.pitch, best = ~lds.best;
    Rules rules = read_rules(env, walk_to(env, number));
    float per_logit = bins_per_logit(rules, best, lds.worst);
    uint heavy = last_heavy_key(rules, best), random_bits = WORD(work, row_at + ROW_UNIFORM);
    Crossing at = find_crossing(env, NO_TALLY, make_tally(NO_WEIGHT_GOAL, rules.k), BINS);
    uint stop = min(at.bin, heavy == LAST_KEY ? BINS : bin_of(heavy, best, per_logit));
    for (uint step = 1u; step <= search; step++) {
        uint2 known = is_last ? at.through.weight : at.before.weight;
        uint2 goal = step == 1u ? nucleus_goal(rules, known) : draw_goal(random_bits, known);
        at = find_crossing(env, NO_TALLY, make_tally(goal, NO_INDEX), stop);
    }
    uint span = row_at + params.spans_at + search * SPAN_WORDS;
    WORD(work, span + to_uint(is_last)) =
        first_key_from(at.bin + to_uint(is_last), best, per_logit) - to_uint(is_last);
    if (!is_last) {
        WORD(work, span + 2u) = at.before.weight.x;
        WORD(work, span + 3u) = at.before.weight.y;
        WORD(work, span + 4u) = at.before.count;
    }
}

FUNCTION void run(ENV, uint group, uint lane)
{
    for (uint at = lane; at < BINS * TALLY_WORDS; at += GROUP_SIZE)
        lds.words[at] = WORD(work, group * params.pitch + params.tallies_at + at);
    find_extent(env, group * params.pitch, lane);
    sum_sections(env, lane);
    group_barrier();
    for (uint end = lane; end < 2u * SEARCHES; end += GROUP_SIZE)
        narrow_search(env, group, end >> 1, (end & 1u) != 0u);
}

#include "main.h"
