// The count and the weight of the tokens in each of BINS bins, in the shared memory `lds.words`.
// The sums of sections of bins follow those.

STRUCT(Tally)
{
    uint2 weight;
    uint count;
};

FUNCTION Tally make_tally(uint2 weight, uint count)
{
    Tally tally;
    tally.weight = weight;
    tally.count = count;
    return tally;
}

#define NO_TALLY make_tally(UINT2(0u, 0u), 0u)

FUNCTION Tally tally_sum(Tally a, Tally b)
{
    return make_tally(wide_add(a.weight, b.weight), a.count + b.count);
}

// By either of the two.
FUNCTION bool reaches(Tally tally, Tally goal)
{
    return tally.count >= goal.count || !wide_is_below(tally.weight, goal.weight);
}

FUNCTION Tally get_tally(ENV, uint at)
{
    return make_tally(UINT2(lds.words[at], lds.words[at + 1u]), lds.words[at + 2u]);
}

FUNCTION void put_tally(ENV, uint at, Tally tally)
{
    lds.words[at] = tally.weight.x;
    lds.words[at + 1u] = tally.weight.y;
    lds.words[at + 2u] = tally.count;
}

FUNCTION void add_to_bin(ENV, uint bin, uint2 weight)
{
    uint at = bin * TALLY_WORDS;
    ADD_WEIGHT(lds.words[at], lds.words[at + 1u], weight);
    atomic_add_to(lds.words[at + 2u], 1u);
}

FUNCTION void clear_bins(ENV, uint lane)
{
    for (uint at = lane; at < BINS * TALLY_WORDS; at += GROUP_SIZE)
        lds.words[at] = 0u;
}

// Each lane starts at another bin of its section, and so in another bank. The loop's bounds are not
// constants, with which rusticl gives a sum of 0.
FUNCTION void sum_sections(ENV, uint lane)
{
    for (uint section = lane; section < BINS / SECTION_BINS; section += GROUP_SIZE) {
        Tally sum = NO_TALLY;
        uint first = section * SECTION_BINS, twist = section / 2u % SECTION_BINS;
        for (uint bin = first; bin < first + SECTION_BINS; bin++)
            sum = tally_sum(sum, get_tally(env, (bin ^ twist) * TALLY_WORDS));
        put_tally(env, (BINS + section) * TALLY_WORDS, sum);
    }
}

STRUCT(Crossing)
{
    Tally before;
    Tally through;
    uint bin; // BINS if there is none
};

// The first bin whose running tally reaches the goal, or else bin `stop`.
FUNCTION Crossing find_crossing(ENV, Tally before, Tally goal, uint stop)
{
    Crossing at;
    at.before = at.through = before;
    at.bin = 0u;
    for (uint step = SECTION_BINS; step != 0u && at.bin < BINS;) {
        uint section = BINS + at.bin / SECTION_BINS, bin = at.bin;
        at.through =
            tally_sum(at.before, get_tally(env, (step == 1u ? bin : section) * TALLY_WORDS));
        if (reaches(at.through, goal) || stop < at.bin + step) {
            step /= SECTION_BINS;
        } else {
            at.before = at.through;
            at.bin += step;
        }
    }
    return at;
}
