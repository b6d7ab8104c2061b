// The table and rules of RoIAlign.
#include "api/ops/roi/roi.h"

#include "api/ops/common/images.h"
#include "api/ops/common/table.h"
#include "shaders/roi/params.h"

typedef tamis_roi_align_desc Desc;

static tamis_status check_inputs(const Problem *problem)
{
    const tamis_layout *x = &problem->inputs[ROI_X], *boxes = &problem->inputs[ROI_BOXES];
    if (x->rank != 4)
        return INVALID(
            "x has shape %s, but must have a batch axis, a channel axis and 2 spatial axes",
            SHAPE_TEXT(x));
    const Images images = images_of(x, problem->desc.roi.layout);
    if (images.row.size == 0 || images.column.size == 0)
        return INVALID("x has shape %s, but a spatial axis may not be empty", SHAPE_TEXT(x));
    bool is_empty_list = boxes->rank == 1 && boxes->shape[0] == 0;
    if (!is_empty_list && (boxes->rank != 2 || boxes->shape[1] != 4))
        return INVALID("boxes has shape %s, but must be [R, 4]", SHAPE_TEXT(boxes));
    return tms_require_shape("batch_indices", &problem->inputs[ROI_BATCH_INDICES], "boxes", 1,
                             boxes->shape);
}

static tamis_status infer(Problem *problem)
{
    const Desc *desc = &problem->desc.roi;
    TRY(check_inputs(problem));
    TRY(tms_require_sizes("output_size", &desc->output_size, 2, 1));
    TRY(tms_require_range("sampling_ratio", desc->sampling_ratio, 0, MOST_ROI_SAMPLES));
    if (desc->spatial_scale.is_set)
        TRY(tms_require_positive("spatial_scale", desc->spatial_scale.value));
    tamis_layout y = problem->inputs[ROI_X];
    y.shape[0] = problem->inputs[ROI_BOXES].shape[0];
    for (int i = 0; i < 2; i++)
        y.shape[(desc->layout == TAMIS_CHANNELS_LAST ? 1 : 2) + i] = desc->output_size.at[i];
    problem->outputs[0] = y;
    return TAMIS_OK;
}

// No size but the number of channels decides a kernel.
static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    (void)problem;
    return input != ROI_X && axis == 0 ? MAIN_SIZE : FIXED_SIZE;
}

static const int64_t telling_sizes[] = {1, 0};

// clang-format off
static const tamis_attribute_info attributes[] = {
    ATTRIBUTE(Desc, output_size, LIST, .example = "7",
              .flags = TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS | TAMIS_ATTRIBUTE_REQUIRED,
              .help = "bins down and across each box"),
    LAYOUT_ATTRIBUTE(Desc),
    OPTIONAL_ATTRIBUTE(Desc, spatial_scale, FLOAT, .default_text = "1",
                       .help = "multiplies the corners"),
    ATTRIBUTE(Desc, aligned, FLAG, .help = "then subtract 0.5 from them"),
    ATTRIBUTE(Desc, sampling_ratio, INT, .default_text = "0",
              .help = "samples on each axis of a bin; 0 is one for each cell"),
    {0}};

const Operation tms_roi_align = {
    OPERATION(TAMIS_OP_ROI_ALIGN, "roi_align", Desc, sampling_ratio,
              "boxes cut out of images, at one size"),
    .attributes = attributes,
    .inputs = {TENSOR("x", NARROW_FLOAT_TYPES, .help = "[B, C, H, W]"),
               TENSOR("boxes", FLOAT_TYPES, .help = "[R, 4], as corners"),
               TENSOR("batch_indices", INDEX_TYPES, .role = TAMIS_ROLE_INDICES,
                      .help = "[R]: the image of each box")},
    .outputs = {TENSOR("y", NARROW_FLOAT_TYPES, .help = "[R, C, h, w]")},
    .infer = infer, .plan = tms_roi_plan, .variants = tms_roi_variants,
    .size_of_axis = size_of_axis, .telling_sizes = telling_sizes};
// clang-format on
