// Draws a row's token with no sort. A group owns the row, and makes three searches in the order of
// the tokens (see search.h): for the k-th, for the end of the nucleus, and for the one drawn.
//
// With FROM_BLOCKS a search for the k-th best block comes first: the best k tokens all lie in the k
// blocks up to that. A turn reads a slice of the tokens, and a long row may take several launches.
#include "prelude.h"

#include "common/params.h"
#include "sample/params.h"

STRUCT(Words)
{
    uint words[DRAW_SHARED_WORDS(GROUP_SIZE)];
};

#define Shared Words
#define HAS_BIAS
#define BUFFERS(READ, WRITE) READ(0, logits) READ(1, bias) READ(2, settings) WRITE(3, work)
#include "sample/common.h"

#include "sample/rules.h"
#include "sample/tallies.h"
#include "sample/tokens.h"

#include "sample/search.h"

#include "sample/extent.h"

#define SEEKS STATE(19u)
#define SOURCE STATE(20u)
#define SOURCE_SIZE STATE(21u)
#define NEXT STATE(22u) // of the source, in this pass
#define BLOCKS_CHOSEN STATE(23u)
#define MUST_CHOOSE STATE(24u)
#define KEPT (TALLIES_WORDS + 25u) // a tally
#define CHOSEN(slot) lds.words[FEW(GROUP_SIZE) + (slot)]

#define KTH_BLOCK 0u
#define KTH_TOKEN 1u
#define NUCLEUS_END 2u
#define DRAWN_TOKEN 3u
#define NOTHING 4u

// No search goes past the token that ended the one before.
FUNCTION void begin_search(ENV, uint row_at, uint sought, Tally goal)
{
    uint2 last = UINT2(LAST_KEY, params.size - 1u);
    uint first_key = ~BEST_WORD;
    Tally before = NO_TALLY;
    if (params.source == FROM_LIST) {
        uint span = row_at + params.spans_at + (sought - KTH_TOKEN) * SPAN_WORDS;
        first_key = WORD(work, span);
        last.x = WORD(work, span + 1u);
        before =
            make_tally(UINT2(WORD(work, span + 2u), WORD(work, span + 3u)), WORD(work, span + 4u));
    }
    uint2 limit = get_pair(env, REACHED);
    put_pair(env, SPAN_FIRST, UINT2(first_key, 0u));
    put_pair(env, SPAN_LAST, comes_after(last, limit) ? limit : last);
    put_tally(env, BEFORE, before);
    put_tally(env, THROUGH, before);
    put_tally(env, GOAL, goal);
    SEEKS = sought;
}

FUNCTION void begin_row(ENV, uint4 row, uint row_at)
{
    Rules rules = read_rules(env, row);
    uint listed = WORD(work, row_at + ROW_LISTED);
    bool has_blocks = params.source == FROM_BLOCKS;
    bool has_list = params.source == FROM_LIST && listed <= params.list_room;
    SOURCE = has_blocks || has_list ? FROM_LIST : FROM_ROW;
    SOURCE_SIZE = has_blocks ? params.blocks : has_list ? listed : params.size;
    SCALE = as_uint(rules.scale);
    NEXT = BLOCKS_CHOSEN = MUST_CHOOSE = 0u;
    put_pair(env, REACHED, UINT2(LAST_KEY, params.size - 1u));
    begin_search(env, row_at, has_blocks ? KTH_BLOCK : KTH_TOKEN,
                 make_tally(NO_WEIGHT_GOAL, rules.k));
}

FUNCTION void write_result(ENV, uint row_at)
{
    Tally kept = get_tally(env, KEPT);
    uint2 token = get_pair(env, REACHED);
    float share =
        share_of(depth_of(token.x, ~BEST_WORD, as_float(SCALE)), kept.weight, params.lost_bits);
    WORD(work, row_at + ROW_INDEX) = token.y | (kept.count == 0u ? NO_INDEX : 0u);
    WORD(work, row_at + ROW_PROBABILITY) = as_uint(share) & (kept.count == 0u ? 0u : ~0u);
    WORD(work, row_at + ROW_COUNT) = kept.count;
    SEEKS = NOTHING;
}

FUNCTION void end_search(ENV, uint4 row, uint row_at)
{
    if (SEEKS == DRAWN_TOKEN) {
        write_result(env, row_at);
        return;
    }
    Rules rules = read_rules(env, row);
    Tally through = get_tally(env, THROUGH), goal = make_tally(NO_WEIGHT_GOAL, rules.k);
    uint sought = SEEKS + 1u;
    if (sought == KTH_TOKEN) {
        SOURCE = FROM_BLOCKS;
        SOURCE_SIZE = through.count << params.block_bits;
        MUST_CHOOSE = 1u;
    }
    if (sought == NUCLEUS_END) {
        uint2 heavy = UINT2(last_heavy_key(rules, ~BEST_WORD), params.size - 1u);
        if (comes_after(get_pair(env, REACHED), heavy))
            put_pair(env, REACHED, heavy);
        goal = make_tally(nucleus_goal(rules, through.weight), NO_INDEX);
        sought += to_uint(rules.top_p == ONE_BITS && heavy.x == LAST_KEY);
    }
    if (sought == DRAWN_TOKEN) {
        put_tally(env, KEPT, through);
        goal = make_tally(draw_goal(WORD(work, row_at + ROW_UNIFORM), through.weight), NO_INDEX);
    }
    begin_search(env, row_at, sought, goal);
}

FUNCTION uint2 listed_token(ENV, uint row_at, uint at)
{
    return PAIR(work, (row_at + params.list_at) / 2u + at);
}

FUNCTION void choose_blocks(ENV, uint row_at, uint lane)
{
    uint2 bound = get_pair(env, REACHED);
    for (uint block = lane; block < params.blocks; block += GROUP_SIZE) {
        if (!comes_after(listed_token(env, row_at, block), bound))
            CHOSEN(atomic_add_to(BLOCKS_CHOSEN, 1u)) = block;
    }
}

FUNCTION uint index_in_blocks(ENV, uint at)
{
    return CHOSEN(at >> params.block_bits) + (at & low_bits(params.block_bits)) * params.blocks;
}

// Four tokens of the source are in flight together. Those past the end repeat the last.
FUNCTION void tally_four(ENV, uint4 row, uint row_at, uint first, uint end)
{
    uint4 last = UINT4(end, end, end, end) - 1u;
    uint4 at = min(first + UINT4(0u, 1u, 2u, 3u) * GROUP_SIZE, last), keys, indices = at;
    if (SOURCE == FROM_BLOCKS)
        indices = UINT4(index_in_blocks(env, at.x), index_in_blocks(env, at.y),
                        index_in_blocks(env, at.z), index_in_blocks(env, at.w));
    if (SOURCE == FROM_LIST) {
        uint2 a = listed_token(env, row_at, at.x), b = listed_token(env, row_at, at.y);
        uint2 c = listed_token(env, row_at, at.z), d = listed_token(env, row_at, at.w);
        keys = UINT4(a.x, b.x, c.x, d.x);
        indices = UINT4(a.y, b.y, c.y, d.y);
    } else {
        keys = keys_at(env, row, indices);
    }
    Span span = get_span(env);
    for (uint i = 0u; i < 4u && first + i * GROUP_SIZE < end; i++)
        tally_token(env, span, UINT2(component(keys, i), component(indices, i)));
}

// No barrier here is under a branch. Only one lane moves the state on, between the last two.
FUNCTION void take_turn(ENV, uint4 row, uint row_at, uint lane)
{
    uint next = NEXT;
    uint size = comes_after(get_pair(env, SPAN_FIRST), get_pair(env, SPAN_LAST)) ? 0u : SOURCE_SIZE;
    uint end = min(next + params.slice, size);
    if (next == 0u)
        clear_bins(env, lane);
    if (next == 0u && lane == 0u)
        FOUND = 0u;
    if (MUST_CHOOSE != 0u)
        choose_blocks(env, row_at, lane);
    group_barrier();
    for (uint first = next + lane; first < end; first += 4u * GROUP_SIZE)
        tally_four(env, row, row_at, first, end);
    group_barrier();
    uint found = FOUND;
    if (end == size && found > GROUP_SIZE)
        sum_sections(env, lane);
    if (end == size && found <= GROUP_SIZE && lane < found)
        rank_own_token(env, lane, found);
    group_barrier();
    if (lane == 0u) {
        MUST_CHOOSE = 0u;
        NEXT = end == size ? 0u : end;
        if (end == size && (found <= GROUP_SIZE || !narrow_span(env)))
            end_search(env, row, row_at);
    }
    group_barrier();
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint4 row = walk_to(env, group);
    uint row_at = group * params.pitch, saved = row_at + params.saved_at;
    find_extent(env, row_at, lane);
    if (params.resumes == 0u && lane == 0u)
        begin_row(env, row, row_at);
    for (uint at = lane; params.resumes != 0u && at < DRAW_SHARED_WORDS(GROUP_SIZE);
         at += GROUP_SIZE)
        lds.words[at] = WORD(work, saved + at);
    group_barrier();
    for (uint turn = 0u; turn < params.turns && SEEKS != NOTHING; turn++)
        take_turn(env, row, row_at, lane);
    for (uint at = lane; params.suspends != 0u && at < DRAW_SHARED_WORDS(GROUP_SIZE);
         at += GROUP_SIZE)
        WORD(work, saved + at) = lds.words[at];
}

#include "main.h"
