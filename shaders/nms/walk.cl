// Decides which candidates of a round are kept, where few can be. A group owns an image, and takes
// the round a chunk at a time, with a candidate for each invocation. Beyond its own word of 32, a
// candidate is tested only against boxes that this round has kept: overlap.cl has spread the tests
// against earlier rounds over the device, and has usually left few candidates open.
#include "prelude.h"

#include "common/params.h"
#include "nms/chunk_type.h"
#include "nms/params.h"

STRUCT(Walk)
{
    Chunk chunk;
    uint places[MAX_WALK_KEPT]; // that this round has kept
    uint rivals[GROUP_SIZE];    // for each candidate, of the earlier ones in its word
    uint kin[GROUP_SIZE];
    uint room[GROUP_SIZE]; // in its class when its word's turn comes; 0 if it is suppressed
    uint open[GROUP_SIZE / 32u];
};

#define Shared Walk
#define BUFFERS(READ, WRITE) WRITE(0, work) WRITE(1, indices) WRITE(2, count) WRITE(3, scores)
#include "nms/chunk.h"

#include "nms/keep.h"

// As find_rivals(), those boxes that are of this one's class, where that has a cap.
FUNCTION uint find_kin(ENV, NmsRound current, Box held, uint first, uint wanted)
{
    uint kin = 0u;
    if (params.counts_classes != 0u && wanted != 0u) {
        uint own_class = own_box(env, current, held).group_low;
        for (uint bit = 0u; bit < 32u; bit++)
            kin |= lds.chunk.group_lows[first + bit] == own_class ? 1u << bit : 0u;
    }
    return kin & wanted;
}

// A box's tally after some of a word's boxes are kept.
FUNCTION uint add_to_tally(ENV, NmsRound current, Box held, uint tally, uint first, uint kept)
{
    tally += popcount(find_kin(env, current, held, first, kept));
    return tally | (find_rivals(env, current, held, first, kept) != 0u ? STRUCK : 0u);
}

FUNCTION uint tally_with_kept(ENV, NmsRound current, uint lane, Box box, uint tally, uint kept)
{
    for (uint first = 0u; first < kept; first += GROUP_SIZE) {
        stage_box(env, lane,
                  read_box(env, current.image, lds.places[min(first + lane, kept - 1u)]));
        group_barrier();
        for (uint at = 0u; tally < STRUCK && at < GROUP_SIZE && first + at < kept; at += 32u)
            tally = add_to_tally(env, current, box, tally, at, low_bits(kept - first - at));
        group_barrier();
    }
    return tally;
}

// Every invocation works this out for itself, which is cheaper than a second barrier.
FUNCTION uint settle_word(ENV, uint word)
{
    uint kept = 0u;
    for (uint open = lds.open[word]; open != 0u; open &= open - 1u) {
        uint at = word * 32u + lowest_bit(open);
        if ((lds.rivals[at] & kept) == 0u && popcount(lds.kin[at] & kept) < lds.room[at])
            kept |= 1u << lowest_bit(open);
    }
    return kept;
}

// Returns the number kept in all, which may pass the cap.
FUNCTION uint settle_chunk(ENV, NmsRound current, uint lane, Box box, uint tally, uint total)
{
    uint most = params.max_per_class;
    uint own_word = lane / 32u;
    uint earlier = low_bits(lane % 32u);
    stage_box(env, lane, own_box(env, current, box));
    if (tally < most)
        atomic_or_with(lds.open[own_word], earlier + 1u);
    group_barrier();
    // PoCL 7 goes wrong if the tally is tested again here.
    uint open = lds.open[own_word];
    uint wanted = (open & (earlier + 1u)) != 0u ? open & earlier : 0u;
    lds.kin[lane] = find_kin(env, current, box, own_word * 32u, wanted);
    lds.rivals[lane] = find_rivals(env, current, box, own_word * 32u, wanted);

    // Little is held across this loop, so that with rotated boxes it fits a Mali's registers.
    for (uint first = 0u; first < GROUP_SIZE; first += 32u) {
        uint bit = lane - first;
        if (bit < 32u)
            lds.room[lane] = most - min(tally, most);
        group_barrier();
        uint kept = settle_word(env, first / 32u);
        uint rank = total + popcount(kept & low_bits(bit));
        if (bit < 32u && (kept >> bit & 1u) != 0u && rank < params.max_kept)
            lds.places[rank - current.kept_before] = box.place;
        total += popcount(kept);
        tally = add_to_tally(env, current, box, tally, first,
                             to_int(bit) >= 32 && tally < most ? kept : 0u);
    }
    group_barrier();
    return total;
}

FUNCTION void run(ENV, uint image, uint lane)
{
    NmsRound current = find_round(env, image);
    uint total = current.kept_before;
    uint most = params.max_kept;
    uint end = current.first + current.count;
    for (uint first = current.first; first < end && total < most; first += GROUP_SIZE) {
        Box box = no_box();
        uint tally = STRUCK;
        if (first + lane < end) {
            box = read_box(env, image, first + lane);
            tally = WORK_WORD(image, tallies, box.place);
        }
        if (lane < GROUP_SIZE / 32u)
            lds.open[lane] = 0u;
        group_barrier();
        tally = tally_with_kept(env, current, lane, box, tally, total - current.kept_before);
        total = settle_chunk(env, current, lane, box, tally, total);
    }
    end_round(env, current, lane, min(total, most));
}

#include "main.h"
