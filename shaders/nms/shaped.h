// Looks for a rival in bins that are filed by shape. An IoU above t needs an overlap on each axis
// of t times the longer side. So the rival's side is within a factor of t, and its low end is near.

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

FUNCTION uint bit_if_near(ENV, uint image, uint place, float4 core, uint bit)
{
    return spans(as_float4(WORK_QUAD(image, corners, place)), core) * bit;
}

// Takes four boxes at a time, so that their loads are in flight together.
FUNCTION bool key_suppresses(ENV, NmsRound current, Box box, uint key)
{
    uint image = current.image;
    float4 core = core_of(box.corners, current.iou_limit);
    bool is_struck = false;
    bool has_more = true;
    for (uint at = 0u; has_more && !is_struck; at += 4u) {
        uint bin = find_bin(current, key, at / BIN_SLOTS);
        uint left = WORK_WORD(image, bin_counts, bin) - at % BIN_SLOTS;
        uint4 places = WORK_QUAD(image, bins, (bin * BIN_SLOTS + at % BIN_SLOTS) / 4u);
        has_more = left > 4u && at + 4u < MOST_PROBES * BIN_SLOTS;
        if (left == 0u)
            break;
        uint near = bit_if_near(env, image, places.x, core, 1u) |
                    bit_if_near(env, image, left > 1u ? places.y : places.x, core, 2u) |
                    bit_if_near(env, image, left > 2u ? places.z : places.x, core, 4u) |
                    bit_if_near(env, image, left > 3u ? places.w : places.x, core, 8u);
        for (near &= low_bits(left); near != 0u && !is_struck; near &= near - 1u)
            is_struck = suppresses(env, current,
                                   read_box(env, image, component(places, lowest_bit(near))), box);
    }
    return is_struck;
}

// A candidate has BIN_SHARES invocations on each axis, which take its rivals' levels in turn.
// Each loop covers both axes, as AMD's compiler runs out of scalar registers in deeper ones.
FUNCTION bool shaped_bins_suppress(ENV, NmsRound current, Box box, uint2 share)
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
    for (uint x = first.x, y = first.y; x <= last.x && y <= last.y && !is_struck;) {
        Cells across = cells_in_reach(ends.x, ends.z, x, t);
        Cells down = cells_in_reach(ends.y, ends.w, y, t);
        for (int column = across.first, row = down.first; column <= across.last && !is_struck;) {
            is_struck =
                key_suppresses(env, current, box, make_key(env, box, UINT2(x, y), column, row));
            column += row < down.last ? 0 : 1;
            row = row < down.last ? row + 1 : down.first;
        }
        x += y + BIN_SHARES <= last.y ? 0u : BIN_SHARES;
        y = y + BIN_SHARES <= last.y ? y + BIN_SHARES : first.y;
    }
    return is_struck;
}
