// Cuts a job into launches that fit the device's bindings.
#include "api/ops/pool/job.h"

_Static_assert(sizeof(PoolParams) <= PARAMS_ROOM, "the block must fit its slot");

bool tms_is_global(const WindowAxis *axis)
{
    return axis->outputs == 1 && axis->taps == axis->size && axis->dilation == 1 &&
           axis->pad_begin == 0;
}

bool tms_pools_whole_runs(const PoolJob *job)
{
    return tms_is_global(&job->windows[0]) && tms_is_global(&job->windows[1]) &&
           tms_is_global(&job->windows[2]) && job->windows[0].size * job->windows[1].size == 1 &&
           job->outputs.dims[WIDTH].strides[POOL_X] == 1;
}

uint tms_lowest_key(const KeyFormat *format)
{
    bool is_float = format->negative_mask != 0;
    return is_float ? format->nan_above | 0x80000000 : UINT32_MAX;
}

void tms_refuse_window(Planner *planner, int64_t cells, int64_t most)
{
    PLAN_UNSUPPORTED(planner,
                     "a window has %" PRId64 " cells, but the device's limit is %" PRId64
                     ": pool in two steps with smaller windows, or use the host device",
                     cells, most);
}

Slab tms_whole_slab(const PoolJob *job)
{
    return (Slab){.end = {job->windows[0].size, job->windows[1].size, job->windows[2].size}};
}

// The most input cells from the first of a window to its last.
static int64_t window_span(const WindowAxis *axis)
{
    return axis->taps ? (axis->taps - 1) * axis->dilation + 1
                      : divide_up(axis->size, axis->outputs) + 1;
}

int64_t tms_window_cells(const PoolJob *job, const Slab *slab)
{
    int64_t cells = 1;
    for (int i = 0; i < 3; i++)
        cells *= divide_up(min64(window_span(&job->windows[i]), slab->end[i] - slab->begin[i]),
                           job->windows[i].dilation);
    return cells;
}

int64_t tms_window_bytes(const PoolJob *job, const Slab *slab)
{
    int64_t span = 1;
    for (int i = 0; i < 3; i++)
        span += (min64(window_span(&job->windows[i]), slab->end[i] - slab->begin[i]) - 1) *
                job->outputs.dims[DEPTH + i].strides[POOL_X];
    return span * job->cell_bytes;
}

bool tms_pool_has_at_most(const Planner *planner, const PoolJob *job, int64_t cells)
{
    const Slab slab = tms_whole_slab(job);
    return tms_window_cells(job, &slab) <= cells &&
           tms_window_bytes(job, &slab) <= planner->binding_room / 4 * 3;
}

Tiling tms_pool_tiling(const Planner *planner, const PoolJob *job, const Slab *slab,
                       int64_t partials)
{
    Footprint x = tms_footprint(&job->outputs, POOL_X, job->cell_bytes, 1);
    int64_t slab_bytes = x.base;
    for (int i = 0; i < 3; i++)
        slab_bytes += (slab->end[i] - slab->begin[i] - 1) * x.strides[DEPTH + i];
    // A slab that leaves room is bound whole; else a tile binds what its windows reach.
    bool whole = slab_bytes <= planner->binding_room / 2;
    x.base = whole ? slab_bytes : tms_window_bytes(job, slab);
    for (int i = 0; i < 3; i++) {
        const WindowAxis *axis = &job->windows[i];
        int64_t step = axis->taps ? axis->stride : divide_up(axis->size, axis->outputs);
        x.strides[DEPTH + i] = whole ? 0 : saturating_multiply(x.strides[DEPTH + i], step);
    }
    int64_t widest = max64(max64(job->cell_bytes, job->index_bytes), partial_bytes(job) * partials);
    // An interrupt ends a CPU's run only between launches, and those have too few groups to be cut.
    // So there the work counts as bytes, scaled so that a binding stands for a batch.
    int64_t work = is_on_cpu(planner)
                       ? saturating_multiply(tms_window_cells(job, slab), planner->binding_room) /
                             planner->limits.batch_steps
                       : 0;
    const Footprint footprints[] = {x, tms_footprint(&job->outputs, POOL_Y, widest, 1),
                                    tms_dense_footprint(&job->outputs, work)};
    return tms_tiling(&job->outputs, footprints, COUNT_OF(footprints), planner->binding_room);
}

// The cells of a slab that some windows reach; at least one, as a binding may not be empty.
static void find_reach(const WindowAxis *axis, int64_t first, int64_t count, int64_t *begin,
                       int64_t *end)
{
    int64_t low = first * axis->size / axis->outputs;
    int64_t high = divide_up((first + count) * axis->size, axis->outputs);
    if (axis->taps) {
        low = first * axis->stride - axis->pad_begin;
        high = low + (count - 1) * axis->stride + window_span(axis);
    }
    *begin = clamp64(low, *begin, *end - 1);
    *end = clamp64(high, *begin + 1, *end);
}

PoolStep tms_pool_step(const PoolJob *job, const Tiling *tile, const Slab *slab, Chunk chunk)
{
    PoolStep step = {.params = job->params};
    PoolParams *params = &step.params;
    const int64_t chunks[] = {1, chunk.channels, 1, chunk.rows, chunk.columns};
    int64_t x_offset = 0, x_span = 1;
    params->chunk_channels = (uint)chunk.channels;
    params->chunk_rows = (uint)chunk.rows;
    params->chunk_columns = (uint)chunk.columns;
    params->items = 1;
    for (int axis = BATCH; axis <= WIDTH; axis++) {
        const int64_t *strides = job->outputs.dims[axis].strides;
        int64_t origin = tile->origin[axis], extent = tile->extent[axis];
        int64_t items = divide_up(extent, chunks[axis]);
        params->axes[axis] = (PoolAxis){tms_divisor(items), (uint)origin, (uint)extent,
                                        (uint)strides[POOL_X], (uint)strides[POOL_Y]};
        params->items *= (uint)items;

        int64_t begin = origin, end = origin + extent;
        if (axis >= DEPTH) {
            PoolWindows *windows = &params->windows[axis - DEPTH];
            begin = slab->begin[axis - DEPTH];
            end = slab->end[axis - DEPTH];
            find_reach(&job->windows[axis - DEPTH], origin, extent, &begin, &end);
            windows->read_begin = windows->pad + (uint)begin;
            windows->read_end = windows->pad + (uint)end;
            params->x_shift += (uint)(begin * strides[POOL_X]);
        }
        x_offset += begin * strides[POOL_X];
        x_span += (end - begin - 1) * strides[POOL_X];
    }

    params->x_span = (uint)x_span;

    const Footprint y = tms_footprint(&job->outputs, POOL_Y, job->cell_bytes, 1);
    const Footprint indices = tms_footprint(&job->outputs, POOL_Y, job->index_bytes, 1);
    step.launch = (Launch){
        .kernel
            .constants = {[SPEC_CELL_BYTES] = (uint32_t)job->cell_bytes, [SPEC_MODE] = job->mode},
        .bindings = {region_at(place_after(job->x, x_offset * job->cell_bytes),
                               x_span * job->cell_bytes),
                     tms_tile_region(tile, &y, output_place(0)),
                     tms_tile_region(tile, &indices, output_place(1))},
    };
    return step;
}

// A CPU's work-item takes many items, and a step there is a vector of cells.
void tms_pool_plan_chunks(Planner *planner, const PoolJob *job, KernelKey key, Chunk chunk)
{
    bool is_cpu_family = planner->family == TAMIS_FAMILY_CPU;
    const Slab slab = tms_whole_slab(job);
    int64_t cells = tms_window_cells(job, &slab);
    key.constants[SPEC_MODE] = job->mode;
    key.group_size = is_cpu_family ? 1 : tms_group_size(planner, 128);
    Tiling tile = tms_pool_tiling(planner, job, &slab, 0);
    do {
        PoolStep step = tms_pool_step(job, &tile, &slab, chunk);
        step.launch.kernel = key;
        int64_t per_group = key.group_size;
        if (is_cpu_family) {
            int64_t item_cells = tms_tile_size(&tile) / step.params.items * cells;
            per_group = tms_cpu_batch(planner, step.params.items, item_cells * job->cell_bytes);
            step.params.per_work_item = (uint)per_group;
            step.launch.steps = per_group * tms_cpu_steps(4 * item_cells);
        } else {
            // An average may have to be taken again.
            step.launch.steps = chunk.channels * chunk.rows * chunk.columns * cells *
                                (job->mode == MODE_AVERAGE ? 2 : 1);
        }
        step.launch.groups = divide_up(step.params.items, per_group);
        tms_add_launch(planner, step.launch, &step.params, sizeof step.params);
    } while (tms_next_tile(planner, &tile));
}
