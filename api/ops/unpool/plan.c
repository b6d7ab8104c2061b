// Plans max unpooling in tiles of units. A unit is the least part of y that has no gaps and that no
// index leaves: a plane, or with channels last an image.
#include "api/ops/unpool/unpool.h"

#include "api/ops/common/tiling.h"
#include "kernels.h"
#include "shaders/unpool/params.h"

_Static_assert(sizeof(UnpoolParams) <= PARAMS_ROOM, "the block must fit its slot");

enum { OF_X, OF_INDICES, OF_PLANE, OF_FIRST_INDEX };

// The axes of x, of which the first few count units.
typedef struct {
    Space space;
    int outer_axes;
    int64_t bytes, index_bytes;
    int64_t unit_cells, unit_points;
    UnpoolParams params;
} UnpoolJob;

// A tile, with x, the indices, y and the fault word.
typedef struct {
    const UnpoolJob *job;
    UnpoolParams params;
    Region x, indices, y, fault;
    int64_t units;
} UnpoolTile;

static Footprint footprint_in_units(const UnpoolJob *job, int operand, int64_t bytes)
{
    Footprint footprint = tms_footprint(&job->space, operand, bytes, 1);
    for (int axis = job->outer_axes; axis < job->space.rank; axis++) {
        footprint.base += max64(job->space.dims[axis].size - 1, 0) * footprint.strides[axis];
        footprint.strides[axis] = 0;
    }
    footprint.base *= job->unit_points > 0;
    return footprint;
}

// Of so many bytes for each unit, in the order of y.
static Footprint dense_in_units(const UnpoolJob *job, int64_t bytes)
{
    Space outer = job->space;
    outer.rank = job->outer_axes;
    return tms_dense_footprint(&outer, bytes);
}

static uint describe_walk(const UnpoolJob *job, const Tiling *tiling, WalkAxis *walk)
{
    Space merged = {0};
    for (int axis = 0; axis < job->space.rank; axis++) {
        Dim dim = job->space.dims[axis];
        dim.size = axis < job->outer_axes ? tiling->extent[axis] : max64(dim.size, 1);
        tms_space_append(&merged, dim);
    }
    merged.dims[0].size = merged.rank > 0 ? merged.dims[0].size : 1;
    merged.rank = (int)max64(merged.rank, 1);
    const Tiling whole = tms_tiling(&merged, NULL, 0, 0);
    return tms_tile_walk(&whole, &merged, walk);
}

static void plan_tiles(Planner *planner, const UnpoolJob *job, int64_t scratch_for_a_cell,
                       void (*add_launches)(Planner *planner, UnpoolTile tile))
{
    const Footprint footprints[] = {
        footprint_in_units(job, OF_X, job->bytes),
        footprint_in_units(job, OF_INDICES, job->index_bytes),
        dense_in_units(job, job->unit_cells * job->bytes),
        dense_in_units(job, job->unit_points), // which keeps their number within 31 bits
        tms_modest_footprint(planner, dense_in_units(job, job->unit_cells * scratch_for_a_cell)),
    };
    Space outer = job->space;
    outer.rank = job->outer_axes;
    Tiling tiling = tms_tiling(&outer, footprints, COUNT_OF(footprints), planner->binding_room);
    if (tiling.step[outer.rank - 1] < tiling.shape[outer.rank - 1] && outer.rank > 1)
        tiling.step[0] = tiling.extent[0] = 1;
    const Footprint first_indices = tms_footprint(&outer, OF_FIRST_INDEX, 1, 1);
    const int64_t scratch_used = planner->scratch_used;
    do {
        UnpoolTile tile = {job, job->params,
                           .y = tms_tile_region(&tiling, &footprints[2], output_place(0)),
                           .fault = {SLOT_FAULT, 0, 4}, .units = tms_tile_size(&tiling)};
        if (job->unit_points > 0) {
            tile.x = tms_tile_region(&tiling, &footprints[OF_X], input_place(UNPOOL_X));
            tile.indices =
                tms_tile_region(&tiling, &footprints[OF_INDICES], input_place(UNPOOL_INDICES));
        }
        int64_t first_index = tms_tile_region(&tiling, &first_indices, (Place){0}).offset;
        tile.params.first_index_low = (uint)first_index;
        tile.params.first_index_high = (uint)(first_index >> 32);
        tile.params.walk_rank = describe_walk(job, &tiling, tile.params.walk);
        tile.params.points = (uint)(tile.units * job->unit_points);
        tile.params.cells = (uint)(tile.units * job->unit_cells);
        add_launches(planner, tile);
        planner->scratch_used = scratch_used;
    } while (tms_next_tile(planner, &tiling));
}

static void add_claims(Planner *planner, UnpoolTile tile)
{
    uint32_t group_size = tms_group_size(planner, 256), bytes = (uint32_t)tile.job->bytes;
    const UnpoolParams *params = &tile.params;
    const Region claims =
        bytes == 4 ? tile.y : tms_take_region(planner, INT64_C(4) * params->cells);
    tms_plan_fill(planner, place_of(claims), params->cells, 0);
    const Launch claiming = {{&tms_kernel_unpool_claim, group_size},
                             divide_up(params->points, group_size),
                             .bindings = {tile.indices, claims, tile.fault}};
    tms_add_launch(planner, claiming, params, sizeof *params);
    const Launch fetching = {{&tms_kernel_unpool_fetch, group_size, {[SPEC_ELEMENT_BYTES] = bytes}},
                             divide_up(params->cells, INT64_C(4) * group_size),
                             .steps = 16,
                             .bindings = {tile.x, bytes == 4 ? (Region){0} : claims, tile.y}};
    tms_add_launch(planner, fetching, params, sizeof *params);
}

static void plan_claims(Planner *planner, const void *data)
{
    const UnpoolJob *job = data;
    plan_tiles(planner, job, job->bytes == 4 ? 0 : 4, add_claims);
}

static void add_cpu_units(Planner *planner, UnpoolTile tile)
{
    const UnpoolJob *job = tile.job;
    int64_t unit_bytes = job->unit_cells * job->bytes + 32 * job->unit_points;
    int64_t each = tms_cpu_batch(planner, tile.units, unit_bytes);
    tile.params.units_each = (uint)each;
    const Launch launch = {
        {&tms_kernel_unpool_cpu_units, 1, {[SPEC_ELEMENT_BYTES] = (uint32_t)job->bytes}},
        divide_up(tile.units, each),
        tms_cpu_steps(each * unit_bytes),
        .bindings = {tile.x, tile.indices, tile.y, tile.fault}};
    tms_add_launch(planner, launch, &tile.params, sizeof tile.params);
}

static void plan_cpu_units(Planner *planner, const void *job)
{
    plan_tiles(planner, job, 0, add_cpu_units);
}

const Variant tms_unpool_variants[] = {
    {"cpu_units", TAMIS_FAMILY_CPU, .plan = plan_cpu_units},
    {"claims", TAMIS_FAMILY_GPU, .plan = plan_claims},
    {0},
};

static UnpoolJob lower(const Problem *problem)
{
    const tamis_max_unpool_desc *desc = &problem->desc.unpool;
    const tamis_layout *x = &problem->inputs[UNPOOL_X], *indices = &problem->inputs[UNPOOL_INDICES];
    const tamis_layout *y = &problem->outputs[0];
    bool is_last = desc->layout == TAMIS_CHANNELS_LAST;
    int channel = is_last ? x->rank - 1 : 1;
    UnpoolJob job = {{x->rank}, is_last ? 1 : 2, bytes_of(x->dtype), bytes_of(indices->dtype), 1,
                     1};
    for (int axis = 0; axis < x->rank; axis++) {
        bool is_counted = axis == 0 ? desc->index_mode == TAMIS_INDICES_TENSOR
                                    : axis == channel && desc->index_mode >= TAMIS_INDICES_IMAGE;
        job.space.dims[axis] = (Dim){x->shape[axis],
                                     {x->strides[axis], indices->strides[axis],
                                      axis == 0 || axis == channel ? y->strides[axis] : 0,
                                      is_counted ? y->strides[axis] : 0}};
        job.unit_cells *= axis < job.outer_axes ? 1 : y->shape[axis];
        job.unit_points *= axis < job.outer_axes ? 1 : x->shape[axis];
    }
    return job;
}

void tms_unpool_plan(Planner *planner, const Problem *problem)
{
    const tamis_layout *y = &problem->outputs[0];
    if (tms_layout_elements(y) == 0)
        return;
    UnpoolJob job = lower(problem);
    if (max64(job.unit_cells, job.unit_points) > planner->binding_room) {
        PLAN_UNSUPPORTED(planner,
                         "a plane, or with channels last an image, has %" PRId64
                         " elements, but the device allows %" PRId64 " bytes in one binding",
                         max64(job.unit_cells, job.unit_points), planner->binding_room);
        return;
    }
    int64_t cell_stride = job.outer_axes == 1 ? y->shape[y->rank - 1] : 1;
    job.params = (UnpoolParams){
        .index_step =
            tms_divisor(problem->desc.unpool.index_mode >= TAMIS_INDICES_IMAGE ? cell_stride : 1),
        .index_words = (uint)(job.index_bytes / 4),
        .plane_cells = (uint)(job.unit_cells / cell_stride),
        .cell_stride = (uint)cell_stride,
        .unit_cells = (uint)job.unit_cells,
        .unit_points = (uint)job.unit_points,
    };
    tms_note_size(planner, "plane", job.params.plane_cells);
    tms_plan_variant(planner, tms_unpool_variants, &job);
}
