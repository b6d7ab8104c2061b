// Greedy NMS on a CPU. A work-item owns an image. It files the boxes in a grid by their centres;
// then each box that is kept strikes out, eight at a time, the boxes in the cells around it.
// The grid only chooses which pairs are tested, so it cannot change the result.
#include "prelude.h"

#define BUFFERS(READ, WRITE) WRITE(0, work) WRITE(1, result) WRITE(2, count)
#include "nms/work.h"

#include "common/cpu_vectors.h"
#include "nms/result.h"

#define SAMPLES 64

// The boxes again, cell by cell and row by row, each array with a vector of padding.
STRUCT(Grid)
{
    global float *x1, *y1, *x2, *y2;
    global uint *group_low, *group_high, *struck;
    global uint *slot_of; // each box, in order of score
    global uint *cell_start;
    float2 origin, cells_per_unit, last_cell, largest_box;
    uint columns;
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
    uint pitch = params.box_count + 8;
    Grid grid = {(global float *)arrays,
                 (global float *)arrays + pitch,
                 (global float *)arrays + 2 * pitch,
                 (global float *)arrays + 3 * pitch,
                 arrays + 4 * pitch,
                 arrays + 5 * pitch,
                 arrays + 6 * pitch,
                 arrays + 7 * pitch,
                 arrays + 8 * pitch};
    for (uint array = 0; array < 7; array++)
        store8(arrays + array * pitch + count, (uint8)0);
    grid.columns = params.grid_columns;
    place_grid(&grid, boxes, count, (float2)(params.grid_columns, params.grid_rows));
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

// overlap_exceeds() for the eight boxes from `slot` on. It is called only for the close ones.
FUNCTION void strike_eight(const Grid *grid, float4 box, uint2 group, uint limit_bits, uint slot)
{
    float8 x1 = as_float8(load8(grid->x1 + slot)), y1 = as_float8(load8(grid->y1 + slot));
    float8 x2 = as_float8(load8(grid->x2 + slot)), y2 = as_float8(load8(grid->y2 + slot));
    float8 width = LESSER(x2, (float8)box.z) - GREATER(x1, (float8)box.x);
    float8 height = LESSER(y2, (float8)box.w) - GREATER(y1, (float8)box.y);
    float8 intersection = width * height;
    float8 needed =
        limit_as_float(limit_bits) * ((area_of(box) + (x2 - x1) * (y2 - y1)) - intersection);

    int8 meeting = (width > 0.0f) & (intersection > 0.0f);
    if (SPEC_GROUPED)
        meeting &= (load8(grid->group_low + slot) == group.x) &
                   (load8(grid->group_high + slot) == group.y);
    int8 trusted = needed > SMALLEST_TRUSTED;
    int8 above = trusted & (intersection > needed * SURELY_ABOVE);
    int8 below = trusted & (intersection < needed * SURELY_BELOW);
    store8(grid->struck + slot, load8(grid->struck + slot) | as_uint8(meeting & above));

    int8 close = meeting & ~(above | below);
    if (!any_of(close))
        return;
    uint is_close[8];
    store8_private(is_close, as_uint8(close));
    for (uint i = 0, at = slot; i < 8; i++, at++) {
        float4 other = FLOAT4(grid->x1[at], grid->y1[at], grid->x2[at], grid->y2[at]);
        if (is_close[i] && overlap_exceeds(box, other, limit_bits))
            grid->struck[at] = 1;
    }
}

// Striking out a box that has had its turn, or this box itself, does no harm.
FUNCTION void strike_around(const Grid *grid, float4 box, uint2 group, uint limit_bits)
{
    float2 reach = reach_of(grid, box, limit_as_float(limit_bits));
    uint2 low = cell_at(grid, centre_of(box) - reach);
    uint2 high = cell_at(grid, centre_of(box) + reach);
    for (uint row = low.y; row <= high.y; row++) {
        const global uint *cells = grid->cell_start + row * grid->columns;
        for (uint slot = cells[low.x], end = cells[high.x + 1]; slot < end; slot += 8)
            strike_eight(grid, box, group, limit_bits, slot);
    }
}

FUNCTION void run(ENV, uint image, uint lane)
{
    const global float4 *boxes = (const global float4 *)&WORK_QUAD(image, corners, 0);
    const global uint2 *groups = &WORK_PAIR(image, groups, 0);
    uint taking_part = WORK_WORD(image, taking_part, 0);
    Grid grid = open_grid(env, image, boxes, taking_part);
    file_boxes(&grid, params.grid_rows * params.grid_columns, boxes, groups, taking_part);

    uint kept = 0;
    for (uint i = 0; i < taking_part && kept < params.max_kept; i++) {
        if (grid.struck[grid.slot_of[i]])
            continue;
        write_kept(env, image, kept++, i);
        if (area_of(boxes[i]) > 0.0f)
            strike_around(&grid, boxes[i], groups[i], params.iou_limit);
    }
    WORD(count, image) = kept;
}

#include "main.h"
