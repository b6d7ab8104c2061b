// An entry is a key with an index. No two of a list are equal, so any correct selection gives the
// same result, and ties go to the lowest index. The kernel defines LOW_WORDS: 1 if keys have 64
// bits.

#define WIDE (LOW_WORDS != 0u)

STRUCT(Entry)
{
    uint key;
    uint key_low; // zero unless WIDE, so that it compiles away
    uint index;
};

FUNCTION Entry make_entry(uint key, uint key_low, uint index)
{
    Entry entry;
    entry.key = key;
    entry.key_low = WIDE ? key_low : 0u;
    entry.index = index;
    return entry;
}

// Worse than any real entry.
FUNCTION Entry no_entry()
{
    return make_entry(0xffffffffu, 0xffffffffu, NO_INDEX);
}

// Each comparison has a name, so that none becomes a branch between loads.
FUNCTION bool goes_before(Entry a, Entry b, bool wins_a_tie)
{
    bool is_lower = a.key < b.key;
    bool ties = a.key == b.key;
    bool is_lower_below = a.key_low < b.key_low;
    bool ties_below = a.key_low == b.key_low;
    bool wins_by_index = ties_below && wins_a_tie;
    bool wins_below = is_lower_below || wins_by_index;
    bool wins_on_ties = ties && wins_below;
    return is_lower || wins_on_ties;
}

FUNCTION bool is_better(Entry a, Entry b)
{
    return goes_before(a, b, a.index < b.index);
}

FUNCTION Entry choose(bool take_first, Entry a, Entry b)
{
    return make_entry(take_first ? a.key : b.key, take_first ? a.key_low : b.key_low,
                      take_first ? a.index : b.index);
}

FUNCTION Entry better_of(Entry a, Entry b)
{
    return choose(is_better(a, b), a, b);
}

// In memory an entry is (key, index), or (key, index, key_low, 0) if it is wide.
#define STORED_ENTRY(name, at) unpack_entry(WIDE ? QUAD(name, at) : PAIR(name, at).xyxy)

FUNCTION Entry unpack_entry(uint4 words)
{
    return make_entry(words.x, words.z, words.y);
}
