// The tables and rules of pooling and of local peaks.
#include "api/ops/pool/pool.h"

#include "api/ops/common/table.h"

static tamis_status check_windows(const tamis_pool_desc *desc, int axes)
{
    TRY(tms_require_sizes("kernel", &desc->kernel, axes, 1));
    TRY(tms_require_sizes("strides", &desc->strides, axes, 1));
    TRY(tms_require_sizes("dilations", &desc->dilations, axes, 1));
    TRY(tms_require_sizes("pads_begin", &desc->pads_begin, axes, 0));
    TRY(tms_require_sizes("pads_end", &desc->pads_end, axes, 0));
    TRY(tms_require_sizes("output_size", &desc->output_size, axes, 1));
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

// The two share a description.
static tamis_status check_kind(const Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    if (problem->op != TAMIS_OP_AVG_POOL)
        return desc->count_include_pad ? INVALID("count_include_pad is for avg_pool only")
                                       : TAMIS_OK;
    if (desc->indices || desc->column_major || desc->index_dtype)
        return INVALID("indices, column_major and index_dtype are for max_pool only");
    return TAMIS_OK;
}

// Such a window has the index -1.
static bool may_miss_every_cell(const WindowAxis *axis)
{
    int64_t pad = max64(axis->pad_begin, axis->pad_end);
    return pad > 0 && (pad >= axis->taps || axis->dilation > 1);
}

static tamis_status infer(Problem *problem)
{
    const tamis_pool_desc *desc = &problem->desc.pool;
    const tamis_layout *x = &problem->inputs[0];
    if (x->rank < 3 || x->rank > 5)
        return INVALID("x has shape %s, but must have a batch axis, a channel axis and 1 to 3 "
                       "spatial axes",
                       SHAPE_TEXT(x));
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

static tamis_status infer_peaks(Problem *problem)
{
    const tamis_list *kernel = &problem->desc.peaks.kernel;
    Problem pool = tms_peaks_as_max_pool(problem);
    TRY(infer(&pool));
    for (int i = 0; i < kernel->count; i++) {
        if (kernel->at[i] % 2 == 0)
            return INVALID("kernel is %s, but each size must be odd",
                           tms_list_text(kernel->at, kernel->count).text);
    }
    problem->outputs[0] = pool.outputs[0];
    return TAMIS_OK;
}

static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    int32_t layout = problem->op == TAMIS_OP_LOCAL_PEAKS ? problem->desc.peaks.layout
                                                         : problem->desc.pool.layout;
    int rank = problem->inputs[input].rank;
    int channels = layout == TAMIS_CHANNELS_LAST ? rank - 1 : 1;
    int width = layout == TAMIS_CHANNELS_LAST ? rank - 2 : rank - 1;
    return axis == 0          ? BATCH_SIZE
           : axis == channels ? FIXED_SIZE
           : axis == width    ? MAIN_SIZE
                              : OTHER_SIZE;
}

static const char *const paddings[] = {"explicit", "valid", "same_upper", "same_lower"};
static const char *const index_kinds[] = {"none", "plane", "image", "tensor"};

typedef tamis_pool_desc Desc;

// clang-format off
#define SPATIAL_ATTRIBUTE(field, ...) \
    ATTRIBUTE(Desc, field, LIST, .flags = TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS, __VA_ARGS__)
#define WINDOW_ATTRIBUTES \
    SPATIAL_ATTRIBUTE(kernel, .example = "3,3", .help = "window size on each spatial axis"), \
    SPATIAL_ATTRIBUTE(strides, .default_text = "1", .example = "2,2", \
                      .help = "step between windows"), \
    SPATIAL_ATTRIBUTE(dilations, .default_text = "1", .help = "step between a window's cells"), \
    ATTRIBUTE(Desc, padding, CHOICE, CHOICES(paddings), .default_text = "explicit", \
              .help = "kind of padding"), \
    SPATIAL_ATTRIBUTE(pads_begin, .default_text = "0", \
                      .help = "explicit padding before each axis"), \
    SPATIAL_ATTRIBUTE(pads_end, .default_text = "0", .help = "explicit padding after each axis"), \
    ATTRIBUTE(Desc, ceil_mode, FLAG, .help = "round the output size up"), \
    SPATIAL_ATTRIBUTE(output_size, .help = "adaptive pooling to this size; 1 is global pooling"), \
    LAYOUT_ATTRIBUTE(Desc)

static const tamis_attribute_info max_attributes[] = {
    WINDOW_ATTRIBUTES,
    ATTRIBUTE(Desc, indices, CHOICE, CHOICES(index_kinds), .default_text = "none",
              .help = "also give each winner's position within this"),
    ATTRIBUTE(Desc, column_major, FLAG, .help = "positions count the first spatial axis fastest"),
    INDEX_DTYPE_ATTRIBUTE(Desc),
    {0}};

static const tamis_attribute_info average_attributes[] = {
    WINDOW_ATTRIBUTES,
    ATTRIBUTE(Desc, count_include_pad, FLAG, .help = "padding cells count in the divisor"),
    {0}};

static const tamis_attribute_info peaks_attributes[] = {
    ATTRIBUTE(tamis_local_peaks_desc, kernel, LIST, .example = "3",
              .flags = TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS | TAMIS_ATTRIBUTE_REQUIRED,
              .help = "odd window size on each spatial axis"),
    LAYOUT_ATTRIBUTE(tamis_local_peaks_desc),
    {0}};

#define IMAGES(types) TENSOR("x", types, .help = "batch, channels and 1 to 3 spatial axes")

const Operation tms_max_pool = {
    OPERATION(TAMIS_OP_MAX_POOL, "max_pool", Desc, index_dtype, "the maximum of each window"),
    .attributes = max_attributes,
    .inputs = {IMAGES(ALL_TYPES)},
    .outputs = {TENSOR("y", ALL_TYPES, .role = TAMIS_ROLE_ELEMENTS, .help = "the maxima"),
                TENSOR("indices", INDEX_TYPES, .role = TAMIS_ROLE_INDICES, .is_optional = true,
                       .help = "where they are")},
    .infer = infer, .plan = tms_pool_plan, .variants = tms_pool_variants,
    .size_of_axis = size_of_axis};

const Operation tms_avg_pool = {
    OPERATION(TAMIS_OP_AVG_POOL, "avg_pool", Desc, index_dtype, "the average of each window"),
    .attributes = average_attributes,
    .inputs = {IMAGES(FLOAT_TYPES)},
    .outputs = {TENSOR("y", FLOAT_TYPES, .help = "the averages")},
    .infer = infer, .plan = tms_pool_plan, .variants = tms_pool_variants,
    .size_of_axis = size_of_axis};

const Operation tms_local_peaks = {
    OPERATION(TAMIS_OP_LOCAL_PEAKS, "local_peaks", tamis_local_peaks_desc, kernel,
              "each cell that tops its window"),
    .attributes = peaks_attributes,
    .inputs = {IMAGES(ALL_TYPES)},
    .outputs = {TENSOR("y", ALL_TYPES, .role = TAMIS_ROLE_ELEMENTS,
                       .help = "the peaks, and elsewhere the lowest value")},
    .infer = infer_peaks, .plan = tms_peaks_plan, .variants = tms_pool_variants,
    .size_of_axis = size_of_axis};
// clang-format on
