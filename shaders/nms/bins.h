// The kept boxes of earlier tiles, filed so that a candidate meets only those that could suppress
// it.
//
// An IoU above t needs an overlap on each axis of t times the longer side. So the rival's side is
// within a factor of t, and its low end is near. On each axis a box has a level, the exponent of
// its side, and a cell, in a grid whose step is the next power of two. Those and its group are
// hashed to a bin. A box that cannot be filed goes on the loose list, which every candidate is
// tested against. Bins only choose which pairs are tested, so they cannot change the result.

// Below this limit, a rival could be in too many cells.
#define LEAST_BINNED_LIMIT 0x3e4ccccbu // just under 0.2
// Of sides from 2^-40 to 2^40, whose areas neither overflow nor lose precision.
#define LOWEST_LEVEL 87u
#define HIGHEST_LEVEL 166u

FUNCTION bool uses_bins(NmsRound current)
{
    return SPEC_ROTATED == 0u && current.iou_limit >= LEAST_BINNED_LIMIT &&
           current.iou_limit != NO_INDEX;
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

FUNCTION uint find_bin(ENV, NmsRound current, Box box, uint2 level, int column, int row)
{
    uint hash = params.is_agnostic != 0u ? 0u : mix_in(mix_in(0u, box.group_low), box.group_high);
    hash = mix_in(mix_in(mix_in(hash, level.x << 8 | level.y), to_uint(column)), to_uint(row));
    return mul_hi(hash * 0x85ebca6bu, divide_up(current.taking_part, CANDIDATES_PER_BIN));
}

FUNCTION void file_box(ENV, NmsRound current, Box box)
{
    EXACT float width = box.corners.z - box.corners.x;
    EXACT float height = box.corners.w - box.corners.y;
    if (!(width > 0.0f && height > 0.0f))
        return;
    uint2 level = UINT2(level_of(width), level_of(height));
    if (uses_bins(current) && min(level.x, level.y) >= LOWEST_LEVEL &&
        max(level.x, level.y) <= HIGHEST_LEVEL) {
        uint bin = find_bin(env, current, box, level, cell_at(box.corners.x, level.x),
                            cell_at(box.corners.y, level.y));
        uint slot = atomic_add_to(WORK_WORD(current.image, bin_counts, bin), 1u);
        if (slot < BIN_SLOTS) {
            WORK_WORD(current.image, bins, bin * BIN_SLOTS + slot) = box.place;
            return;
        }
    }
    uint slot = atomic_add_to(WORK_WORD(current.image, header, LOOSE_BOXES), 1u);
    WORK_WORD(current.image, loose, slot) = box.place;
}

STRUCT(Cells)
{
    int first;
    int last;
};

// Where a rival of this level can have its low end. `t` is low enough to cover all rounding but
// that of the last sums, which cannot pass the rival's end, as that is a float too.
FUNCTION Cells cells_in_reach(float low, float high, uint level, float t)
{
    float longest = as_float((level + 1u) << 23);
    EXACT float from = low + (t * fmax(high - low, longest) - longest);
    EXACT float to = high - t * fmax(high - low, 0.5f * longest);
    Cells cells;
    cells.first = cell_at(from, level);
    cells.last = cell_at(to, level);
    return cells;
}

FUNCTION Box read_filed(ENV, uint image, uint slot)
{
    return read_box(env, image, WORK_WORD(image, bins, slot));
}

// Takes two boxes at a time, so that their loads are in flight together.
FUNCTION bool bin_suppresses(ENV, NmsRound current, Box box, uint bin)
{
    uint slot = bin * BIN_SLOTS;
    uint end = slot + min(WORK_WORD(current.image, bin_counts, bin), BIN_SLOTS);
    bool is_struck = false;
    for (; slot < end; slot += 2u) {
        Box first = read_filed(env, current.image, slot);
        Box second = read_filed(env, current.image, min(slot + 1u, end - 1u));
        is_struck = is_struck || suppresses(env, current, first, box) ||
                    suppresses(env, current, second, box);
    }
    return is_struck;
}

// A candidate has BIN_SHARES invocations on each axis, which take its rivals' levels in turn.
// Each loop covers both axes, as AMD's compiler runs out of scalar registers in deeper ones.
FUNCTION bool bins_suppress(ENV, NmsRound current, Box box, uint2 share)
{
    float4 ends = box.corners;
    EXACT float width = ends.z - ends.x;
    EXACT float height = ends.w - ends.y;
    EXACT float t = 0.999f * as_float(current.iou_limit);
    EXACT float2 shortest = FLOAT2(width * t, height * t);
    uint2 first = UINT2(max(level_of(shortest.x), LOWEST_LEVEL) + share.x,
                        max(level_of(shortest.y), LOWEST_LEVEL) + share.y);
    uint2 last =
        UINT2(min(level_of(width / t), HIGHEST_LEVEL), min(level_of(height / t), HIGHEST_LEVEL));
    bool is_struck = false;
    for (uint x = first.x, y = first.y; x <= last.x && y <= last.y;) {
        Cells across = cells_in_reach(ends.x, ends.z, x, t);
        Cells down = cells_in_reach(ends.y, ends.w, y, t);
        for (int column = across.first, row = down.first; column <= across.last;) {
            uint bin = find_bin(env, current, box, UINT2(x, y), column, row);
            is_struck = bin_suppresses(env, current, box, bin) || is_struck;
            column += row < down.last ? 0 : 1;
            row = row < down.last ? row + 1 : down.first;
        }
        x += y + BIN_SHARES <= last.y ? 0u : BIN_SHARES;
        y = y + BIN_SHARES <= last.y ? y + BIN_SHARES : first.y;
    }
    return is_struck;
}
