// Sampling on a CPU, by the searches of draw.cl. A work-item owns params.per_item rows.
//
// It finds each block's best key, so that later passes skip most blocks. If the tokens that can
// matter then fit its list, all the searches are made there. If not, a tally of the row says which
// to list.
//
// Built ahead up to AVX2.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, bias) READ(2, settings) WRITE(3, work)
#include "sample/common.h"

#include "sample/cpu_tokens.h"
#include "sample/rules.h"

#include "sample/cpu_search.h"

#include "sample/cpu_row.h"

#define NEVER (~(ulong)0)

// At least k tokens come no later than this. It is the k-th of some seeds, each the best of a set
// of blocks.
FUNCTION ulong bound_by_blocks(const Row *row, uint k, ulong last)
{
    uint seeds = min(4 * k, row->blocks);
    for (uint seed = 0; seed < seeds; seed++) {
        ulong best = NEVER;
        NO_UNROLL
        for (uint block = seed; block < row->blocks; block += seeds)
            best = min(best, place_of(row, row->block_keys[block],
                                      min((block + 1) << row->block_bits, row->size) - 1));
        row->list[seed] = (Token){best, 0};
    }
    return search_list(row->list, seeds, last, (Tally){0, 0}, (Tally){NEVER, k}).place;
}

FUNCTION uint bin_by_depth(const Row *row, uint key)
{
    return min(depth_of(key, row->best, row->scale) >> DEPTH_BITS_IN_BIN, CPU_BINS - 1);
}

// The first place in that bin or a later one.
__attribute__((noinline)) static ulong start_of_bin(const Row *row, uint bin)
{
    uint low = row->best, high = LAST_KEY + 1;
    while (low < high) {
        uint middle = low + (high - low) / 2;
        bool is_before = bin_by_depth(row, middle) < bin;
        low = is_before ? middle + 1 : low;
        high = is_before ? high : middle;
    }
    return place_of(row, low, 0);
}

// The first bin that reaches the goal, or else `stop`. It adds those before that to `before`.
FUNCTION uint find_crossing(const global Tally *bins, ulong stop, Tally goal, Tally *before)
{
    uint bin = 0;
    NO_UNROLL
    for (; bin < stop && !reaches(tally_sum(*before, bins[bin]), goal); bin++)
        *before = tally_sum(*before, bins[bin]);
    return bin;
}

// Among the `listed` tokens; or if they were more than the room, by way of the row's bins.
__attribute__((noinline)) static Found search(const Row *row, uint listed, ulong limit, Tally goal)
{
    Tally before = {0, 0};
    if (listed > row->room) {
        bool has_limit = limit < place_of(row, LAST_KEY, 0);
        uint bin = find_crossing(
            row->bins, has_limit ? bin_by_depth(row, (uint)(limit >> row->index_bits)) : CPU_BINS,
            goal, &before);
        if (bin == CPU_BINS)
            return (Found){before, limit};
        Span span = {start_of_bin(row, bin), start_of_bin(row, bin + 1) - 1};
        global Tally *finer = row->bins + CPU_BINS + 1;
        for (ulong count = row->bins[bin].count; count > row->room; count = finer[bin].count) {
            uint shift = bin_shift(span);
            tally_by_place(row, span, finer);
            bin =
                find_crossing(finer, (min(limit, span.last) - span.first) >> shift, goal, &before);
            span.first += (ulong)bin << shift;
            span.last = min(span.first + (((ulong)1 << shift) - 1), span.last);
        }
        listed = list_span(row, span, 0);
    }
    return search_list(row->list, listed, limit, before, goal);
}

FUNCTION void draw(const Row *row, Rules rules, global uint *result)
{
    Span span = {place_of(row, row->best, 0), place_of(row, LAST_KEY, row->size - 1)};
    bool has_bound = rules.k <= row->blocks / 2;
    if (has_bound)
        span.last = bound_by_blocks(row, rules.k, span.last);
    uint listed = has_bound || row->size <= row->room ? list_span(row, span, 0) : row->size;
    if (listed > row->room)
        tally_by_depth(row);

    Found kept = search(row, listed, span.last, (Tally){NEVER, rules.k});
    ulong heavy = place_of(row, last_heavy_key(rules, row->best), row->size - 1);
    if (rules.top_p != ONE_BITS || heavy < kept.place)
        kept = search(row, listed, min(kept.place, heavy),
                      (Tally){as_ulong(nucleus_goal(rules, as_uint2(kept.through.weight))), NEVER});
    uint2 weight = as_uint2(kept.through.weight);
    ulong drawn = search(row, listed, kept.place,
                         (Tally){as_ulong(draw_goal(result[ROW_UNIFORM], weight)), NEVER})
                      .place;
    uint depth = depth_of((uint)(drawn >> row->index_bits), row->best, row->scale);
    result[ROW_INDEX] = (uint)drawn & low_bits(row->index_bits);
    result[ROW_PROBABILITY] = as_uint(share_of(depth, weight, row->lost_bits));
    result[ROW_COUNT] = (uint)kept.through.count;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    global uint *own = &WORD(work, params.items_at + group * params.item_pitch);
    Row row = {.size = params.size,
               .index_bits = 32 - clz(params.size - 1),
               .block_bits = params.block_bits,
               .blocks = params.blocks,
               .room = params.list_room,
               .lost_bits = params.lost_bits,
               .copy = (global LooseWords *)own,
               .block_keys = own + CPU_MOST_BLOCK,
               .list = (global Token *)(own + params.list_at),
               .bins = (global Tally *)(own + params.tallies_at)};
    uint end = min((group + 1) * params.per_item, params.rows);
    for (uint number = group * params.per_item; number < end && !is_interrupted(); number++) {
        uint4 at = walk_to(env, number);
        Rules rules = read_rules(env, at);
        global uint *result = &WORD(work, number * params.pitch);
        row.logits =
            NUMBERS(logits, at.x, params.logits_step, params.logits_bytes, params.logits_are_bf16);
        row.bias = NUMBERS(bias, at.y, params.bias_step, params.bias_bytes, params.bias_is_bf16);
        row.scale = rules.scale;
        row.best = find_block_keys(&row);
        result[ROW_INDEX] = NO_INDEX;
        result[ROW_PROBABILITY] = result[ROW_COUNT] = 0;
        if (row.best != NO_KEY)
            draw(&row, rules, result);
    }
}

#include "main.h"
