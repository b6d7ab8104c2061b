// The launches that write the outputs of an NMS job.
#include "api/ops/nms/job.h"

#include "kernels.h"

enum { BY_RANK, BY_IMAGE };

static int64_t numbers_shown(const NmsJob *job)
{
    return job->kernel.constants[SPEC_ROTATED] ? 5 : 4;
}

// Even with a max_output of 0, an image has a place.
static Space places_of(const NmsBatch *batch)
{
    int64_t ranks = batch->job->max_output;
    return (Space){2, {{batch->params.images, {ranks, 1}}, {max64(ranks, 1), {1, 0}}}};
}

static Region part_of_output(const NmsBatch *batch, const Tiling *tile, const Footprint *footprint,
                             int output)
{
    return tms_tile_region(
        tile, footprint,
        place_after(output_place(output), batch->first_image * footprint->strides[0]));
}

static void describe_places(const NmsJob *job, const Tiling *tile, NmsParams *params)
{
    params->first_image = (uint)tile->origin[0];
    params->images = (uint)tile->extent[0];
    params->first_rank = (uint)min64(tile->origin[1], INT32_MAX);
    params->ranks = (uint)tile->extent[1];
    params->max_output = (uint)min64(job->max_output, INT32_MAX);
}

// Writes three neighbouring outputs.
static void plan_finish(Planner *planner, const NmsBatch *batch, KernelKey kernel, int first_output)
{
    const NmsJob *job = batch->job;
    NmsParams params = batch->params;
    const Space space = places_of(batch);
    int64_t word = job->max_output > 0 ? 4 : 0;
    const Footprint footprints[] = {
        [KEPT_INDICES] = tms_footprint(&space, BY_RANK, word * params.index_words, 1),
        [KEPT_COUNT] = tms_footprint(&space, BY_IMAGE, 4, 1),
        [KEPT_SCORES] =
            tms_footprint(&space, BY_RANK, word * params.keeps_scores * score_words(job), 1),
        [KEPT_CLASSES] = tms_footprint(&space, BY_RANK, word * params.index_words, 1),
        [KEPT_BOXES] =
            tms_footprint(&space, BY_RANK, word * numbers_shown(job) * number_words(job), 1),
        [KEPT_TRUNCATED] = tms_footprint(&space, BY_IMAGE, 4, 1),
    };
    bool is_by_image = kernel.code == &tms_kernel_nms_cpu_finish;
    kernel.group_size = tms_group_size(planner, is_by_image ? 1 : 128);
    Tiling tile = tms_tiling(&space, &footprints[first_output], 3, planner->binding_room);
    do {
        Launch launch = {kernel, divide_up(tms_tile_size(&tile), kernel.group_size),
                         .bindings = {batch->work}};
        if (is_by_image)
            launch = (Launch){kernel, tile.extent[0], tile.extent[1], .bindings = {batch->work}};
        for (int i = 0; i < 3; i++)
            launch.bindings[1 + i] =
                part_of_output(batch, &tile, &footprints[first_output + i], first_output + i);
        describe_places(job, &tile, &params);
        tms_add_launch(planner, launch, &params, sizeof params);
    } while (tms_next_tile(planner, &tile));
}

// `input` is what is carried to the output, or the boxes, which are there already.
static void plan_carry(Planner *planner, const NmsBatch *batch, int input, int output, uint kind)
{
    const NmsJob *job = batch->job;
    const NmsOperand *source = &job->inputs[input];
    int64_t in_point = kind == CARRY_BOXES ? numbers_shown(job) : source->shape[NUMBER_AXIS];
    int64_t numbers = in_point * (kind == CARRY_POINTS ? source->shape[CLASS_AXIS] : 1);
    if (numbers == 0 || job->max_output == 0)
        return;
    NmsParams params = batch->params;
    params.carries = kind;
    params.side = tms_nms_describe(source);
    params.letterbox = tms_nms_describe(&job->inputs[TAMIS_HEAD_IMAGE]);
    params.numbers = tms_divisor(numbers);
    params.in_point = tms_divisor(in_point);
    const Space space = places_of(batch);
    const Footprint footprint = tms_footprint(&space, BY_RANK, 4 * numbers * number_words(job), 1);
    const KernelKey kernel = {NMS_KERNEL(job, carry), tms_group_size(planner, 128)};
    Tiling tile = tms_tiling(&space, &footprint, 1, planner->binding_room);
    do {
        const Launch launch = {
            kernel, divide_up(tms_tile_size(&tile) * numbers, kernel.group_size),
            .bindings = {batch->work, kind == CARRY_BOXES ? (Region){0} : batch->inputs[input],
                         batch->inputs[TAMIS_HEAD_IMAGE],
                         part_of_output(batch, &tile, &footprint, output)}};
        describe_places(job, &tile, &params);
        tms_add_launch(planner, launch, &params, sizeof params);
    } while (tms_next_tile(planner, &tile));
}

void tms_plan_nms_outputs(Planner *planner, const NmsBatch *batch, bool has_first_three)
{
    const NmsJob *job = batch->job;
    bool is_wide = job->precision != IN_F32;
    const KernelKey finish = {.code = is_on_cpu(planner) && !is_wide ? &tms_kernel_nms_cpu_finish
                                                                     : &tms_kernel_nms_finish,
                              .constants[SPEC_WIDE] = is_wide};
    const KernelKey finish_boxes = {
        .code = &tms_kernel_nms_finish_boxes,
        .constants = {[SPEC_ROTATED] = job->kernel.constants[SPEC_ROTATED],
                      [SPEC_WIDE] = job->precision == IN_F64},
    };
    if (!has_first_three)
        plan_finish(planner, batch, finish, KEPT_INDICES);
    if (job->is_multiclass)
        plan_finish(planner, batch, finish_boxes, KEPT_CLASSES);
    if (is_given(job, TAMIS_HEAD_IMAGE))
        plan_carry(planner, batch, NMS_BOXES, KEPT_BOXES, CARRY_BOXES);
    if (is_given(job, TAMIS_HEAD_COEFFICIENTS))
        plan_carry(planner, batch, TAMIS_HEAD_COEFFICIENTS, KEPT_COEFFICIENTS, CARRY_NUMBERS);
    if (is_given(job, TAMIS_HEAD_KEYPOINTS))
        plan_carry(planner, batch, TAMIS_HEAD_KEYPOINTS, KEPT_KEYPOINTS, CARRY_POINTS);
}
