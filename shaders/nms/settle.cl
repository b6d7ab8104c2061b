// Decides which boxes of a tile are kept, from the bits that overlap.cl found. A group owns an
// image.
//
// Greedy NMS is serial only along chains of rivals. So in each step every open box looks at its
// rivals at once: it falls if one is kept, and waits if one is open. Then an invocation for each
// word of 32 boxes settles those in order. Real boxes take a few steps, and any take at most one a
// word.
#include "prelude.h"

#include "common/params.h"
#include "nms/params.h"

#define TILE_WORDS (MAX_NMS_TILE / 32u)

STRUCT(Standing)
{
    uint rivals[MAX_NMS_TILE];  // for each box, the earlier ones in its own word that overlap it
    uint contested[TILE_WORDS]; // boxes with any such rival
    uint open[TILE_WORDS];
    uint kept[TILE_WORDS];
    uint fallen[TILE_WORDS];
    uint waiting[TILE_WORDS];   // for a box of an earlier word
    uint rank[TILE_WORDS + 1u]; // in the output, of the word's first kept box
    uint steps_wanted[2];       // in turn, so that one is read while the other is written
};

#define Shared Standing
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#include "nms/box.h"
#include "nms/round.h"

#include "nms/bins.h"

#define ROW_OF(array, row)                                                               \
    UINT4(lds.array[4u * (row)], lds.array[4u * (row) + 1u], lds.array[4u * (row) + 2u], \
          lds.array[4u * (row) + 3u])

// Until the first step, a box waits if it has any rival in an earlier word.
FUNCTION void load_standing(ENV, NmsRound tile, uint lane)
{
    for (uint word = lane; word < TILE_WORDS; word += GROUP_SIZE) {
        lds.contested[word] = 0u;
        lds.open[word] = low_bits(tile.count - min(32u * word, tile.count));
        lds.kept[word] = 0u;
        lds.fallen[word] = 0u;
        lds.waiting[word] = 0u;
    }
    if (lane < 2u)
        lds.steps_wanted[lane] = 0u;
    group_barrier();
    for (uint box = lane; box < tile.count; box += GROUP_SIZE) {
        uint word = box / 32u;
        uint bit = 1u << box % 32u;
        uint tally = WORK_WORD(tile.image, tallies, tile.first + box);
        uint own_row = 1u << word / 4u;
        uint4 near = UINT4(0u, 0u, 0u, 0u);
        if (tally >= STRUCK)
            atomic_or_with(lds.fallen[word], bit);
        else if ((tally & own_row) != 0u)
            near = MATRIX_QUAD(tile.image, word / 4u, box);
        lds.rivals[box] = component(near, word % 4u);
        if (component(near, word % 4u) != 0u)
            atomic_or_with(lds.contested[word], bit);
        if (tally < STRUCK &&
            ((tally & ~own_row) != 0u || any_bit(with_component(near, word % 4u, 0u))))
            atomic_or_with(lds.waiting[word], bit);
    }
}

FUNCTION void look_at_rivals(ENV, NmsRound tile, uint box)
{
    uint word = box / 32u;
    uint bit = 1u << box % 32u;
    if ((lds.open[word] & bit) == 0u)
        return;
    bool falls = false;
    bool waits = false;
    uint rows = WORK_WORD(tile.image, tallies, tile.first + box);
    for (; rows != 0u && !falls; rows &= rows - 1u) {
        uint row = lowest_bit(rows);
        uint4 rivals = with_component(MATRIX_QUAD(tile.image, row, box), word - 4u * row, 0u);
        falls = any_bit(rivals & ROW_OF(kept, row));
        waits = waits || any_bit(rivals & ROW_OF(open, row));
    }
    if (falls)
        atomic_or_with(lds.fallen[word], bit);
    else if (waits)
        atomic_or_with(lds.waiting[word], bit);
}

// Returns whether any box stays open.
FUNCTION bool settle_word(ENV, uint word)
{
    uint open = lds.open[word] & ~lds.fallen[word];
    uint ready = ~lds.waiting[word];
    uint kept = lds.kept[word] | (open & ready & ~lds.contested[word]);
    open &= ~kept;
    for (uint left = open & lds.contested[word]; left != 0u; left &= left - 1u) {
        uint bit = left & (0u - left);
        uint rivals = lds.rivals[word * 32u + lowest_bit(left)];
        kept |= (rivals & (kept | open)) == 0u ? bit & ready : 0u;
        open &= (rivals & kept) == 0u ? ~kept : ~bit;
    }
    lds.open[word] = open;
    lds.kept[word] = kept;
    lds.waiting[word] = 0u;
    return open != 0u;
}

FUNCTION void write_kept(ENV, NmsRound tile, uint lane)
{
    uint words = divide_up(tile.count, 32u);
    for (uint word = lane; word <= words; word += GROUP_SIZE) {
        uint rank = tile.kept_before;
        for (uint earlier = 0u; earlier < word; earlier++)
            rank += popcount(lds.kept[earlier]);
        lds.rank[word] = rank;
    }
    group_barrier();
    uint total = min(lds.rank[words], params.max_kept);
    bool is_last = total == params.max_kept || tile.first + tile.count == tile.taking_part;
    for (uint box = lane; box < tile.count; box += GROUP_SIZE) {
        uint kept = lds.kept[box / 32u];
        uint bit = 1u << box % 32u;
        uint rank = lds.rank[box / 32u] + popcount(kept & (bit - 1u));
        if ((kept & bit) == 0u || rank >= total)
            continue;
        WORK_WORD(tile.image, kept, rank) = tile.first + box;
        if (params.has_bins != 0u && !is_last)
            file_box(env, tile, read_box(env, tile.image, tile.first + box));
    }
    if (lane == 0u)
        WORK_WORD(tile.image, kept_before, params.round + 1u) = total;
}

FUNCTION void run(ENV, uint image, uint lane)
{
    NmsRound tile = find_round(env, image);
    load_standing(env, tile, lane);
    bool is_open = true;
    for (uint step = 1u; is_open; step++) {
        group_barrier();
        for (uint word = lane; word * 32u < tile.count; word += GROUP_SIZE) {
            if (settle_word(env, word))
                atomic_or_with(lds.steps_wanted[step % 2u], 1u);
        }
        if (lane == 0u)
            lds.steps_wanted[(step + 1u) % 2u] = 0u;
        group_barrier();
        is_open = lds.steps_wanted[step % 2u] != 0u;
        for (uint box = lane; is_open && box < tile.count; box += GROUP_SIZE)
            look_at_rivals(env, tile, box);
    }
    write_kept(env, tile, lane);
}

#include "main.h"
