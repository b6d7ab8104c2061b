// The table and rules of instance masks.
#include "api/ops/masks/masks.h"

#include "api/ops/common/images.h"
#include "api/ops/common/table.h"

typedef tamis_instance_masks_desc Desc;

// Within this, f32 holds the centre of every pixel.
enum { LONGEST_SIDE = 1 << 22 };

static tamis_status check_detections(const Problem *problem, const Images *prototypes)
{
    const tamis_layout *inputs = problem->inputs;
    int64_t images = prototypes->batch.size, each = inputs[MASKS_COEFFICIENTS].shape[1];
    if (inputs[MASKS_COEFFICIENTS].rank != 3)
        return INVALID("coefficients has shape %s, but must be [B, D, M]",
                       SHAPE_TEXT(&inputs[MASKS_COEFFICIENTS]));
    TRY(tms_require_shape("coefficients", &inputs[MASKS_COEFFICIENTS], "prototypes", 3,
                          (int64_t[]){images, each, prototypes->channel.size}));
    TRY(tms_require_shape("boxes", &inputs[MASKS_BOXES], "coefficients", 3,
                          (int64_t[]){images, each, 4}));
    if (has_input(problem, MASKS_COUNT))
        TRY(tms_require_shape("count", &inputs[MASKS_COUNT], "prototypes", 1, &images));
    if (has_input(problem, MASKS_IMAGE))
        TRY(tms_require_shape("image", &inputs[MASKS_IMAGE], "prototypes", 2,
                              (int64_t[]){images, 6}));
    return TAMIS_OK;
}

static tamis_status infer(Problem *problem)
{
    const Desc *desc = &problem->desc.masks;
    const tamis_layout *given = &problem->inputs[MASKS_PROTOTYPES];
    const Images prototypes = images_of(given, desc->layout);
    if (given->rank != 4 || prototypes.row.size == 0 || prototypes.column.size == 0)
        return INVALID("prototypes has shape %s, but must be [B, M, H, W], with H and W at least 1",
                       SHAPE_TEXT(given));
    TRY(check_detections(problem, &prototypes));
    TRY(tms_require_sizes("output_size", &desc->output_size, 2, 1));
    if (desc->stride.is_set)
        TRY(tms_require_positive("stride", desc->stride.value));
    if (desc->step.is_set)
        TRY(tms_require_positive("step", desc->step.value));
    if (has_input(problem, MASKS_IMAGE) && !desc->output_size.count)
        return INVALID("the input image is given, so output_size must say how much of the "
                       "photograph the masks cover");
    if (desc->output_size.count && !desc->step.is_set)
        return INVALID("output_size is given, so step must say how large a pixel of the masks is: "
                       "1 for full size");
    int64_t height = desc->output_size.count ? desc->output_size.at[0] : prototypes.row.size;
    int64_t width = desc->output_size.count ? desc->output_size.at[1] : prototypes.column.size;
    TRY(tms_require_range(
        "the longest side of the masks and the prototypes",
        max64(max64(height, width), max64(prototypes.row.size, prototypes.column.size)), 1,
        LONGEST_SIDE));
    problem->outputs[0] = (tamis_layout){
        TAMIS_U8, 4, {prototypes.batch.size, problem->inputs[MASKS_BOXES].shape[1], height, width}};
    return TAMIS_OK;
}

static void plan(Planner *planner, const Problem *problem)
{
    if (tms_layout_elements(&problem->outputs[0]) > 0)
        tms_plan_variant(planner, tms_masks_variants, problem);
}

// No size decides a kernel.
static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    (void)problem;
    return axis == 1 && (input == MASKS_COEFFICIENTS || input == MASKS_BOXES) ? MAIN_SIZE
                                                                              : FIXED_SIZE;
}

static const int64_t telling_sizes[] = {1, 0};

// clang-format off
static const tamis_attribute_info attributes[] = {
    ATTRIBUTE(Desc, output_size, LIST, .flags = TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS,
              .help = "of the masks, if not that of the prototypes"),
    LAYOUT_ATTRIBUTE(Desc),
    OPTIONAL_ATTRIBUTE(Desc, stride, FLOAT, .default_text = "4",
                       .help = "the network's pixels in a cell of the prototypes"),
    OPTIONAL_ATTRIBUTE(Desc, step, FLOAT, .default_text = "stride",
                       .help = "the boxes' units in a pixel of the masks"),
    {0}};

const Operation tms_instance_masks = {
    OPERATION(TAMIS_OP_INSTANCE_MASKS, "instance_masks", Desc, step,
              "a mask for each detection"),
    .attributes = attributes,
    .inputs = {TENSOR("prototypes", NARROW_FLOAT_TYPES, .help = "[B, M, H, W]"),
               TENSOR("coefficients", FLOAT_TYPES, .help = "[B, D, M]"),
               TENSOR("boxes", FLOAT_TYPES, .help = "[B, D, 4], as corners"),
               TENSOR("count", COUNT_TYPE, .role = TAMIS_ROLE_COUNTS, .is_optional = true,
                      .help = "how many detections each image has"),
               TENSOR("image", FULL_TYPES, .is_optional = true,
                      .help = "[B, 6], if it has mapped the boxes to a photograph")},
    .outputs = {TENSOR("masks", TYPE_BIT(TAMIS_U8), .help = "[B, D, h, w], of 0 and 1")},
    .infer = infer, .plan = plan, .variants = tms_masks_variants,
    .size_of_axis = size_of_axis, .telling_sizes = telling_sizes};
// clang-format on
