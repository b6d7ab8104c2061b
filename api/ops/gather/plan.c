// Plans a gather job. The output is cut into tiles that fit a binding. Which part of x a tile reads
// depends on the indices, so a large x is cut into windows and each tile is launched once for each.
#include "api/ops/gather/gather.h"

#include "kernels.h"
#include "shaders/gather/params.h"

_Static_assert(sizeof(GatherParams) <= PARAMS_ROOM, "the block must fit its slot");

enum { CPU_CHUNK_BYTES = 16 << 10, STREAMED_BYTES = 12 << 20 };

static const Dim *line_of(const GatherJob *job)
{
    return &job->space.dims[job->space.rank - 1];
}

static bool lines_are_runs(const GatherJob *job)
{
    const int64_t *strides = line_of(job)->strides;
    return strides[GATHER_X] == 1 && strides[GATHER_INDICES] == 0 && strides[GATHER_Y] == 1;
}

// Items are chunks of the tile's lines, which the walk's innermost axis counts.
static GatherParams describe_tile(const GatherJob *job, const Tiling *tile, int64_t chunk)
{
    const Dim *line = line_of(job);
    int64_t line_length = tile->extent[tile->rank - 1];
    int64_t chunks = divide_up(line_length, chunk);
    GatherParams params = {
        .items = (uint)(tms_tile_size(tile) / line_length * chunks),
        .line_length = (uint)line_length,
        .line_x_stride = (uint)line->strides[GATHER_X],
        .line_index_stride = (uint)line->strides[GATHER_INDICES],
        .line_y_stride = (uint)line->strides[GATHER_Y],
        .component_count = (uint)job->axis_count,
        .index_words = (uint)(job->index_bytes / 4),
        .wraps = job->wraps,
        .has_padding = job->has_padding,
        .clamps = job->out_of_range == TAMIS_OUT_OF_RANGE_CLAMP,
        .reports = job->out_of_range == TAMIS_OUT_OF_RANGE_ERROR,
        .chunk = (uint)chunk,
        .streams = tms_space_size(&job->space) * job->element_bytes >= STREAMED_BYTES,
    };
    params.walk_rank = tms_tile_walk(tile, &job->space, params.walk);
    params.walk[0] = (WalkAxis){tms_divisor(chunks), params.line_x_stride * params.chunk,
                                params.line_index_stride * params.chunk,
                                params.line_y_stride * params.chunk, params.chunk};
    // Where a line is one chunk, its axis would only cost each item a division.
    if (chunks == 1 && params.walk_rank > 1)
        memmove(params.walk, params.walk + 1, --params.walk_rank * sizeof *params.walk);
    for (int i = 0; i < job->axis_count; i++) {
        const IndexedAxis *axis = &job->axes[i];
        params.components[i] =
            (GatherComponent){(uint)axis->size, (uint)axis->last_start, (uint)axis->x_stride,
                              (uint)(i * job->vector_stride)};
    }
    return params;
}

// `launch` has all of the tile's x bound. A window also binds the chunk that starts at its end.
static void launch_windows(Planner *planner, Launch launch, GatherParams *params, int64_t unit)
{
    const Region x = launch.bindings[0];
    if (x.size / unit > UINT32_MAX) {
        PLAN_UNSUPPORTED(planner, "the indices range over more than 2^32 elements of x");
        return;
    }
    int64_t window =
        x.size <= planner->binding_room ? x.size : planner->binding_room - params->chunk * unit;
    params->is_only_window = window == x.size;
    for (int64_t begin = 0; begin < x.size && planner->status == TAMIS_OK; begin += window) {
        params->window_begin = (uint)(begin / unit);
        params->window_size = (uint)(min64(window, x.size - begin) / unit);
        launch.bindings[0] =
            (Region){x.slot, x.offset + begin, min64(planner->binding_room, x.size - begin)};
        tms_add_launch(planner, launch, params, sizeof *params);
    }
}

static void plan_tiles(Planner *planner, const GatherJob *job, const KernelCode *code,
                       int64_t chunk)
{
    int64_t unit = job->element_bytes, x_span = 1;
    for (int i = 0; i < job->axis_count; i++)
        x_span += job->axes[i].last_start * job->axes[i].x_stride;
    int64_t vector_span = max64(job->axis_count - 1, 0) * job->vector_stride + 1;
    const Footprint x = tms_footprint(&job->space, GATHER_X, unit, x_span);
    const Footprint bound[] = {
        tms_footprint(&job->space, GATHER_Y, unit, 1),
        tms_footprint(&job->space, GATHER_INDICES, job->index_bytes, vector_span),
        x,
    };
    // Tiles are cut to fit x as well where the indices leave room for that.
    int footprints = x.base <= planner->binding_room / 2 ? 3 : 2;
    Tiling tile = tms_tiling(&job->space, bound, footprints, planner->binding_room);
    do {
        GatherParams params = describe_tile(job, &tile, chunk);
        Launch launch = {
            .kernel = {code, 1, {[SPEC_UNIT_BYTES] = (uint32_t)unit}},
            .bindings = {tms_tile_region(&tile, &x, job->x),
                         {0},
                         tms_tile_region(&tile, &bound[0], job->y),
                         {params.reports ? SLOT_FAULT : SLOT_UNUSED, 0, 4}},
        };
        if (job->axis_count > 0)
            launch.bindings[1] = tms_tile_region(&tile, &bound[1], job->indices);
        if (planner->family == TAMIS_FAMILY_GPU) {
            launch.kernel.group_size = tms_group_size(planner, 256);
            launch.groups = divide_up(params.items, launch.kernel.group_size);
            launch.steps = code == &tms_kernel_gather_runs ? chunk + job->axis_count
                                                           : chunk * (1 + job->axis_count);
        } else {
            params.per_work_item =
                (uint)tms_cpu_batch(planner, params.items, min64(chunk, params.line_length) * unit);
            launch.groups = divide_up(params.items, params.per_work_item);
            int64_t units = min64(chunk, params.line_length);
            launch.steps = params.per_work_item *
                           (2 + (lines_are_runs(job) ? tms_cpu_steps(2 * units * unit) : units));
        }
        launch_windows(planner, launch, &params, unit);
    } while (tms_next_tile(planner, &tile));
}

static void plan_cpu_lines(Planner *planner, const void *data)
{
    const GatherJob *job = data;
    int64_t chunk_bytes = min64(CPU_CHUNK_BYTES, planner->binding_room / 4);
    plan_tiles(planner, job, &tms_kernel_gather_cpu_lines, chunk_bytes / job->element_bytes);
}

static Fit fit_runs(const Planner *planner, const void *job)
{
    (void)planner;
    return lines_are_runs(job) ? PREFERRED : UNFIT;
}

static void plan_runs(Planner *planner, const void *data)
{
    const GatherJob *job = data;
    plan_tiles(planner, job, &tms_kernel_gather_runs, RUN_CHUNK_BYTES / job->element_bytes);
}

static void plan_elements(Planner *planner, const void *job)
{
    plan_tiles(planner, job, &tms_kernel_gather_elements, 4);
}

const Variant tms_gather_variants[] = {
    {"cpu_lines", TAMIS_FAMILY_CPU, .plan = plan_cpu_lines},
    {"runs", TAMIS_FAMILY_GPU, .fit = fit_runs, .plan = plan_runs},
    {"elements", TAMIS_FAMILY_GPU, .plan = plan_elements},
    {0},
};

// Kernels move at most a word at a time, so a 64-bit element becomes an axis of two.
static void split_wide_elements(GatherJob *job)
{
    for (int axis = 0; axis < job->space.rank; axis++) {
        job->space.dims[axis].strides[GATHER_X] *= 2;
        job->space.dims[axis].strides[GATHER_Y] *= 2;
    }
    for (int i = 0; i < job->axis_count; i++)
        job->axes[i].x_stride *= 2;
    tms_space_append(&job->space, (Dim){2, {[GATHER_X] = 1, [GATHER_Y] = 1}});
    job->element_bytes = 4;
}

void tms_plan_gather_job(Planner *planner, const GatherJob *job)
{
    GatherJob lowered = *job;
    if (job->element_bytes == 8)
        split_wide_elements(&lowered);
    if (lowered.space.rank == 0)
        lowered.space = (Space){1, {{1, {[GATHER_X] = 1, [GATHER_Y] = 1}}}};
    for (int i = 0; i < job->axis_count; i++) {
        if (job->axes[i].size >= UINT32_MAX)
            PLAN_UNSUPPORTED(planner,
                             "a gathered axis has %" PRId64 " elements, but the limit is "
                             "2^32 - 2",
                             job->axes[i].size);
    }
    tms_plan_variant(planner, tms_gather_variants, &lowered);
}

void tms_plan_copy(Planner *planner, const Space *space, int64_t element_bytes, Place from,
                   Place to)
{
    const GatherJob job = {.space = *space, .x = from, .y = to, .element_bytes = element_bytes};
    tms_plan_gather_job(planner, &job);
}

void tms_gather_plan(Planner *planner, const Problem *problem)
{
    GatherJob job;
    tamis_layout y;
    planner->status = tms_gather_lower(problem, &job, &y);
    if (planner->status != TAMIS_OK || tms_layout_elements(&y) == 0)
        return;
    tms_note_size(planner, "line",
                  job.element_bytes * (job.space.rank > 0 ? line_of(&job)->size : 1));
    tms_plan_gather_job(planner, &job);
}
