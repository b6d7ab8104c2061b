#include "api/ops/common/tiling.h"

void tms_space_append(Space *space, Dim dim)
{
    if (dim.size == 1)
        return;
    bool merges = space->rank > 0;
    for (int i = 0; i < MAX_OPERANDS && merges; i++)
        merges = space->dims[space->rank - 1].strides[i] ==
                 saturating_multiply(dim.strides[i], dim.size);
    if (merges)
        dim.size *= space->dims[--space->rank].size;
    space->dims[space->rank++] = dim;
}

int64_t tms_space_size(const Space *space)
{
    int64_t size = 1;
    for (int axis = 0; axis < space->rank; axis++)
        size = saturating_multiply(size, space->dims[axis].size);
    return size;
}

Footprint tms_footprint(const Space *space, int operand, int64_t element_bytes, int64_t span)
{
    Footprint footprint = {.base = saturating_multiply(span, element_bytes)};
    for (int axis = 0; axis < space->rank; axis++)
        footprint.strides[axis] =
            saturating_multiply(space->dims[axis].strides[operand], element_bytes);
    return footprint;
}

Footprint tms_dense_footprint(const Space *space, int64_t point_bytes)
{
    Footprint footprint = {.base = point_bytes};
    for (int axis = space->rank - 1; axis >= 0; axis--) {
        footprint.strides[axis] = point_bytes;
        point_bytes = saturating_multiply(point_bytes, space->dims[axis].size);
    }
    return footprint;
}

Footprint tms_modest_footprint(const Planner *planner, Footprint scratch)
{
    enum { MODEST_BYTES = 60 << 20 }; // which a stream keeps from run to run
    int64_t factor = divide_up(planner->binding_room, MODEST_BYTES);
    scratch.base = saturating_multiply(scratch.base, factor);
    for (int axis = 0; axis < MAX_DIMS; axis++)
        scratch.strides[axis] = saturating_multiply(scratch.strides[axis], factor);
    return scratch;
}

static int64_t growth_along(const Footprint *footprint, const int64_t *extent, int axis)
{
    return saturating_multiply(extent[axis] - 1, footprint->strides[axis]);
}

static int64_t bytes_touched(const Footprint *footprint, const int64_t *extent, int rank)
{
    int64_t bytes = footprint->base;
    for (int axis = 0; axis < rank; axis++)
        bytes = saturating_add(bytes, growth_along(footprint, extent, axis));
    return bytes;
}

// Halves the axis that adds most to the footprint. False if none adds anything.
static bool shrink(Tiling *tiling, const Footprint *footprint)
{
    int widest = 0;
    for (int axis = 1; axis < tiling->rank; axis++) {
        if (growth_along(footprint, tiling->step, axis) >
            growth_along(footprint, tiling->step, widest))
            widest = axis;
    }
    if (tiling->rank == 0 || growth_along(footprint, tiling->step, widest) == 0)
        return false;
    tiling->step[widest] = divide_up(tiling->step[widest], 2);
    return true;
}

Tiling tms_tiling(const Space *space, const Footprint *footprints, int count, int64_t limit)
{
    Tiling tiling = {.rank = space->rank};
    for (int axis = 0; axis < space->rank; axis++)
        tiling.shape[axis] = tiling.step[axis] = space->dims[axis].size;
    for (int i = 0; i < count; i++) {
        while (bytes_touched(&footprints[i], tiling.step, tiling.rank) > limit &&
               shrink(&tiling, &footprints[i]))
            continue;
    }
    for (int axis = 0; axis < space->rank; axis++)
        tiling.extent[axis] = tiling.step[axis];
    return tiling;
}

bool tms_next_tile(const Planner *planner, Tiling *tiling)
{
    for (int axis = tiling->rank - 1; axis >= 0 && planner->status == TAMIS_OK; axis--) {
        int64_t next = tiling->origin[axis] + tiling->step[axis];
        bool wraps = next >= tiling->shape[axis];
        tiling->origin[axis] = wraps ? 0 : next;
        tiling->extent[axis] =
            min64(tiling->step[axis], tiling->shape[axis] - tiling->origin[axis]);
        if (!wraps)
            return true;
    }
    return false;
}

int64_t tms_tile_size(const Tiling *tiling)
{
    int64_t size = 1;
    for (int axis = 0; axis < tiling->rank; axis++)
        size *= tiling->extent[axis];
    return size;
}

Region tms_tile_region(const Tiling *tiling, const Footprint *footprint, Place place)
{
    for (int axis = 0; axis < tiling->rank; axis++)
        place.offset += tiling->origin[axis] * footprint->strides[axis];
    return region_at(place, bytes_touched(footprint, tiling->extent, tiling->rank));
}

uint tms_tile_walk(const Tiling *tiling, const Space *space, WalkAxis walk[MAX_DIMS])
{
    for (int axis = 0; axis < space->rank; axis++) {
        const int64_t *strides = space->dims[axis].strides;
        walk[space->rank - 1 - axis] =
            (WalkAxis){tms_divisor(tiling->extent[axis]), (uint)strides[0], (uint)strides[1],
                       (uint)strides[2], (uint)strides[3]};
    }
    return (uint)space->rank;
}

void tms_plan_points(Planner *planner, const Space *space, KernelKey kernel,
                     const PointTensor tensors[MAX_BINDINGS], PointParams params)
{
    Footprint footprints[MAX_BINDINGS];
    for (int i = 0; i < MAX_BINDINGS; i++)
        footprints[i] = tms_footprint(space, tensors[i].operand, tensors[i].element_bytes, 1);
    const Footprint position = tms_footprint(space, POSITION_OPERAND, 1, 1);
    kernel.group_size = tms_group_size(planner, 256);
    Tiling tile = tms_tiling(space, footprints, MAX_BINDINGS, planner->binding_room);
    do {
        Launch launch = {kernel, divide_up(tms_tile_size(&tile), kernel.group_size)};
        for (int i = 0; i < MAX_BINDINGS; i++)
            launch.bindings[i] = tms_tile_region(&tile, &footprints[i], tensors[i].place);
        params.walk_rank = tms_tile_walk(&tile, space, params.walk);
        params.points = (uint)tms_tile_size(&tile);
        // Positions are only compared with counts, which are i32.
        params.first_position =
            (uint)min64(tms_tile_region(&tile, &position, (Place){0}).offset, INT32_MAX);
        tms_add_launch(planner, launch, &params, sizeof params);
    } while (tms_next_tile(planner, &tile));
}
