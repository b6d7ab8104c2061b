// Decides which boxes of a tile are kept, from the edges that overlap.cl found. A group owns an
// image, and an invocation every GROUP_SIZE-th edge.
//
// Greedy NMS is serial only along chains of rivals. So in each step all edges are looked at: a box
// falls if a rival is kept, and waits if one is open. Then an invocation for each word of 32 boxes
// settles those in order. Real boxes take a few steps, and any take at most one a word.
#include "prelude.h"

#include "common/params.h"
#include "nms/params.h"

#define TILE_WORDS (MAX_NMS_TILE(GROUP_SIZE) / 32u)
#define PART_PITCH (TILE_WORDS + 1u) // so that the parts of a word are in different banks
#define BLOCK_WORDS 16u

#define FALLEN 0u
#define WAITING 1u // for a box of an earlier word

STRUCT(Standing)
{
    // For a contested box, its rivals. Once all are settled, the places of those that are kept.
    uint places[MAX_NMS_TILE(GROUP_SIZE)];
    uint contested[TILE_WORDS]; // by an earlier box of its own word
    uint open[TILE_WORDS];
    uint kept[TILE_WORDS];
    // What a step finds of a box: see mark(). Once all are settled, the rank of each word.
    uint marks[4u * PART_PITCH];
    uint kept_in_block[TILE_WORDS / BLOCK_WORDS + 1u];
    uint steps_wanted[2]; // in turn, so that one is read while the other is written
};

#define Shared Standing
#define BUFFERS(READ, WRITE) WRITE(0, work) WRITE(1, indices) WRITE(2, count) WRITE(3, scores)
#include "nms/work.h"

#include "nms/box.h"
#include "nms/round.h"

#include "nms/keep.h"

FUNCTION void clear_marks(ENV, uint word)
{
    UNROLL
    for (uint part = 0u; part < 4u; part++)
        lds.marks[part * PART_PITCH + word] = 0u;
}

FUNCTION void load_standing(ENV, NmsRound tile, uint lane)
{
    for (uint word = lane; word < TILE_WORDS; word += GROUP_SIZE) {
        lds.contested[word] = 0u;
        lds.open[word] = low_bits(tile.count - min(32u * word, tile.count));
        lds.kept[word] = 0u;
        clear_marks(env, word);
    }
    if (lane <= TILE_WORDS / BLOCK_WORDS)
        lds.kept_in_block[lane] = 0u;
    if (lane < 2u)
        lds.steps_wanted[lane] = 0u;
    group_barrier();
    uint end = (tile.kept_before | params.starts_struck) != 0u ? tile.count : 0u;
    for (uint box = 4u * lane; box < end; box += 4u * GROUP_SIZE) {
        uint4 struck = WORK_QUAD(tile.image, tallies, (tile.first + box) / 4u) >> 31;
        uint left = tile.count - box;
        uint bits = struck.x | (left > 1u ? struck.y << 1 : 0u) | (left > 2u ? struck.z << 2 : 0u) |
                    (left > 3u ? struck.w << 3 : 0u);
        atomic_and_with(lds.open[box / 32u], ~(bits << box % 32u));
    }
}

// Neighbouring lanes have the edges of one word, and atomics on one address take turns. So a word's
// marks are in four parts.
FUNCTION void mark(ENV, uint box, uint kind)
{
    atomic_or_with(lds.marks[box % 4u * PART_PITCH + box / 32u], 1u << ((box & 28u) + kind));
}

FUNCTION uint marked(uint4 parts, uint kind)
{
    uint4 bits = parts >> kind & 0x11111111u;
    return bits.x | bits.y << 1 | bits.z << 2 | bits.w << 3;
}

// Returns whether the edge must be looked at again.
FUNCTION bool follow_edge(ENV, uint2 edge)
{
    uint box = edge.x & 0xffffu;
    uint word = edge.x >> 16;
    uint bit = lds.open[box / 32u] & 1u << box % 32u;
    bool falls = (edge.y & lds.kept[word]) != 0u;
    bool waits = (edge.y & lds.open[word]) != 0u;
    if (bit == 0u || !(falls || waits))
        return false;
    if (falls || word != box / 32u) {
        mark(env, box, falls ? FALLEN : WAITING);
        return !falls;
    }
    lds.places[box] = edge.y;
    atomic_or_with(lds.contested[word], bit);
    return false;
}

FUNCTION uint2 own_edge(ENV, uint image, uint at, uint first, uint end)
{
    uint2 edge = EDGE(image, at < end ? at : first);
    return UINT2(edge.x, at < end ? edge.y : 0u);
}

// Writes the edge back at `at` if it is still of use, and returns where the next one goes.
FUNCTION uint follow_and_keep(ENV, uint image, uint2 edge, uint at)
{
    if (!follow_edge(env, edge))
        return at;
    SET_PAIR(EDGE(image, at), edge);
    return at + GROUP_SIZE;
}

// The invocation's edges lie before `end`. It closes them up, and returns their new end.
FUNCTION uint follow_edges(ENV, uint image, uint lane, uint end)
{
    uint next = lane;
    for (uint at = lane; at < end; at += 4u * GROUP_SIZE) {
        uint2 a = own_edge(env, image, at, at, end);
        uint2 b = own_edge(env, image, at + GROUP_SIZE, at, end);
        uint2 c = own_edge(env, image, at + 2u * GROUP_SIZE, at, end);
        uint2 d = own_edge(env, image, at + 3u * GROUP_SIZE, at, end);
        next = follow_and_keep(env, image, a, next);
        next = follow_and_keep(env, image, b, next);
        next = follow_and_keep(env, image, c, next);
        next = follow_and_keep(env, image, d, next);
    }
    return next;
}

// Returns whether any box stays open.
FUNCTION bool settle_word(ENV, uint word)
{
    uint4 marks = UINT4(lds.marks[word], lds.marks[PART_PITCH + word],
                        lds.marks[2u * PART_PITCH + word], lds.marks[3u * PART_PITCH + word]);
    uint open = lds.open[word] & ~marked(marks, FALLEN);
    uint ready = ~marked(marks, WAITING);
    uint kept = lds.kept[word] | (open & ready & ~lds.contested[word]);
    open &= ~kept;
    for (uint left = open & lds.contested[word]; left != 0u; left &= left - 1u) {
        uint bit = left & (0u - left);
        uint rivals = lds.places[word * 32u + lowest_bit(left)];
        kept |= (rivals & (kept | open)) == 0u ? bit & ready : 0u;
        open &= (rivals & kept) == 0u ? ~kept : ~bit;
    }
    lds.open[word] = open;
    lds.kept[word] = kept;
    clear_marks(env, word);
    return open != 0u;
}

FUNCTION uint kept_before_word(ENV, uint word)
{
    uint kept = 0u;
    for (uint block = 0u; block < word / BLOCK_WORDS; block++)
        kept += lds.kept_in_block[block];
    for (uint earlier = word - word % BLOCK_WORDS; earlier < word; earlier++)
        kept += popcount(lds.kept[earlier]);
    return kept;
}

// Returns how many there are.
FUNCTION uint list_kept(ENV, NmsRound tile, uint lane)
{
    uint words = divide_up(tile.count, 32u);
    for (uint word = lane; word < words; word += GROUP_SIZE)
        atomic_add_to(lds.kept_in_block[word / BLOCK_WORDS], popcount(lds.kept[word]));
    group_barrier();
    for (uint word = lane; word <= words; word += GROUP_SIZE)
        lds.marks[word] = kept_before_word(env, word);
    group_barrier();
    for (uint box = lane; box < tile.count; box += GROUP_SIZE) {
        uint kept = lds.kept[box / 32u];
        if ((kept >> box % 32u & 1u) != 0u)
            lds.places[lds.marks[box / 32u] + popcount(kept & low_bits(box % 32u))] =
                tile.first + box;
    }
    group_barrier();
    return lds.marks[words];
}

FUNCTION void run(ENV, uint image, uint lane)
{
    NmsRound tile = find_round(env, image);
    uint edges = WORK_WORD(image, edge_counts, params.round);
    load_standing(env, tile, lane);
    group_barrier();
    bool is_open = true;
    for (uint step = 1u; is_open; step++) {
        edges = follow_edges(env, image, lane, edges);
        group_barrier();
        for (uint word = lane; word * 32u < tile.count; word += GROUP_SIZE) {
            if (settle_word(env, word))
                atomic_or_with(lds.steps_wanted[step % 2u], 1u);
        }
        if (lane == 0u)
            lds.steps_wanted[(step + 1u) % 2u] = 0u;
        group_barrier();
        is_open = lds.steps_wanted[step % 2u] != 0u;
    }
    end_round(env, tile, lane, min(tile.kept_before + list_kept(env, tile, lane), params.max_kept));
}

#include "main.h"
