// The shared memory of tile.h. With groups of 256 it is within 16 KiB: any more would halve the
// groups that an Adreno core holds.
#define TILE (TILE_PER_LANE * GROUP_SIZE)

STRUCT(Tile)
{
    uint2 entries[TILE];
    uint low_words[TILE * LOW_WORDS + 1u];
    uint count;
    uint places[2]; // that one invocation finds for all
};

#define Shared Tile
