// Plans instance masks in tiles of images and detections. Each is three launches: find the pixels
// and the cells under each box, sum the prototypes in those cells, and draw the pixels.
#include "api/ops/masks/masks.h"

#include "api/ops/common/images.h"
#include "api/ops/common/tiling.h"
#include "kernels.h"
#include "shaders/masks/params.h"

enum { OF_MASKS = MASKS_INPUTS, OF_LOGITS, FOOTPRINTS };
enum { REGION_BYTES = 48, STEPS_TO_FIND = 128, STEPS_TO_DRAW = 24 };

static MasksParams describe(const Problem *problem, const Images *prototypes)
{
    const tamis_instance_masks_desc *desc = &problem->desc.masks;
    const tamis_layout *inputs = problem->inputs;
    FloatInput forms[MASKS_INPUTS];
    for (int i = 0; i < MASKS_INPUTS; i++)
        forms[i] = float_input(inputs[i].dtype, inputs[i].strides[0], inputs[i].strides[1],
                               inputs[i].strides[2], 0);
    float stride = desc->stride.is_set ? desc->stride.value : 4;
    return (MasksParams){
        .prototypes = images_input(inputs[MASKS_PROTOTYPES].dtype, prototypes),
        .coefficients = forms[MASKS_COEFFICIENTS],
        .boxes = forms[MASKS_BOXES],
        .image = forms[MASKS_IMAGE],
        .has_count = has_input(problem, MASKS_COUNT),
        .count_stride = forms[MASKS_COUNT].stride_x,
        .channels = (uint)prototypes->channel.size,
        .cells_down = (uint)prototypes->row.size,
        .cells_across = (uint)prototypes->column.size,
        .pixels_down = (uint)problem->outputs[0].shape[2],
        .pixels_across = (uint)problem->outputs[0].shape[3],
        .stride = stride,
        .step = desc->step.is_set ? desc->step.value : stride,
    };
}

// The first `tiled_axes` are images, and perhaps detections.
static Footprint footprint_of(const tamis_layout *layout, int tiled_axes)
{
    int64_t bytes = layout->dtype != TAMIS_NONE && tms_layout_elements(layout) > 0
                        ? bytes_of(layout->dtype)
                        : 0;
    Footprint footprint = {.base = bytes};
    for (int axis = 0; axis < layout->rank; axis++) {
        if (axis < tiled_axes)
            footprint.strides[axis] = layout->strides[axis] * bytes;
        else
            footprint.base += (layout->shape[axis] - 1) * layout->strides[axis] * bytes;
    }
    return footprint;
}

// An invocation owns four neighbours in a row, or on a CPU the whole row.
static void add_rows(Planner *planner, Launch launch, MasksParams params, int64_t rows,
                     int64_t columns)
{
    params.span = (uint)(is_on_cpu(planner) ? round_up(columns, 4) : 4);
    params.spans = tms_divisor(divide_up(columns, params.span));
    params.rows = tms_divisor(rows);
    params.items = (uint)(params.detections * rows * params.spans.value);
    launch.kernel.group_size = tms_group_size(planner, is_on_cpu(planner) ? 8 : 128);
    launch.groups = divide_up(params.items, launch.kernel.group_size);
    // On a CPU the steps are the usual ones, and most of a row is outside the box.
    launch.steps *= is_on_cpu(planner) ? divide_up(columns, 64) : 1;
    tms_add_launch(planner, launch, &params, sizeof params);
}

static void plan_two_passes(Planner *planner, const void *data)
{
    const Problem *problem = data;
    const tamis_layout *masks = &problem->outputs[0];
    const Images prototypes =
        images_of(&problem->inputs[MASKS_PROTOTYPES], problem->desc.masks.layout);
    if (!is_on_cpu(planner) && 4 * prototypes.channel.size > tms_serial_budget(planner))
        PLAN_UNSUPPORTED(planner,
                         "there are %" PRId64 " prototypes, but the device's limit is %" PRId64,
                         prototypes.channel.size, tms_serial_budget(planner) / 4);
    const Space space = {2, {{masks->shape[0]}, {masks->shape[1]}}};
    int64_t logit_bytes = 4 * prototypes.row.size * prototypes.column.size;
    Footprint footprints[FOOTPRINTS] = {
        [OF_MASKS] = footprint_of(masks, 2),
        [OF_LOGITS] = tms_modest_footprint(
            planner, tms_dense_footprint(&space, max64(logit_bytes, REGION_BYTES))),
    };
    for (int i = 0; i < MASKS_INPUTS; i++)
        footprints[i] =
            footprint_of(&problem->inputs[i], i == MASKS_COEFFICIENTS || i == MASKS_BOXES ? 2 : 1);
    Tiling tile = tms_tiling(&space, footprints, FOOTPRINTS, planner->binding_room);
    const Region regions = tms_take_region(planner, tms_tile_size(&tile) * REGION_BYTES);
    const Region logits = tms_take_region(planner, tms_tile_size(&tile) * logit_bytes);
    MasksParams params = describe(problem, &prototypes);
    uint32_t group_size = tms_group_size(planner, is_on_cpu(planner) ? 8 : 64);
    do {
        Region inputs[MASKS_INPUTS];
        for (int i = 0; i < MASKS_INPUTS; i++)
            inputs[i] = tms_tile_region(&tile, &footprints[i], input_place(i));
        params.detections = (uint)tms_tile_size(&tile);
        params.each = tms_divisor(tile.extent[1]);
        params.first_detection = (uint)min64(tile.origin[1], INT32_MAX);
        params.image_pitch = (uint)masks->strides[0];
        const Launch finding = {
            {&tms_kernel_masks_regions, group_size},
            divide_up(params.detections, group_size),
            STEPS_TO_FIND,
            .bindings = {inputs[MASKS_BOXES], inputs[MASKS_COUNT], inputs[MASKS_IMAGE], regions}};
        tms_add_launch(planner, finding, &params, sizeof params);
        const Launch summing = {
            {&tms_kernel_masks_logits, .constants[SPEC_ELEMENT_BYTES] = params.prototypes.bytes},
            .steps = 4 * prototypes.channel.size,
            .bindings = {inputs[MASKS_PROTOTYPES], inputs[MASKS_COEFFICIENTS], regions, logits}};
        add_rows(planner, summing, params, prototypes.row.size, prototypes.column.size);
        const Launch drawing = {
            {&tms_kernel_masks_draw},
            .steps = STEPS_TO_DRAW,
            .bindings = {regions, logits,
                         tms_tile_region(&tile, &footprints[OF_MASKS], output_place(0))}};
        add_rows(planner, drawing, params, masks->shape[2], masks->shape[3]);
    } while (tms_next_tile(planner, &tile));
}

const Variant tms_masks_variants[] = {
    {"two_passes", TAMIS_FAMILY_GPU, .plan = plan_two_passes, .is_built_ahead = true},
    {0},
};
