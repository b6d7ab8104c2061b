// A stable sort of (key, index) entries by one of those two. For the cpu family only.

#define KEY 0
#define INDEX 1
#define MOST_COUNTED 160

FUNCTION Key word_of(CpuEntry entry, uint word)
{
    return word == KEY ? entry.x : entry.y;
}

// An entry's place is the number that go before it. Counting those has no branch to mispredict.
FUNCTION void sort_by_counting(uint word, const global CpuEntry *entries, global CpuEntry *sorted,
                               uint count)
{
    Keys vectors[MOST_COUNTED / 8];
    Key *keys = (Key *)vectors;
    for (uint i = 0; i < count; i++)
        keys[i] = word_of(entries[i], word);
    for (uint first = 0; first < count; first += 8) {
        const Keys own = vectors[first / 8];
        uint end = min(first + 8, count);
        int8 places = first;
        for (uint i = 0; i < first; i++)
            places += lanes_where((Keys)keys[i] > own);
        for (uint i = first; i < end; i++)
            places -= lanes_where((Keys)keys[i] < own) |
                      (lanes_where((Keys)keys[i] == own) & (LANE_NUMBERS > i - first));
        for (uint i = end; i < count; i++)
            places -= lanes_where((Keys)keys[i] < own);
        for (uint i = first; i < end; i++)
            sorted[((const int *)&places)[i - first]] = entries[i];
    }
}

#define MOST_DIGITS 3
#define MOST_DIGIT_BITS 11
#define LONG_LIST 100000

STRUCT(Lists)
{
    global CpuEntry *entries, *spare;
};

// By `bits` of each key's distance from `least`, from bit `lowest` up; least significant digit
// first.
FUNCTION Lists sort_by_digits(uint word, Lists lists, uint count, Key least, uint lowest, uint bits)
{
    const uint digits = (bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS;
    const uint width = (bits + digits - 1) / digits, mask = (1u << width) - 1;
    uint starts[MOST_DIGITS][1 << MOST_DIGIT_BITS];
    for (uint digit = 0; digit < digits; digit++) {
        for (uint value = 0; value <= mask; value += 8)
            store8_private(starts[digit] + value, (uint8)0);
    }
    for (uint i = 0; i < count; i++) {
        Key key = (word_of(lists.entries[i], word) - least) >> lowest;
        UNROLL
        for (uint digit = 0; digit < MOST_DIGITS; digit++) {
            if (digit < digits)
                starts[digit][key >> digit * width & mask]++;
        }
    }
    for (uint digit = 0; digit < digits; digit++, lowest += width) {
        if (count > LONG_LIST && is_interrupted())
            break;
        uint *start = starts[digit];
        for (uint value = 0, sum = 0; value <= mask; value++) {
            uint size = start[value];
            start[value] = sum;
            sum += size;
        }
        // Two at a time, so that neither load waits to learn where the other's store goes.
        size_t i = 0;
        for (; i + 2 <= count; i += 2) {
            const CpuEntry a = lists.entries[i], b = lists.entries[i + 1];
            uint a_digit = (word_of(a, word) - least) >> lowest & mask;
            uint b_digit = (word_of(b, word) - least) >> lowest & mask;
            uint a_at = start[a_digit], b_at = start[b_digit] + (a_digit == b_digit);
            start[a_digit] = a_at + 1;
            start[b_digit] = b_at + 1;
            lists.spare[a_at] = a;
            lists.spare[b_at] = b;
        }
        if (i < count)
            lists.spare[start[(word_of(lists.entries[i], word) - least) >> lowest & mask]] =
                lists.entries[i];
        lists = (Lists){lists.spare, lists.entries};
    }
    return lists;
}

// An insertion sort. It gives up, and returns false, once it has made as many moves as there are
// entries.
FUNCTION bool finish_sorting(uint word, global CpuEntry *entries, uint count)
{
    for (size_t i = 1, moves = 0; i < count; i++) {
        const CpuEntry entry = entries[i];
        if (word_of(entries[i - 1], word) <= word_of(entry, word))
            continue;
        size_t at = i;
        for (; at > 0 && word_of(entries[at - 1], word) > word_of(entry, word); at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
        moves += i - at;
        if (moves > count)
            return false;
    }
    return true;
}

// The leading bits usually tell nearly all keys apart. Where they do not, it takes all the bits.
FUNCTION global CpuEntry *radix_sort(uint word, Lists lists, uint count)
{
    enum { MOST_BITS = MOST_DIGITS * MOST_DIGIT_BITS, SPARE_BITS = 9 };
    Key least = WORST_KEY, most = 0;
    for (uint i = 0; i < count; i++) {
        least = min(least, word_of(lists.entries[i], word));
        most = max(most, word_of(lists.entries[i], word));
    }
    const ulong range = most - least;
    const uint bits = range >> 32 ? 64 - clz((uint)(range >> 32)) : 32 - clz((uint)range);
    const uint wanted = 32 - clz(count - 1) + SPARE_BITS;
    uint lowest = sub_sat(bits, wanted <= 2 * MOST_DIGIT_BITS ? wanted : (uint)MOST_BITS);
    for (bool is_whole = lowest == 0; lowest < bits;) {
        uint taken = min(bits - lowest, (uint)MOST_BITS);
        lists = sort_by_digits(word, lists, count, least, lowest, taken);
        lowest += taken;
        if (!is_whole && !finish_sorting(word, lists.entries, count))
            lowest = 0;
        is_whole = true;
    }
    return lists.entries;
}

// Returns whichever of the two lists ends up sorted.
FUNCTION global CpuEntry *sort_by(uint word, global CpuEntry *entries, global CpuEntry *spare,
                                  uint count)
{
    if (count <= 1)
        return entries;
    if (count > MOST_COUNTED)
        return radix_sort(word, (Lists){entries, spare}, count);
    sort_by_counting(word, entries, spare, count);
    return spare;
}
