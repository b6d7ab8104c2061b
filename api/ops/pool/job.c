// Lowers pooling to a job, and cuts a job into launches that fit the device's bindings.
#include "api/ops/pool/job.h"

_Static_assert(sizeof(PoolParams) <= PARAMS_BYTES, "the block must fit its slot");

static const WindowAxis no_axis = {.size = 1, .outputs = 1, .taps = 1, .stride = 1, .dilation = 1};

static WindowAxis simplified(WindowAxis axis)
{
    if (axis.taps == 0 && axis.size % axis.outputs == 0)
        axis.taps = axis.stride = axis.size / axis.outputs;
    if (axis.taps == 1)
        axis.dilation = 1;
    if (axis.outputs == 1)
        axis.stride = 1;
    return axis;
}

bool tms_is_global(const WindowAxis *axis)
{
    return axis->outputs == 1 && axis->taps == axis->size && axis->dilation == 1 &&
           axis->pad_begin == 0;
}

// Global pooling over adjacent axes is global pooling over one, with the same positions.
static void merge_global_axes(PoolJob *job)
{
    WindowAxis *inner = &job->windows[2];
    int64_t *inner_stride = &job->outputs.dims[WIDTH].strides[POOL_X];
    for (int axis = 1; axis >= 0 && tms_is_global(inner) && tms_is_global(&job->windows[axis]);
         axis--) {
        WindowAxis *outer = &job->windows[axis];
        int64_t outer_stride = job->outputs.dims[DEPTH + axis].strides[POOL_X];
        if (inner->size == 1)
            *inner_stride = outer_stride;
        else if (outer->size > 1 && outer_stride != *inner_stride * inner->size)
            return;
        inner->size = inner->taps = inner->size * outer->size;
        *outer = no_axis;
    }
}

static PoolWindows describe_windows(const WindowAxis *axis, bool count_padding)
{
    uint64_t size = (uint64_t)axis->size, outputs = (uint64_t)axis->outputs;
    PoolWindows windows = {
        .size = (uint)size,
        // Taps past the padded axis read and count nothing.
        .taps = (uint)min64(axis->taps, UINT32_MAX),
        .stride = (uint)(axis->taps ? axis->stride : axis->outputs),
        .dilation = (uint)min64(axis->dilation, UINT32_MAX),
        .pad = (uint)axis->pad_begin,
        .counted_begin = (uint)(count_padding ? 0 : axis->pad_begin),
        .counted_end = (uint)(axis->pad_begin + axis->size + (count_padding ? axis->pad_end : 0)),
        .ratio_whole = (uint)(size / outputs),
    };
    uint64_t rest = size % outputs << 32;
    uint64_t fraction = (rest / outputs << 32) + ((rest % outputs << 32) + outputs - 1) / outputs;
    windows.ratio_high = (uint)(fraction >> 32);
    windows.ratio_low = (uint)fraction;
    return windows;
}

static void describe_indices(Planner *planner, const tamis_pool_desc *desc, PoolJob *job)
{
    PoolParams *params = &job->params;
    int64_t plane = job->windows[0].size * job->windows[1].size * job->windows[2].size;
    bool has_channel = desc->indices >= TAMIS_INDICES_IMAGE;
    bool has_batch = desc->indices == TAMIS_INDICES_TENSOR;
    int64_t channels = has_channel ? job->outputs.dims[CHANNEL].size : 1;
    if (plane * channels * (has_batch ? job->outputs.dims[BATCH].size : 1) > UINT32_MAX)
        PLAN_UNSUPPORTED(planner, "the indices would pass 2^32 - 2, the limit on a device");
    params->index_words = (uint)(job->index_bytes / 4);
    params->index_batch_stride = has_batch ? (uint)(plane * channels) : 0;
    params->index_channel_stride = !has_channel ? 0 : params->channels_last ? 1 : (uint)plane;
    params->index_cell_stride = params->channels_last ? (uint)channels : 1;
    if (desc->column_major) {
        params->column_major_depth = (uint)job->windows[0].size;
        params->column_major_height = (uint)job->windows[1].size;
        params->column_major_width = (uint)job->windows[2].size;
    }
}

uint tms_lowest_key(const KeyFormat *format)
{
    bool is_float = format->negative_mask != 0;
    return is_float ? format->nan_above | 0x80000000 : UINT32_MAX;
}

static PoolJob lower(const Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    const tamis_layout *x = &problem->inputs[0], *y = &problem->outputs[0];
    PoolJob job = {
        .outputs.rank = 5,
        .cell_bytes = bytes_of(x->dtype),
        .index_bytes = bytes_of(problem->outputs[1].dtype),
        .mode = problem->op == TAMIS_OP_AVG_POOL ? MODE_AVERAGE
                : desc->indices                  ? MODE_MAX_INDEXED
                                                 : MODE_MAX,
        .is_f32 = x->dtype == TAMIS_F32,
        .params.key = tms_key_format(x->dtype, true, false),
        .params.channels_last = desc->layout == TAMIS_CHANNELS_LAST,
        .params.is_bf16 = x->dtype == TAMIS_BF16,
    };
    job.params.lowest_key = tms_lowest_key(&job.params.key);
    int missing = 5 - x->rank;
    for (int axis = BATCH; axis <= WIDTH; axis++) {
        int spatial = axis - DEPTH - missing;
        int from = axis == BATCH     ? 0
                   : axis == CHANNEL ? (job.params.channels_last ? x->rank - 1 : 1)
                                     : first_spatial_axis(desc) + spatial;
        bool exists = axis < DEPTH || spatial >= 0;
        job.outputs.dims[axis] =
            exists ? (Dim){y->shape[from], {x->strides[from], y->strides[from]}} : (Dim){1, {0}};
        if (axis >= DEPTH)
            job.windows[axis - DEPTH] =
                exists ? simplified(tms_pool_window_axis(problem, spatial)) : no_axis;
    }
    return job;
}

void tms_pool_plan(Planner *planner, const Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    if (tms_layout_elements(&problem->outputs[0]) == 0)
        return;
    PoolJob job = lower(problem);
    if (job.index_bytes)
        describe_indices(planner, desc, &job);
    merge_global_axes(&job);
    for (int i = 0; i < 3; i++) {
        const WindowAxis *axis = &job.windows[i];
        if (axis->pad_begin + axis->size + axis->pad_end > UINT32_MAX ||
            axis->outputs > INT32_MAX) {
            PLAN_UNSUPPORTED(planner, "an axis has 2^32 or more cells with its padding, or 2^31 or "
                                      "more outputs: the limits on a device");
            return;
        }
        job.params.windows[i] = describe_windows(axis, desc->count_include_pad);
    }
    const Slab slab = tms_whole_slab(&job);
    int64_t cells = tms_window_cells(&job, &slab);
    tms_note_size(planner, job.params.channels_last ? "last" : "first", cells);
    tms_note_size(planner, "reuse",
                  saturating_multiply(2 * cells, tms_space_size(&job.outputs)) /
                      tms_layout_elements(&problem->inputs[0]));
    tms_plan_variant(planner, tms_pool_variants, &job);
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
    int64_t widest = max64(max64(job->cell_bytes, job->index_bytes), 8 * partials);
    // An interrupt ends a CPU's run only between launches, and those have too few groups to be cut.
    // So there the work counts as bytes, scaled so that a binding stands for a batch.
    int64_t work = planner->limits.cpu_threads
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
        .bindings = {{SLOT_INPUT, x_offset * job->cell_bytes, x_span * job->cell_bytes},
                     tms_tile_region(tile, &y, output_place(0)),
                     tms_tile_region(tile, &indices, output_place(1))},
    };
    return step;
}
