// Decides which boxes of a tile are kept, from the bits that overlap.cl found. This is the serial
// core of greedy NMS, so it takes 32 boxes a step and tests no box itself. A group owns an image;
// an invocation owns every GROUP_SIZE-th box of the tile, at most 32 of them.
#include "prelude.h"

#include "common/params.h"
#include "nms/params.h"

#define TILE_WORDS (MAX_NMS_TILE / 32u)

STRUCT(Standing)
{
    uint rivals[MAX_NMS_TILE];  // for each box, the earlier ones in its own word that overlap it
    uint contested[TILE_WORDS]; // boxes with any such rival
    uint alive[TILE_WORDS];
    uint kept[TILE_WORDS];
    uint rank[TILE_WORDS]; // in the output, of the word's first kept box
};

#define Shared Standing
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#include "nms/round.h"

// Returns a bit for each of this invocation's boxes that no earlier tile suppressed.
FUNCTION uint load_standing(ENV, uint image, NmsRound tile, uint lane)
{
    for (uint word = lane; word < TILE_WORDS; word += GROUP_SIZE) {
        lds.alive[word] = 0u;
        lds.contested[word] = 0u;
    }
    group_barrier();
    uint mine = 0u;
    for (uint box = lane; box < tile.count; box += GROUP_SIZE) {
        if (WORK_WORD(image, tallies, tile.first + box) >= STRUCK)
            continue;
        uint rivals = MATRIX_WORD(image, box / 32u, box);
        lds.rivals[box] = rivals;
        atomic_or_with(lds.alive[box / 32u], 1u << box % 32u);
        if (rivals != 0u)
            atomic_or_with(lds.contested[box / 32u], 1u << box % 32u);
        mine |= 1u << box / GROUP_SIZE;
    }
    group_barrier();
    return mine;
}

// Every invocation works this out for itself, which is cheaper than a second barrier.
FUNCTION uint settle_word(ENV, uint word)
{
    uint kept = lds.alive[word];
    for (uint open = kept & lds.contested[word]; open != 0u; open &= open - 1u) {
        uint bit = lowest_bit(open);
        if ((lds.rivals[word * 32u + bit] & kept) != 0u)
            kept &= ~(1u << bit);
    }
    return kept;
}

FUNCTION uint suppress_later(ENV, uint image, uint word, uint kept, uint lane, uint mine)
{
    for (uint open = kept != 0u ? mine : 0u; open != 0u; open &= open - 1u) {
        uint bit = lowest_bit(open);
        uint box = bit * GROUP_SIZE + lane;
        if (box / 32u <= word) {
            mine &= ~(1u << bit);
        } else if ((MATRIX_WORD(image, word, box) & kept) != 0u) {
            atomic_and_with(lds.alive[box / 32u], ~(1u << box % 32u));
            mine &= ~(1u << bit);
        }
    }
    return mine;
}

FUNCTION void run(ENV, uint image, uint lane)
{
    NmsRound tile = find_round(env, image);
    uint mine = load_standing(env, image, tile, lane);

    uint total = tile.kept_before;
    uint word = 0u;
    for (; word * 32u < tile.count && total < params.max_kept; word++) {
        uint kept = settle_word(env, word);
        if (lane == 0u) {
            lds.kept[word] = kept;
            lds.rank[word] = total;
        }
        total += popcount(kept);
        mine = suppress_later(env, image, word, kept, lane, mine);
        group_barrier();
    }

    for (uint box = lane; box < word * 32u; box += GROUP_SIZE) {
        uint kept = lds.kept[box / 32u];
        uint bit = 1u << box % 32u;
        uint rank = lds.rank[box / 32u] + popcount(kept & (bit - 1u));
        if ((kept & bit) != 0u && rank < params.max_kept)
            WORK_WORD(image, kept, rank) = tile.first + box;
    }
    if (lane == 0u)
        WORK_WORD(image, kept_before, params.round + 1u) = min(total, params.max_kept);
}

#include "main.h"
