// entry.h, with a tile of entries in shared memory and a bitonic sort over it.
#include "common/params.h"
#include "topk/params.h"

#define TILE (TILE_PER_LANE * GROUP_SIZE)

// Keys, then indices, then the low words of wide keys. It is a round number of KiB: 4 bytes more
// would halve the groups that an Adreno core holds.
STRUCT(Tile)
{
    uint words[TILE * (2u + SPEC_ELEMENT_BYTES / 8u)];
};

// A kernel that counts entries as they arrive gives up the last place for that.
#define TILE_ROOM (TILE - 1u)
#define TILE_COUNT lds.words[TILE_ROOM]

#define Shared Tile
#include "topk/entry.h"

FUNCTION Entry tile_get(ENV, uint at)
{
    return make_entry(lds.words[at], WIDE ? lds.words[2u * TILE + at] : 0u, lds.words[TILE + at]);
}

FUNCTION void tile_put(ENV, uint at, Entry entry)
{
    lds.words[at] = entry.key;
    lds.words[TILE + at] = entry.index;
    if (WIDE)
        lds.words[2u * TILE + at] = entry.key_low;
}

// Sorts the first `count` entries, best first, with barriers before and after. Every comparison
// points the same way, so the entries that would pad the network to a power of two need not exist.
FUNCTION void sort_tile(ENV, uint lane, uint count)
{
    uint pairs = power_of_two_above(count) / 2u;
    uint width = 1u;
    uint gap = 1u;
    group_barrier();
    while (width <= pairs) {
        // The first step of each merge compares mirror images.
        uint partner_bits = gap == width ? 2u * gap - 1u : gap;
        for (uint pair = lane; pair < pairs; pair += GROUP_SIZE) {
            uint first = pair + (pair & ~(gap - 1u));
            uint second = first ^ partner_bits;
            if (second < count) {
                Entry a = tile_get(env, first);
                Entry b = tile_get(env, second);
                if (is_better(b, a)) {
                    tile_put(env, first, b);
                    tile_put(env, second, a);
                }
            }
        }
        width = gap == 1u ? 2u * width : width;
        gap = gap == 1u ? width : gap / 2u;
        group_barrier();
    }
}
