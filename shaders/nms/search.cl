// Looks for a rival in bins that are filed by the longer side: for rotated boxes, for f64, and for
// low IoU limits. A rival may then be any box whose bounds meet the candidate's, if it is not too
// small. A candidate has BIN_SHARES invocations on each axis, which take those cells in turn.
//
// A large box among tiny ones can have millions of cells. So an invocation has only so many steps,
// and then leaves a doubt, for which overlap.cl tests its whole strip against every kept box.
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#include "nms/box.h"
#include "nms/round.h"

#include "nms/bins.h"

// The first from `level` on that has a box, or NO_INDEX.
FUNCTION uint next_filed_level(ENV, uint image, uint level)
{
    uint bit = level - LOWEST_LEVEL;
    uint bits = 0u;
    while (bits == 0u && bit <= HIGHEST_LEVEL - LOWEST_LEVEL) {
        bits = WORK_WORD(image, header, FILED_LEVELS + bit / 32u) >> bit % 32u;
        bit = bits != 0u ? bit + lowest_bit(bits) : (bit | 31u) + 1u;
    }
    return bits != 0u ? LOWEST_LEVEL + bit : NO_INDEX;
}

// An IoU above t needs a rival of t times the area, and its longer side is at least the root of
// that. A ProbIoU needs t^2 / 4 times the area, where t is well above its rounding.
FUNCTION uint lowest_rival_level(ENV, uint image, Box box)
{
    EXACT float t = 0.99f * limit_as_float(WORK_WORD(image, header, IOU_LIMIT));
    EXACT float of_gaussians = t * fmax(0.25f * t - 1e-3f, 0.0f);
    float share = IS_GAUSSIAN ? of_gaussians : t;
    EXACT float least_area = share * rough_area(env, image, box);
    return max((level_of(least_area) + 127u) / 2u, LOWEST_LEVEL);
}

// No box of this level is filed further out.
FUNCTION int cell_within_grid(float position, uint level)
{
    float edge = as_float((level + 28u) << 23);
    return cell_at(fmin(fmax(position, -edge), edge), level);
}

FUNCTION Cells cells_meeting(float low, float high, uint level)
{
    Cells cells;
    cells.first = cell_within_grid(low, level) - 1;
    cells.last = cell_within_grid(high, level);
    return cells;
}

// The steps that are left after the boxes of a key; or STRUCK, if one suppresses this box.
FUNCTION uint try_key(ENV, NmsRound current, uint place, uint key, uint steps)
{
    for (uint at = 0u; at < MOST_PROBES * BIN_SLOTS && steps > 0u; at++) {
        uint bin = find_bin(current, key, at / BIN_SLOTS);
        steps--;
        if (at % BIN_SLOTS >= WORK_WORD(current.image, bin_counts, bin))
            break;
        uint rival = WORK_WORD(current.image, bins, bin * BIN_SLOTS + at % BIN_SLOTS);
        if (suppresses(env, current, read_box(env, current.image, rival),
                       read_box(env, current.image, place)))
            return STRUCK;
    }
    return steps;
}

// As try_key(). Only the cell is held from one key to the next, which saves a Mali's registers.
FUNCTION uint try_all_levels(ENV, NmsRound current, uint place, uint share)
{
    uint image = current.image;
    uint steps = params.search_steps;
    uint level =
        next_filed_level(env, image, lowest_rival_level(env, image, read_box(env, image, place)));
    uint passed = share / BIN_SHARES << 16 | share % BIN_SHARES; // columns above rows, 16 bits each
    while (level != NO_INDEX && steps > 0u && steps != STRUCK) {
        Box box = read_box(env, image, place);
        Cells across = cells_meeting(box.corners.x, box.corners.z, level);
        Cells down = cells_meeting(box.corners.y, box.corners.w, level);
        int column = across.first + to_int(passed >> 16);
        int row = down.first + to_int(passed & 0xffffu);
        bool has_cell = column <= across.last && row <= down.last;
        uint key = make_key(env, box, UINT2(level, level), column, row);
        bool ends_column = row + to_int(BIN_SHARES) > down.last;
        bool ends_level = !has_cell || (ends_column && column + to_int(BIN_SHARES) > across.last);
        uint own = ((passed >> 16) % BIN_SHARES) << 16 | (passed & 0xffffu) % BIN_SHARES;
        uint next_column = ((passed & 0xffff0000u) | (own & 0xffffu)) + (BIN_SHARES << 16);
        passed = ends_column ? next_column : passed + BIN_SHARES;
        passed = ends_level ? own : passed;
        if (ends_level)
            level = next_filed_level(env, image, level + 1u);
        if (has_cell)
            steps = try_key(env, current, place, key, steps);
    }
    return steps;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    Strip strip = find_strip(env, group, params.bin_groups);
    uint image = strip.image;
    uint own = strip.first + lane;
    NmsRound current = find_round(env, image);
    if (own >= current.count || files_by_shape(env, image))
        return;
    uint place = current.first + own;
    uint steps = try_all_levels(env, current, place, strip.task);
    if (steps == STRUCK)
        atomic_or_with(WORK_WORD(image, tallies, place), STRUCK);
    else if (steps == 0u)
        atomic_or_with(WORK_WORD(image, doubts, place / MAX_STRIP), 1u);
}

#include "main.h"
