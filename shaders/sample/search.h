// One search of draw.cl: for the first token at which the running tally reaches a goal.
//
// A token is a pair of its key and its index, and a span is those from one pair to another. A pass
// tallies the span in bins, by key or among equal keys by index, and the bin that crosses the goal
// is the next span. Once that has a lane for each token, every lane adds up those before its own.

// All that lasts from turn to turn is in shared memory, so that it can be saved between launches.
#define STATE(at) lds.words[TALLIES_WORDS + (at)]
#define SPAN_FIRST (TALLIES_WORDS + 0u) // pairs
#define SPAN_LAST (TALLIES_WORDS + 2u)
#define REACHED (TALLIES_WORDS + 4u) // the token that ended the latest search to reach its goal
#define BEFORE (TALLIES_WORDS + 6u)  // tallies
#define GOAL (TALLIES_WORDS + 9u)
#define THROUGH (TALLIES_WORDS + 12u) // the result: up to REACHED, or else to the span's end
#define FOUND STATE(15u)              // tokens in the span, so far in this pass
#define BEST_WORD STATE(16u)
#define WORST_WORD STATE(17u)
#define SCALE STATE(18u)
#define FEW(slot) (TALLIES_WORDS + STATE_WORDS + 4u * (slot)) // a token and its weight

FUNCTION uint2 get_pair(ENV, uint at)
{
    return UINT2(lds.words[at], lds.words[at + 1u]);
}

FUNCTION void put_pair(ENV, uint at, uint2 pair)
{
    lds.words[at] = pair.x;
    lds.words[at + 1u] = pair.y;
}

FUNCTION bool comes_after(uint2 a, uint2 b)
{
    uint key = APART(a.x), index = APART(a.y);
    return (to_uint(key > b.x) | (to_uint(key == b.x) & to_uint(index > b.y))) != 0u;
}

STRUCT(Span)
{
    uint2 first;
    uint2 last;
    uint shift; // from a key's or an index's distance to its bin
};

FUNCTION Span get_span(ENV)
{
    Span span;
    span.first = get_pair(env, SPAN_FIRST);
    span.last = get_pair(env, SPAN_LAST);
    uint keys = span.last.x - span.first.x, indices = span.last.y - span.first.y;
    span.shift = 32u - BIN_BITS - min(clz(keys != 0u ? keys : indices), 32u - BIN_BITS);
    return span;
}

FUNCTION void tally_token(ENV, Span span, uint2 token)
{
    if ((to_uint(comes_after(span.first, token)) | to_uint(comes_after(token, span.last))) != 0u)
        return;
    uint2 weight = integer_weight(depth_of(token.x, ~BEST_WORD, as_float(SCALE)), params.lost_bits);
    uint by_key = token.x - span.first.x, by_index = token.y - span.first.y;
    add_to_bin(env, (span.first.x != span.last.x ? by_key : by_index) >> span.shift, weight);
    uint slot = atomic_add_to(FOUND, 1u);
    if (slot < GROUP_SIZE) {
        put_pair(env, FEW(slot), token);
        put_pair(env, FEW(slot) + 2u, weight);
    }
}

// For a lane that has a token. Just one of those ends the search.
FUNCTION void rank_own_token(ENV, uint lane, uint found)
{
    uint2 own = get_pair(env, FEW(lane));
    Tally before = get_tally(env, BEFORE), goal = get_tally(env, GOAL);
    uint last_count = before.count + found;
    for (uint slot = 0u; slot < found; slot++) {
        uint is_before = to_uint(comes_after(own, get_pair(env, FEW(slot))));
        before = tally_sum(before,
                           make_tally(get_pair(env, FEW(slot) + 2u) & (0u - is_before), is_before));
    }
    Tally through = tally_sum(before, make_tally(get_pair(env, FEW(lane) + 2u), 1u));
    if (reaches(before, goal))
        return;
    if (reaches(through, goal))
        put_pair(env, REACHED, own);
    if (reaches(through, goal) || through.count == last_count)
        put_tally(env, THROUGH, through);
}

// For one lane, after a pass and sum_sections(). False if no bin reaches the goal.
FUNCTION bool narrow_span(ENV)
{
    Crossing at = find_crossing(env, get_tally(env, BEFORE), get_tally(env, GOAL), BINS);
    put_tally(env, BEFORE, at.before);
    put_tally(env, THROUGH, at.through);
    if (at.bin == BINS)
        return false;
    Span span = get_span(env);
    uint offset = at.bin << span.shift, width = low_bits(span.shift);
    uint2 first = UINT2(span.first.x, span.first.y + offset),
          last = UINT2(span.first.x, first.y + width);
    if (span.first.x != span.last.x) {
        first = UINT2(span.first.x + offset, 0u);
        last = UINT2(first.x + min(width, span.last.x - first.x), params.size - 1u);
    }
    put_pair(env, SPAN_FIRST, first);
    if (comes_after(span.last, last))
        put_pair(env, SPAN_LAST, last);
    return true;
}
