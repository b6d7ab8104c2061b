// Greedy NMS on a CPU. A work-item owns an image. It files the boxes in a grid by their centres;
// then each box that is kept strikes out, eight at a time, the boxes in the cells around it.
// The grid only chooses which pairs are tested, so it cannot change the result.
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#include "common/cpu_vectors.h"
#include "nms/box.h"

#define SAMPLES 64

// The boxes again, cell by cell and row by row, each array with a vector of padding.
STRUCT(Grid)
{
    global float *x1, *y1, *x2, *y2;
    global uint *group_low, *group_high, *struck;
    global uint *place_of; // each slot, in order of score
    global uint *slot_of;  // each box, in order of score
    global uint *cell_start;
    float2 origin, cells_per_unit, last_cell, largest_box;
    uint columns, rows;
    uint image;
    Bits iou_limit;
    float rough_limit; // for the tests of corners alone
    bool compares_groups;
};

FUNCTION float2 centre_of(float4 box)
{
    return 0.5f * box.lo + 0.5f * box.hi;
}

// Never decreases as the point moves up, whatever overflows. The outer cells have no outer edge.
FUNCTION uint2 cell_at(const Grid *grid, float2 point)
{
    float2 cell = (point - grid->origin) * grid->cells_per_unit;
    cell = cell > 0.0f ? cell : 0.0f;
    cell = cell < grid->last_cell ? cell : grid->last_cell;
    return UINT2((int)cell.x, (int)cell.y);
}

// Spans a sample of the centres but for its extremes, so that a stray box cannot stretch the grid.
FUNCTION void place_grid(Grid *grid, const global float4 *boxes, uint count, float2 cells)
{
    float2 lowest = INFINITY, low = INFINITY, highest = -INFINITY, high = -INFINITY;
    for (uint i = 0; i < count; i += divide_up(count, SAMPLES)) {
        float2 centre = centre_of(boxes[i]);
        low = fmin(low, fmax(lowest, centre));
        lowest = fmin(lowest, centre);
        high = fmax(high, fmin(highest, centre));
        highest = fmax(highest, centre);
    }
    grid->origin = count > 1 ? low : 0.0f;
    grid->cells_per_unit = cells / clamp(high - low, 1e-20f, 1e20f);
    grid->last_cell = cells - 1.0f;
}

FUNCTION Grid open_grid(ENV, uint image, const global float4 *boxes, uint count)
{
    global uint *arrays = &WORK_WORD(image, rest, 0);
    uint pitch = count + 8;
    Grid grid = {(global float *)arrays,
                 (global float *)arrays + pitch,
                 (global float *)arrays + 2 * pitch,
                 (global float *)arrays + 3 * pitch,
                 arrays + 4 * pitch,
                 arrays + 5 * pitch,
                 arrays + 6 * pitch,
                 arrays + 7 * pitch,
                 arrays + 8 * pitch,
                 arrays + 9 * pitch};
    for (uint array = 0; array < 7; array++)
        store8(arrays + array * pitch + count, (uint8)0);
    // A row of cells is searched as one range, so cells are narrow and rows are few.
    grid.columns = max((uint)sqrt((float)count), 1u);
    grid.rows = divide_up(grid.columns, 4);
    grid.image = image;
    grid.iou_limit = READ_IOU_LIMIT(image);
    grid.rough_limit = HAS_BOUNDS ? 0.0f : limit_as_float(WORK_WORD(image, header, IOU_LIMIT));
    grid.compares_groups = SPEC_GROUPED && !params.is_agnostic;
    place_grid(&grid, boxes, count, (float2)(grid.columns, grid.rows));
    return grid;
}

// A counting sort by cell.
FUNCTION void file_boxes(Grid *grid, uint cells, const global float4 *boxes,
                         const global uint2 *groups, uint count)
{
    for (uint cell = 0; cell <= cells; cell++)
        grid->cell_start[cell] = 0;
    float2 largest = 0.0f;
    for (uint i = 0; i < count; i++) {
        uint2 cell = cell_at(grid, centre_of(boxes[i]));
        float2 size = boxes[i].hi - boxes[i].lo;
        largest = size > largest ? size : largest;
        grid->slot_of[i] = cell.y * grid->columns + cell.x;
        grid->cell_start[cell.y * grid->columns + cell.x]++;
    }
    grid->largest_box = largest;
    for (uint cell = 1; cell <= cells; cell++)
        grid->cell_start[cell] += grid->cell_start[cell - 1];
    for (uint i = 0; i < count; i++) {
        uint slot = --grid->cell_start[grid->slot_of[i]];
        float4 box = boxes[i];
        grid->slot_of[i] = slot;
        grid->x1[slot] = box.x;
        grid->y1[slot] = box.y;
        grid->x2[slot] = box.z;
        grid->y2[slot] = box.w;
        grid->struck[slot] = 0;
        grid->place_of[slot] = i;
        if (SPEC_GROUPED) {
            grid->group_low[slot] = groups[i].x;
            grid->group_high[slot] = groups[i].y;
        }
    }
}

// How far from this box's centre that of a box it suppresses can be. An IoU above t needs an
// overlap on each axis of t times the longer side, which puts the centres within (1 - t) * max(1, 1
// / 2t) of this box's side. The rest is slack for rounding.
FUNCTION float2 reach_of(const Grid *grid, float4 box, float limit)
{
    float2 size = box.hi - box.lo;
    float2 reach = 0.5f * size + 0.5f * grid->largest_box;
    float t = limit * 0.999f;
    if (t > 0.001f && area_of(box) > SMALLEST_TRUSTED)
        reach = fmin(reach, size * ((1.0f - t) * fmax(1.0f, 0.5f / t)));
    return reach * 1.001f + 1e-6f * fabs(box.lo) + 1e-6f * fabs(box.hi) + 1e-37f;
}

#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

// Tests the eight boxes from `slot` on. The exact test is left for the few that this cannot decide,
// and for boxes whose bounds meet.
FUNCTION void strike_eight(ENV, const Grid *grid, Box kept, uint slot, uint end)
{
    float4 box = kept.corners;
    float8 x1 = as_float8(load8(grid->x1 + slot)), y1 = as_float8(load8(grid->y1 + slot));
    float8 x2 = as_float8(load8(grid->x2 + slot)), y2 = as_float8(load8(grid->y2 + slot));
    float8 width = LESSER(x2, (float8)box.z) - GREATER(x1, (float8)box.x);
    float8 height = LESSER(y2, (float8)box.w) - GREATER(y1, (float8)box.y);
    float8 intersection = width * height;
    float8 needed = grid->rough_limit * ((area_of(box) + (x2 - x1) * (y2 - y1)) - intersection);

    int8 meeting = (LESSER(width, height) > FLT_MIN) & (intersection > FLT_MIN);
    if (SPEC_GROUPED && grid->compares_groups)
        meeting &= (load8(grid->group_low + slot) == kept.group_low) &
                   (load8(grid->group_high + slot) == kept.group_high);
    int8 trusted = HAS_BOUNDS ? 0 : needed > SMALLEST_TRUSTED;
    int8 above = trusted & (intersection > needed * SURELY_ABOVE);
    int8 below = trusted & (intersection < needed * SURELY_BELOW);
    store8(grid->struck + slot, load8(grid->struck + slot) | as_uint8(meeting & above));

    for (uint close = lanes_of(meeting & ~(above | below)); close != 0; close &= close - 1) {
        uint at = slot + lowest_bit(close);
        if (at < end && !grid->struck[at] && grid->place_of[at] > kept.place) {
            Box other = read_box(env, grid->image, grid->place_of[at]);
            grid->struck[at] =
                iou_exceeds(shared_areas(env, grid->image, kept, other), grid->iou_limit);
        }
    }
}

// Striking out a box that has had its turn, or this box itself, does no harm.
FUNCTION void strike_around(ENV, const Grid *grid, Box kept)
{
    float2 reach = reach_of(grid, kept.corners, grid->rough_limit);
    uint2 low = cell_at(grid, centre_of(kept.corners) - reach);
    uint2 high = cell_at(grid, centre_of(kept.corners) + reach);
    for (uint row = low.y; row <= high.y; row++) {
        const global uint *cells = grid->cell_start + row * grid->columns;
        for (uint slot = cells[low.x], end = cells[high.x + 1]; slot < end; slot += 8)
            strike_eight(env, grid, kept, slot, end);
    }
}

FUNCTION void run(ENV, uint image, uint lane)
{
    const global float4 *boxes = (const global float4 *)&WORK_QUAD(image, corners, 0);
    const global uint2 *groups = &WORK_PAIR(image, groups, 0);
    uint count = taking_part(env, image);
    Grid grid = open_grid(env, image, boxes, count);
    file_boxes(&grid, grid.rows * grid.columns, boxes, groups, count);

    bool is_capped = params.max_per_class != STRUCK;
    global uint *kept_of_class = grid.cell_start + grid.rows * grid.columns + 1;
    for (uint i = 0; is_capped && i < count; i++)
        kept_of_class[groups[i].x] = 0;

    uint kept = 0;
    for (uint i = 0; i < count && kept < params.max_kept; i++) {
        if (grid.struck[grid.slot_of[i]] ||
            (is_capped && kept_of_class[groups[i].x]++ >= params.max_per_class))
            continue;
        WORK_WORD(image, kept, kept++) = i;
        if (area_of(boxes[i]) > 0.0f)
            strike_around(env, &grid, read_box(env, image, i));
    }
    WORK_WORD(image, kept_before, 1) = kept;
}

#include "main.h"
