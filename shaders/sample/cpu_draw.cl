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

enum { CPU_BINS = 1 << CPU_BIN_BITS, NEVER = -1 };

typedef struct {
    ulong first, last;
} Span;

typedef struct {
    Numbers logits, bias;
    uint size, index_bits, block_bits, blocks, room, lost_bits, best;
    float scale;
    global uint *block_keys;
    global Token *list;
    global Tally *bins; // of `whole`, and then those of a part of it
    Span whole;
    uint listed; // of `whole`; it is in bins if they are more than the room
} Row;

FUNCTION uint8 flushed8(uint8 bits)
{
    return bits &
           (as_uint8((as_int8(bits) & 0x7fffffff) > (int)SMALLEST_NORMAL_BITS) | 0x80000000u);
}

// As the bits of f32. Returns how many vectors.
FUNCTION uint read_block(const Row *row, uint block, uint8 *numbers)
{
    uint first = block << row->block_bits, count = min(1u << row->block_bits, row->size - first);
    read_numbers(&row->logits, first, count, numbers);
    if (row->bias.bytes != 0) {
        uint8 added[CPU_MOST_BLOCK / 8];
        read_numbers(&row->bias, first, count, added);
        for (uint i = 0; i < divide_up(count, 8); i++)
            numbers[i] =
                flushed8(as_uint8(as_float8(flushed8(numbers[i])) + as_float8(flushed8(added[i]))));
    }
    return divide_up(count, 8);
}

FUNCTION uint least_of(uint8 v)
{
    v = min(v, v.s45670123);
    v = min(v, v.s23016745);
    return min(v.s0, v.s1);
}

FUNCTION ulong place_of(const Row *row, uint key, uint index)
{
    return (ulong)key << row->index_bits | index;
}

FUNCTION void find_peaks(Row *row)
{
    uint8 numbers[CPU_MOST_BLOCK / 8], worst_inverted = NO_KEY;
    row->best = NO_KEY;
    for (uint block = 0; block < row->blocks; block++) {
        uint8 best = NO_KEY;
        for (uint i = 0, vectors = read_block(row, block, numbers); i < vectors; i++) {
            uint8 keys = keys_of_logits(numbers[i]);
            best = min(best, keys);
            worst_inverted = min(worst_inverted, ~(keys + 1));
        }
        row->best = min(row->best, row->block_keys[block] = least_of(best));
    }
    row->whole = (Span){place_of(row, row->best, 0),
                        place_of(row, ~least_of(worst_inverted) - 1, row->size - 1)};
}

// Each of the k best blocks has a token up to this place.
FUNCTION ulong bound_by_blocks(const Row *row, uint k)
{
    for (uint block = 0; block < row->blocks; block++)
        row->list[block] = (Token){place_of(row, row->block_keys[block],
                                            min((block + 1) << row->block_bits, row->size) - 1),
                                   0};
    return search_list(row->list, row->blocks, row->whole.last, (Tally){0, 0}, (Tally){NEVER, k})
        .place;
}

FUNCTION uint bin_shift(Span span)
{
    ulong bins = (span.last - span.first) >> CPU_BIN_BITS;
    return bins >> 32 ? 64 - clz((uint)(bins >> 32)) : 32 - clz((uint)bins);
}

// Tallies a span's tokens in `bins`. With no bins it lists them, and returns how many there are, or
// gives up once they are more than the room.
__attribute__((noinline)) static uint sweep(const Row *given, Span span, global Tally *bins)
{
    const Row row = *given;
    uint first_key = (uint)(span.first >> row.index_bits),
         more_keys = (uint)(span.last >> row.index_bits) - first_key;
    uint shift = bin_shift(span), count = 0;
    for (uint bin = 0; bins && bin < CPU_BINS; bin++)
        bins[bin] = (Tally){0, 0};
    for (uint block = 0; block < row.blocks && count <= row.room; block++) {
        uint8 numbers[CPU_MOST_BLOCK / 8];
        uint index = block << row.block_bits;
        if (place_of(&row, row.block_keys[block], index) > span.last)
            continue;
        for (uint i = 0, vectors = read_block(given, block, numbers); i < vectors;
             i++, index += 8) {
            uint8 keys = numbers[i] = keys_of_logits(numbers[i]);
            uint lanes = lanes_of(keys - first_key <= more_keys);
            if (lanes == 0)
                continue;
            ulong8 weights = integer_weights(keys, row.best, row.scale, row.lost_bits);
            for (; lanes != 0; lanes &= lanes - 1) {
                uint lane = lowest_lane(lanes);
                Token token = {place_of(&row, ((uint *)&numbers[i])[lane], index + lane),
                               ((ulong *)&weights)[lane]};
                if (token.place - span.first > span.last - span.first)
                    continue;
                if (bins) {
                    global Tally *bin = &bins[(token.place - span.first) >> shift];
                    *bin = tally_sum(*bin, (Tally){token.weight, 1});
                } else {
                    row.list[count++] = token; // which has a block to spare
                }
            }
        }
    }
    return count;
}

__attribute__((noinline)) static Found search(const Row *row, ulong limit, Tally goal)
{
    Tally before = {0, 0};
    Span span = row->whole;
    uint count = row->listed;
    for (global Tally *bins = row->bins; count > row->room; bins = row->bins + CPU_BINS) {
        uint shift = bin_shift(span), bin = 0;
        ulong stop = limit < span.last ? (limit - span.first) >> shift : CPU_BINS;
        for (; bin < stop && !reaches(tally_sum(before, bins[bin]), goal); bin++)
            before = tally_sum(before, bins[bin]);
        if (bin == CPU_BINS)
            return (Found){before, limit};
        span.first += (ulong)bin << shift;
        span.last = min(span.first + (((ulong)1 << shift) - 1), span.last);
        count = (uint)bins[bin].count;
        sweep(row, span, count > row->room ? row->bins + CPU_BINS : 0);
    }
    return search_list(row->list, count, limit, before, goal);
}

FUNCTION void draw(Row *row, Rules rules, global uint *result)
{
    bool has_bound = rules.k <= row->blocks / 2;
    if (has_bound)
        row->whole.last = bound_by_blocks(row, rules.k);
    row->listed = has_bound || row->size <= row->room ? sweep(row, row->whole, 0) : row->size;
    if (row->listed > row->room)
        sweep(row, row->whole, row->bins);

    Found kept = search(row, row->whole.last, (Tally){NEVER, rules.k});
    ulong heavy = place_of(row, last_heavy_key(rules, row->best), row->size - 1);
    if (rules.top_p != ONE_BITS || heavy < kept.place)
        kept = search(row, min(kept.place, heavy),
                      (Tally){as_ulong(nucleus_goal(rules, as_uint2(kept.through.weight))), NEVER});
    uint2 weight = as_uint2(kept.through.weight);
    ulong drawn =
        search(row, kept.place, (Tally){as_ulong(draw_goal(result[ROW_UNIFORM], weight)), NEVER})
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
               .block_keys = own,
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
        find_peaks(&row);
        result[ROW_INDEX] = NO_INDEX;
        result[ROW_PROBABILITY] = result[ROW_COUNT] = 0;
        if (row.best != NO_KEY)
            draw(&row, rules, result);
    }
}

#include "main.h"
