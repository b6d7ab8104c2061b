// Counts and weighs a row's tokens in bins. An invocation owns a block; its group tallies in
// shared memory, and adds that to the row's.
#include "prelude.h"

#define HAS_BIAS
#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, bias) READ(2, settings) WRITE(3, work)
#include "sample/binned.h"

#include "sample/tokens.h"

FUNCTION void tally_token(ENV, uint key, uint best, float scale, float per_logit)
{
    if (key != NO_KEY)
        add_to_bin(env, bin_of(key, best, per_logit),
                   integer_weight(depth_of(key, best, scale), params.lost_bits));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = divide(group, params.parts), row_at = number * params.pitch;
    uint block = (group - number * params.parts.value) * GROUP_SIZE + lane;
    uint4 row = walk_to(env, number);
    Rules rules = read_rules(env, row);
    clear_bins(env, lane);
    find_extent(env, row_at, lane);
    uint best = ~lds.best;
    float per_logit = bins_per_logit(rules, best, lds.worst);
    for (uint first = 0u; first < 1u << params.block_bits; first += 4u) {
        uint4 keys = keys_at(env, row, four_of_block(env, block, first));
        tally_token(env, keys.x, best, rules.scale, per_logit);
        tally_token(env, keys.y, best, rules.scale, per_logit);
        tally_token(env, keys.z, best, rules.scale, per_logit);
        tally_token(env, keys.w, best, rules.scale, per_logit);
    }
    group_barrier();
    for (uint bin = lane; bin < BINS; bin += GROUP_SIZE) {
        Tally own = get_tally(env, bin * TALLY_WORDS);
        uint at = row_at + params.tallies_at + bin * TALLY_WORDS;
        if (own.count != 0u) {
            ADD_WEIGHT(WORD(work, at), WORD(work, at + 1u), own.weight);
            atomic_add_to(WORD(work, at + 2u), own.count);
        }
    }
}

#include "main.h"
