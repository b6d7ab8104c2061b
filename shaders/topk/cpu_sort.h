// A stable sort of (key, index) entries by one of those two words. For the cpu family only.

#define KEY 0
#define INDEX 1
#define INSERTION_LIMIT 40

FUNCTION uint word_of(uint2 entry, uint word)
{
    return word == KEY ? entry.x : entry.y;
}

FUNCTION void insertion_sort(uint word, global uint2 *entries, uint count)
{
    for (uint i = 1; i < count; i++) {
        uint2 moving = entries[i];
        uint at = i;
        for (; at > 0 && word_of(entries[at - 1], word) > word_of(moving, word); at--)
            entries[at] = entries[at - 1];
        entries[at] = moving;
    }
}

// Least significant byte first.
FUNCTION global uint2 *radix_sort(uint word, global uint2 *entries, global uint2 *spare, uint count)
{
    uint starts[4][256] = {{0}};
    for (uint i = 0; i < count; i++) {
        uint key = word_of(entries[i], word);
        UNROLL
        for (uint digit = 0; digit < 4; digit++)
            starts[digit][key >> 8 * digit & 255]++;
    }
    for (uint digit = 0; digit < 4; digit++) {
        uint *start = starts[digit];
        if (start[word_of(entries[0], word) >> 8 * digit & 255] == count)
            continue;
        for (uint value = 0, sum = 0; value < 256; value++) {
            uint size = start[value];
            start[value] = sum;
            sum += size;
        }
        for (uint i = 0; i < count; i++) {
            uint2 entry = entries[i];
            spare[start[word_of(entry, word) >> 8 * digit & 255]++] = entry;
        }
        global uint2 *sorted = spare;
        spare = entries;
        entries = sorted;
    }
    return entries;
}

// Returns whichever of the two lists ends up sorted.
FUNCTION global uint2 *sort_by(uint word, global uint2 *entries, global uint2 *spare, uint count)
{
    if (count > INSERTION_LIMIT)
        return radix_sort(word, entries, spare, count);
    insertion_sort(word, entries, count);
    return entries;
}
