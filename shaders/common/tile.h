// Sorts a tile of entries in shared memory. In a short one, each entry counts those before it. In a
// long one, each invocation sorts seven in registers, and runs are then merged two by two: every
// invocation finds by binary search where its seven start in both (the merge path).

#include "common/shared_entries.h"

// They are in no array, which several drivers would put in memory.
STRUCT(Seven)
{
    Entry a, b, c, d, e, f, g;
};

#define EACH_OF_SEVEN(DO) DO(a, 0u) DO(b, 1u) DO(c, 2u) DO(d, 3u) DO(e, 4u) DO(f, 5u) DO(g, 6u)

FUNCTION void put_seven(ENV, uint first, Seven own)
{
#define PUT_ONE(name, i) tile_put(env, first + i, own.name);
    EACH_OF_SEVEN(PUT_ONE)
}

// By the shortest network that there is.
FUNCTION Seven sorted_seven(ENV, uint first, uint count)
{
    Seven own;
    Entry held;
    bool swaps;
#define GET_ONE(name, i) \
    own.name = choose(first + i < count, tile_get(env, min(first + i, count - 1u)), no_entry());
#define ORDER(x, y)                     \
    swaps = is_better(own.y, own.x);    \
    held = own.x;                       \
    own.x = choose(swaps, own.y, held); \
    own.y = choose(swaps, held, own.y);
    // clang-format off
    EACH_OF_SEVEN(GET_ONE)
    ORDER(a, g) ORDER(c, d) ORDER(e, f)
    ORDER(a, c) ORDER(b, e) ORDER(d, g)
    ORDER(a, b) ORDER(c, f) ORDER(d, e)
    ORDER(b, c) ORDER(e, g)
    ORDER(c, d) ORDER(e, f)
    ORDER(b, c) ORDER(d, e) ORDER(f, g)
    return own;
    // clang-format on
}

// With `is_in_order`, the indices are known to rise from each run to the next.
FUNCTION bool left_leads(Entry left, Entry right, bool is_in_order)
{
    return goes_before(left, right, is_in_order || left.index < right.index);
}

// The seven from place `first` on, were the runs on either side of `middle` merged.
FUNCTION Seven merged_seven(ENV, uint begin, uint middle, uint end, uint first, bool is_in_order)
{
    uint sum = first + middle; // of the places in both runs
    uint left = first - min(first - begin, end - middle);
    for (uint high = min(first, middle); left < high;) {
        uint probe = (left + high) / 2u;
        bool is_taken =
            left_leads(tile_get(env, probe), tile_get(env, sum - 1u - probe), is_in_order);
        uint next = probe + 1u;
        left = is_taken ? next : left;
        high = is_taken ? high : probe;
    }
    uint last = end - 1u;
    Entry on_left = tile_get(env, min(left, last));
    Entry on_right = tile_get(env, min(sum - left, last));
    Seven own;
#define TAKE_ONE(name, i)                                           \
    {                                                               \
        uint right = sum + i - left;                                \
        bool leads = left_leads(on_left, on_right, is_in_order);    \
        bool takes_left = left < middle && (right > last || leads); \
        own.name = choose(takes_left, on_left, on_right);           \
        uint further = (takes_left ? left : right) + 1u;            \
        left = takes_left ? further : left;                         \
        Entry next = tile_get(env, min(further, last));             \
        on_left = choose(takes_left, next, on_left);                \
        on_right = choose(takes_left, on_right, next);              \
    }
    EACH_OF_SEVEN(TAKE_ONE)
    return own;
}

FUNCTION uint count_before(ENV, Entry own, uint count)
{
    uint before = 0u;
    uint at = 0u;
    for (; at + 8u <= count; at += 8u) {
        UNROLL
        for (uint i = 0u; i < 8u; i++)
            before += to_uint(is_better(tile_get(env, at + i), own));
    }
    for (; at < count; at++)
        before += to_uint(is_better(tile_get(env, at), own));
    return before;
}

// Sorts the first `count` entries, best first, and may overwrite the rest of their last seven. A
// barrier must come before it, and it ends with one. No barrier here is under a branch.
FUNCTION void sort_tile(ENV, uint lane, uint count, bool is_in_order)
{
    bool is_short = count <= GROUP_SIZE;
    uint first = is_short ? lane : lane * TILE_PER_LANE;
    uint place = first;
    Seven own;
#define CLEAR_ONE(name, i) own.name = no_entry();
    EACH_OF_SEVEN(CLEAR_ONE)
    if (first < count && is_short) {
        own.a = tile_get(env, first);
        place = count_before(env, own.a, count);
    } else if (first < count) {
        own = sorted_seven(env, first, count);
    }
    for (uint lanes = 1u;; lanes *= 2u) {
        group_barrier();
        if (first < count && is_short)
            tile_put(env, place, own.a);
        else if (first < count)
            put_seven(env, first, own);
        group_barrier();
        uint span = lanes * TILE_PER_LANE;
        if (is_short || span >= count)
            break;
        uint begin = (lane & (0u - 2u * lanes)) * TILE_PER_LANE;
        if (first < count)
            own = merged_seven(env, begin, min(begin + span, count), min(begin + 2u * span, count),
                               first, is_in_order);
    }
}
