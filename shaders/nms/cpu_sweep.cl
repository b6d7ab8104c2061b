// Greedy NMS on a CPU. A work-item owns an image. It files the boxes in a grid; then each box that
// is kept strikes out, eight at a time, the boxes in the cells around it. The grid only chooses
// which pairs are tested, so it cannot change the result.
//
// Built ahead up to AVX2: SPEC_GROUPED=0,1 SPEC_ROTATED=0,1
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#include "common/cpu_vectors.h"

#define IS_GAUSSIAN params.is_gaussian
#include "nms/box.h"

#include "nms/cpu_grid.h"

// A box that has been kept, as it goes through the grid.
STRUCT(Strike)
{
    Box box;
    uint image;
    Bits iou_limit;
    float rough_limit; // the corners of a box that it suppresses have a higher IoU with its own
    uint vectors;      // tested so far
};

// Bounds in f32 are hardly larger than an upright box, unless that is tiny for its place.
FUNCTION float rough_limit_for(ENV, uint image, float4 box)
{
    float limit = limit_as_float(WORK_WORD(image, header, IOU_LIMIT));
    if (!HAS_BOUNDS)
        return limit;
    float2 far = fmax(fabs(box.lo), fabs(box.hi));
    int2 is_tight = (2e-6f * far + 2e-15f < 1e-3f * limit * (box.hi - box.lo)) & (far < 1e15f);
    return !SPEC_ROTATED && limit > 0.05f && is_tight.x && is_tight.y ? 0.98f * limit : 0.0f;
}

// How far from a box's centre that of a box it suppresses can be, as a share of its side. An IoU
// above t needs an overlap on each axis of t times the longer side.
FUNCTION float share_reached(float t)
{
    return (1.0f - t) * GREATER(1.0f, 0.5f / t);
}

// Tests the slots eight at a time, and so a few past the end, which does no harm. The exact test is
// left for the few that this cannot decide, and for boxes whose bounds meet.
FUNCTION void strike_run(ENV, const Grid *grid, Strike *strike, size_t slot, size_t end)
{
    const Box kept = strike->box;
    const float4 box = kept.corners;
    strike->vectors += (end - slot) / 8;
    for (; slot < end; slot += 8) {
        float8 x1 = as_float8(load8(grid->x1 + slot)), y1 = as_float8(load8(grid->y1 + slot));
        float8 x2 = as_float8(load8(grid->x2 + slot)), y2 = as_float8(load8(grid->y2 + slot));
        float8 width = LESSER(x2, (float8)box.z) - GREATER(x1, (float8)box.x);
        float8 height = LESSER(y2, (float8)box.w) - GREATER(y1, (float8)box.y);
        float8 intersection = width * height;
        float8 needed =
            strike->rough_limit * ((area_of(box) + (x2 - x1) * (y2 - y1)) - intersection);

        int8 meeting = LESSER(LESSER(width, height), intersection) > FLT_MIN;
        if (SPEC_GROUPED)
            meeting &= (load8(grid->group_low + slot) == kept.group_low) &
                       (load8(grid->group_high + slot) == kept.group_high);
        int8 trusted = needed > SMALLEST_TRUSTED;
        int8 above = HAS_BOUNDS ? 0 : trusted & (intersection > needed * SURELY_ABOVE);
        int8 below = trusted & (intersection < needed * SURELY_BELOW);
        int8 struck = as_int8(load8(grid->struck + slot)) | (meeting & above);
        if (!HAS_BOUNDS)
            store8(grid->struck + slot, as_uint8(struck));

        for (uint close = lanes_of(meeting & ~(struck | below)); __builtin_expect(close != 0, 0);
             close &= close - 1) {
            size_t at = slot + lowest_bit(close);
            Box other = read_box(env, strike->image, grid->place_in[at]);
            if (other.place > kept.place &&
                iou_exceeds(shared_areas(env, strike->image, kept, other), strike->iou_limit))
                grid->struck[at] = ~0u;
        }
    }
}

// The rest of the reach is slack for rounding.
FUNCTION void strike_level(ENV, const Grid *grid, uint number, Strike *strike, float2 reach)
{
    const Level *level = &grid->levels[number];
    const global uint *starts = grid->starts + level->first_bucket;
    const float4 box = strike->box.corners;
    reach = LESSER(reach, 0.5f * (box.hi - box.lo) + 0.5f * level->largest_box);
    reach = reach * 1.001f + 1e-6f * fabs(box.lo) + 1e-6f * fabs(box.hi) + 1e-37f;
    const float4 searched = (float4)(centre_of(box) - reach, centre_of(box) + reach);
    const uint4 cells = as_uint4(convert_int4(
        CELL_AT(searched, as_float(PER_SCALE_BITS(number)), grid->per_typical_cell.xyxy)));
    uint columns = cells.z - cells.x + 1, rows = cells.w - cells.y + 1, hash = ROW_HASH(cells.y);
    if (SPEC_GROUPED)
        hash += GROUP_HASH(strike->box.group_low, strike->box.group_high);
    bool takes_all = rows * (columns + 8ul) >= level->buckets;
    uint bucket = takes_all ? 0 : bucket_of(level, hash, cells.x);
    // A row's buckets may wrap round, and then they are two runs.
    for (uint left = takes_all ? level->buckets : columns;;) {
        uint end = min(bucket + left, level->buckets);
        strike_run(env, grid, strike, starts[bucket], starts[end]);
        left -= end - bucket;
        bucket = 0;
        if (left > 0)
            continue;
        if (takes_all || --rows == 0)
            return;
        hash += ROW_HASH(1u);
        bucket = bucket_of(level, hash, cells.x);
        left = columns;
    }
}

// Returns how many vectors it tested. Striking out a box that has had its turn does no harm.
FUNCTION uint strike_around(ENV, const Grid *grid, uint image, uint place)
{
    Strike strike = {read_box(env, image, place), image, READ_IOU_LIMIT(image)};
    strike.box.group_low &= grid->class_mask;
    const float4 box = strike.box.corners;
    if (!(area_of(box) > 0.0f))
        return 0;
    strike.rough_limit = rough_limit_for(env, image, box);
    float t = strike.rough_limit * 0.999f, size = RELATIVE_SIZE(grid, box.z - box.x, box.w - box.y);
    ulong levels = grid->levels_in_use & ~(1ul << NO_LEVEL);
    float2 reach = INFINITY;
    if (t > 0.001f && area_of(box) > SMALLEST_TRUSTED) {
        levels &= (2ul << LEVEL_AT(as_uint(size / t))) - (1ul << LEVEL_AT(as_uint(size * t)));
        reach = (box.hi - box.lo) * share_reached(t);
    }
    for (; levels != 0; levels &= levels - 1)
        strike_level(env, grid, lowest_lane(levels), &strike, reach);
    return strike.vectors;
}

STRUCT(Sweep)
{
    uint image;
    uint kept;
    uint strikers; // those, or in fast suppression all that have had their turn
    uint striking; // of those, how many have been through the grid as it is
    global uint *kept_of_class;
    bool suppresses;
};

FUNCTION uint count_unstruck(const Grid *grid, uint first, uint end)
{
    uint left = 0;
    for (uint i = first; i < end; i++)
        left += grid->struck[grid->slot_of[i]] == 0;
    return left;
}

// Gives the filed boxes their turns. In a crowd, most of the work soon goes on boxes that are
// struck already. Then it stops, and returns how many are left waiting, to be filed again.
FUNCTION uint take_turns(ENV, Grid *grid, Sweep *sweep, uint count)
{
    enum { USUAL_VECTORS = 6, WATCHED_VECTORS = 2048 };
    uint i = 0;
    for (long budget = count, unwatched = 0;;) {
        for (; sweep->striking < sweep->strikers && sweep->suppresses; sweep->striking++) {
            uint vectors = strike_around(
                env, grid, sweep->image,
                params.is_fast ? sweep->striking : WORK_WORD(sweep->image, kept, sweep->striking));
            budget -= sub_sat(vectors, (uint)USUAL_VECTORS);
            unwatched += vectors + USUAL_VECTORS;
            if (unwatched > WATCHED_VECTORS && is_interrupted())
                return 0;
            unwatched = unwatched > WATCHED_VECTORS ? 0 : unwatched;
        }
        if (budget < 0 && count_unstruck(grid, i, count) <= count / 2)
            break;
        budget = budget < 0 ? count / 2 : budget;
        while (i < count && grid->struck[grid->slot_of[i]])
            i++;
        if (i == count)
            return 0;
        uint place = grid->waiting[i];
        if (params.is_fast && sweep->strikers < place) {
            sweep->strikers = place;
            continue;
        }
        i++;
        if (params.max_per_class != STRUCK &&
            sweep->kept_of_class[grid->groups[place].x]++ >= params.max_per_class)
            continue;
        WORK_WORD(sweep->image, kept, sweep->kept++) = place;
        sweep->strikers = params.is_fast ? place : sweep->kept;
        if (sweep->kept == params.max_kept)
            return 0;
    }
    uint left = 0;
    for (; i < count; i++) {
        grid->waiting[left] = grid->waiting[i];
        left += grid->struck[grid->slot_of[i]] == 0;
    }
    return left;
}

// Under a cap the best few usually fill the output. So candidates come in batches that grow, and
// the boxes kept before a batch strike it first.
FUNCTION void run(ENV, uint image, uint lane)
{
    const uint count = taking_part(env, image);
    const float limit = limit_as_float(WORK_WORD(image, header, IOU_LIMIT));
    Grid grid;
    open_grid(env, &grid, image, count,
              SPEC_ROTATED ? 2.0f : WITHIN(2.0f * share_reached(limit), 0.125f, 2.0f));
    Sweep sweep = {.image = image,
                   .kept_of_class = grid.starts + count + 8,
                   .suppresses = iou_exceeds(REAL2(1.0f, 1.0f), READ_IOU_LIMIT(image))};
    for (uint i = 0; params.max_per_class != STRUCK && i < count; i++)
        sweep.kept_of_class[grid.groups[i].x] = 0;
    for (uint first = 0, end; first < count && sweep.kept < params.max_kept; first = end) {
        end = min(4ul * max(first, max(params.max_kept, 64u)), (ulong)count);
        uint waiting = 0;
        for (uint place = first; place < end; place++) {
            grid.waiting[waiting] = place;
            waiting += !params.starts_struck || WORK_WORD(image, tallies, place) == 0;
        }
        sweep.striking = 0;
        while (waiting > 0) {
            file_boxes(&grid, waiting);
            waiting = take_turns(env, &grid, &sweep, waiting);
        }
    }
    WORK_WORD(image, kept_before, 1) = sweep.kept;
}

#include "main.h"
