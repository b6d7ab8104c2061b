// Lowers pooling to a job.
#include "api/ops/pool/job.h"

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
        .dtype = x->dtype,
        .x = input_place(0),
        .params.key = tms_key_format(x->dtype, true, false),
        .params.channels_last = desc->layout == TAMIS_CHANNELS_LAST,
        .params.is_bf16 = x->dtype == TAMIS_BF16,
    };
    job.params.rank = tms_rank_format(&job.params.key);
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

static void require_countable_windows(Planner *planner, const PoolJob *job)
{
    const Slab slab = tms_whole_slab(job);
    int64_t cells = tms_window_cells(job, &slab);
    if (cells > UINT32_MAX)
        tms_refuse_window(planner, cells, INT32_MAX);
}

void tms_pool_plan(Planner *planner, const Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    if (tms_layout_elements(&problem->outputs[0]) == 0)
        return;
    PoolJob job = lower(problem);
    if (job.mode == MODE_AVERAGE && job.cell_bytes == 8)
        tms_require_f64(planner, "x");
    require_countable_windows(planner, &job);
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
