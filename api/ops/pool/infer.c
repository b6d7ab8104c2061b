#include "api/ops/pool/pool.h"

#include "api/ops/rules.h"

static tamis_status check_list(const char *name, const tamis_list *list, int axes, int64_t least)
{
    if (list->count != 0 && list->count != axes)
        return INVALID("%s has %" PRId64 " entries, but x has %d spatial axes", name, list->count,
                       axes);
    for (int i = 0; i < list->count; i++) {
        if (list->at[i] < least || list->at[i] > MAX_EXTENT)
            return INVALID("%s is %s, but each entry must be %" PRId64 " to 2^56", name,
                           tms_list_text(list->at, axes).text, least);
    }
    return TAMIS_OK;
}

static tamis_status check_windows(const tamis_pool_desc *desc, int axes)
{
    TRY(check_list("kernel", &desc->kernel, axes, 1));
    TRY(check_list("strides", &desc->strides, axes, 1));
    TRY(check_list("dilations", &desc->dilations, axes, 1));
    TRY(check_list("pads_begin", &desc->pads_begin, axes, 0));
    TRY(check_list("pads_end", &desc->pads_end, axes, 0));
    TRY(check_list("output_size", &desc->output_size, axes, 1));
    TRY(tms_require_range("padding", desc->padding, 0, TAMIS_PADDING_SAME_LOWER));
    bool has_pads = desc->pads_begin.count || desc->pads_end.count;
    if (desc->output_size.count &&
        (desc->kernel.count || desc->strides.count || desc->dilations.count || has_pads ||
         desc->padding || desc->ceil_mode))
        return INVALID("output_size is given, which excludes kernel, strides, dilations, padding, "
                       "pads and ceil_mode");
    if (!desc->output_size.count && !desc->kernel.count)
        return INVALID("kernel is missing, and so is output_size");
    if (has_pads && desc->padding != TAMIS_PADDING_EXPLICIT)
        return INVALID("pads_begin or pads_end is given, but padding is not explicit");
    for (int i = 0; i < desc->dilations.count; i++) {
        if (saturating_multiply(desc->kernel.at[i] - 1, desc->dilations.at[i]) > MAX_EXTENT)
            return INVALID("kernel and dilations make a window wider than 2^56");
    }
    return TAMIS_OK;
}

static tamis_status check_kind(const Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    tamis_dtype dtype = problem->inputs[0].dtype;
    if (problem->op == TAMIS_OP_AVG_POOL) {
        if (desc->indices || desc->column_major || desc->index_dtype)
            return INVALID("indices, column_major and index_dtype are for max_pool only");
        return tms_require_type("x", dtype, FLOAT_TYPES);
    }
    if (desc->count_include_pad)
        return INVALID("count_include_pad is for avg_pool only");
    TRY(tms_require_range("indices", desc->indices, 0, TAMIS_INDICES_TENSOR));
    return tms_require_type(
        "x", dtype, FLOAT_TYPES | TYPE_BIT(TAMIS_I8) | TYPE_BIT(TAMIS_U8) | TYPE_BIT(TAMIS_I32));
}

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

// Such a window has the index -1.
static bool may_miss_every_cell(const WindowAxis *axis)
{
    int64_t pad = max64(axis->pad_begin, axis->pad_end);
    return pad > 0 && (pad >= axis->taps || axis->dilation > 1);
}

tamis_status tms_pool_infer(Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    const tamis_layout *x = &problem->inputs[0];
    if (x->rank < 3 || x->rank > 5)
        return INVALID("x has shape %s, but must have a batch axis, a channel axis and 1 to 3 "
                       "spatial axes",
                       SHAPE_TEXT(x));
    TRY(tms_require_range("layout", desc->layout, 0, TAMIS_CHANNELS_LAST));
    TRY(check_kind(problem));
    TRY(check_windows(desc, x->rank - 2));

    tamis_layout y = *x;
    int64_t plane = 1;
    for (int i = 0; i < x->rank - 2; i++) {
        WindowAxis axis = tms_pool_window_axis(problem, i);
        if (axis.size == 0)
            return INVALID("x has shape %s, but a pooled axis may not be empty", SHAPE_TEXT(x));
        if (axis.outputs < 1)
            return INVALID("the window spans %" PRId64 " cells on spatial axis %d, but x %s has "
                           "only %" PRId64 " there, with its padding",
                           (axis.taps - 1) * axis.dilation + 1, i, SHAPE_TEXT(x),
                           axis.size + axis.pad_begin + axis.pad_end);
        y.shape[first_spatial_axis(desc) + i] = axis.outputs;
        plane *= axis.size;
        problem->is_padded[1] |= may_miss_every_cell(&axis);
    }
    problem->outputs[0] = y;

    int64_t channels = x->shape[desc->layout == TAMIS_CHANNELS_LAST ? x->rank - 1 : 1];
    const int64_t indexed[] = {0, plane, plane * channels, plane * channels * x->shape[0]};
    TRY(tms_resolve_index_type(desc->index_dtype, indexed[desc->indices] - 1, &y.dtype));
    if (desc->indices != TAMIS_INDICES_NONE)
        problem->outputs[1] = y;
    return TAMIS_OK;
}
