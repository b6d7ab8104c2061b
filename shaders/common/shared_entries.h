// Entries in shared memory, which has the arrays of a Tile.

FUNCTION Entry tile_get(ENV, uint at)
{
    uint2 pair = lds.entries[at];
    return make_entry(pair.x, WIDE ? lds.low_words[at * LOW_WORDS] : 0u, pair.y);
}

FUNCTION void tile_put(ENV, uint at, Entry entry)
{
    SET_SHARED_PAIR(lds.entries[at], UINT2(entry.key, entry.index));
    if (WIDE)
        lds.low_words[at * LOW_WORDS] = entry.key_low;
}
