// Where the windows of a description lie.
#include "api/ops/pool/pool.h"

static int64_t entry_or(const tamis_list *list, int i, int64_t otherwise)
{
    return list->count ? list->at[i] : otherwise;
}

WindowAxis tms_pool_window_axis(const Problem *problem, int spatial_axis)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    WindowAxis axis = {
        .size = problem->inputs[0].shape[first_spatial_axis(desc) + spatial_axis],
        .outputs = entry_or(&desc->output_size, spatial_axis, 0),
        .taps = entry_or(&desc->kernel, spatial_axis, 0),
        .stride = entry_or(&desc->strides, spatial_axis, 1),
        .dilation = entry_or(&desc->dilations, spatial_axis, 1),
        .pad_begin = entry_or(&desc->pads_begin, spatial_axis, 0),
        .pad_end = entry_or(&desc->pads_end, spatial_axis, 0),
    };
    if (axis.taps == 0)
        return axis;
    int64_t span = (axis.taps - 1) * axis.dilation + 1;
    if (desc->padding == TAMIS_PADDING_SAME_UPPER || desc->padding == TAMIS_PADDING_SAME_LOWER) {
        axis.outputs = divide_up(axis.size, axis.stride);
        int64_t total = max64((axis.outputs - 1) * axis.stride + span - axis.size, 0);
        axis.pad_begin = (total + (desc->padding == TAMIS_PADDING_SAME_LOWER)) / 2;
        axis.pad_end = total - axis.pad_begin;
        return axis;
    }
    int64_t slack = axis.size + axis.pad_begin + axis.pad_end - span;
    if (desc->ceil_mode)
        slack += axis.stride - 1;
    axis.outputs = slack < 0 ? 0 : slack / axis.stride + 1;
    if (desc->ceil_mode && (axis.outputs - 1) * axis.stride >= axis.size + axis.pad_begin)
        axis.outputs--;
    return axis;
}
