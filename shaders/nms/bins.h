// The kept boxes of earlier rounds, filed so that a candidate meets only those that could suppress
// it. Bins only choose which pairs are tested, so they cannot change the result.
//
// On each axis a box has a level, and the cell of its low end in a grid whose step is the power of
// two above that level. Those and its group are a key, which has a series of bins. Where the IoU
// limit says much of a rival's shape, a level is the exponent of the side: see shaped.h. Otherwise
// both are that of the longer side: see search.cl. A box that cannot be filed goes on the loose
// list, which every candidate is tested against.

// Of sides from 2^-40 to 2^40, whose areas neither overflow nor lose precision.
#define LOWEST_LEVEL 87u
#define HIGHEST_LEVEL 166u

STRUCT(Cells)
{
    int first;
    int last;
};

FUNCTION bool files_by_shape(ENV, uint image)
{
    uint limit = WORK_WORD(image, header, IOU_LIMIT);
    return params.has_bounds == 0u && limit >= LEAST_SHAPED_LIMIT && limit != NO_INDEX;
}

FUNCTION uint level_of(float side)
{
    return as_uint(side) >> 23;
}

// No side is less than a unit in the last place of its ends, so a cell is far within 32 bits.
FUNCTION int cell_at(float position, uint level)
{
    EXACT float cells = position * as_float((253u - level) << 23);
    return to_int(floor(cells));
}

FUNCTION uint mix_in(uint hash, uint word)
{
    hash = (hash ^ word) * 0x9e3779b1u;
    return hash ^ hash >> 15;
}

FUNCTION uint make_key(ENV, Box box, uint2 level, int column, int row)
{
    uint hash = mix_in(mix_in(0u, box.group_low & (params.is_agnostic - 1u)), box.group_high);
    return mix_in(mix_in(mix_in(hash, level.x << 8 | level.y), to_uint(column)), to_uint(row));
}

// A bin's count goes on past its slots, which sends a reader on to the next probe.
FUNCTION uint find_bin(NmsRound current, uint key, uint probe)
{
    return mul_hi(mix_in(key, probe) * 0x85ebca6bu,
                  divide_up(current.taking_part, CANDIDATES_PER_BIN));
}

FUNCTION void file_box(ENV, NmsRound current, Box box, bool by_shape)
{
    EXACT float width = box.corners.z - box.corners.x;
    EXACT float height = box.corners.w - box.corners.y;
    if (!(width > 0.0f && height > 0.0f))
        return;
    uint longer = max(level_of(width), level_of(height));
    uint2 level = by_shape ? UINT2(level_of(width), level_of(height)) : UINT2(longer, longer);
    if (min(level.x, level.y) >= LOWEST_LEVEL && longer <= HIGHEST_LEVEL) {
        uint bit = longer - LOWEST_LEVEL;
        if (!by_shape)
            atomic_or_with(WORK_WORD(current.image, header, FILED_LEVELS + bit / 32u),
                           1u << bit % 32u);
        uint key = make_key(env, box, level, cell_at(box.corners.x, level.x),
                            cell_at(box.corners.y, level.y));
        for (uint probe = 0u; probe < MOST_PROBES; probe++) {
            uint bin = find_bin(current, key, probe);
            uint slot = atomic_add_to(WORK_WORD(current.image, bin_counts, bin), 1u);
            if (slot < BIN_SLOTS) {
                WORK_WORD(current.image, bins, bin * BIN_SLOTS + slot) = box.place;
                return;
            }
        }
    }
    uint slot = atomic_add_to(WORK_WORD(current.image, header, LOOSE_BOXES), 1u);
    WORK_WORD(current.image, loose, slot) = box.place;
}
