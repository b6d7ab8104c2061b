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

// Least significant byte first.
FUNCTION global CpuEntry *radix_sort(uint word, global CpuEntry *entries, global CpuEntry *spare,
                                     uint count)
{
    uint starts[sizeof(Key)][256] = {{0}};
    for (uint i = 0; i < count; i++) {
        Key key = word_of(entries[i], word);
        UNROLL
        for (uint digit = 0; digit < sizeof(Key); digit++)
            starts[digit][key >> 8 * digit & 255]++;
    }
    for (uint digit = 0; digit < sizeof(Key); digit++) {
        uint *start = starts[digit];
        if (start[word_of(entries[0], word) >> 8 * digit & 255] == count)
            continue;
        for (uint value = 0, sum = 0; value < 256; value++) {
            uint size = start[value];
            start[value] = sum;
            sum += size;
        }
        for (uint i = 0; i < count; i++) {
            CpuEntry entry = entries[i];
            spare[start[word_of(entry, word) >> 8 * digit & 255]++] = entry;
        }
        global CpuEntry *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

// Returns whichever of the two lists ends up sorted.
FUNCTION global CpuEntry *sort_by(uint word, global CpuEntry *entries, global CpuEntry *spare,
                                  uint count)
{
    if (count <= 1)
        return entries;
    if (count > MOST_COUNTED)
        return radix_sort(word, entries, spare, count);
    sort_by_counting(word, entries, spare, count);
    return spare;
}
