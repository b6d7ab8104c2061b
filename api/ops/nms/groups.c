// A candidate has one word for its class and one for its group. So a group of 64 bits stands there
// as its place among the image's groups in order.
#include "api/ops/nms/job.h"

#include "api/ops/topk/topk.h"
#include "kernels.h"

static Region plan_sort(Planner *planner, const NmsBatch *batch)
{
    const NmsOperand *groups = &batch->job->inputs[TAMIS_HEAD_GROUPS];
    int64_t boxes = batch->job->boxes, images = batch->params.images;
    const Region sorted = tms_take_region(planner, 8 * boxes * images);
    TopkJob sort = {
        .x = place_of(batch->inputs[TAMIS_HEAD_GROUPS]),
        .values = place_of(sorted),
        .indices = tms_take_scratch(planner, 4 * boxes * images),
        .element_bytes = 8,
        .key = tms_key_format(TAMIS_I64, false, false),
        .row_size = boxes,
        .step = groups->strides[BOX_AXIS],
        .result_step = 1,
        .k = boxes,
        .index_bytes = 4,
    };
    tms_space_append(
        &sort.rows, (Dim){images, {[TOPK_X] = groups->strides[IMAGE_AXIS], [TOPK_RESULT] = boxes}});
    tms_plan_topk_pieces(planner, &sort, 1);
    return sorted;
}

void tms_plan_nms_groups(Planner *planner, const NmsBatch *batch)
{
    NmsParams params = batch->params;
    params.groups = tms_nms_describe(&batch->job->inputs[TAMIS_HEAD_GROUPS]);
    int64_t scratch_used = planner->scratch_used;
    const Region sorted = params.groups.bytes == 8 ? plan_sort(planner, batch) : (Region){0};
    uint32_t group_size = tms_group_size(planner, 128);
    params.groups_per_image = (uint)divide_up(params.most_candidates, group_size);
    const Launch launch = {{&tms_kernel_nms_label, group_size},
                           (int64_t)params.images * params.groups_per_image,
                           log2_up(params.box_count) + 4,
                           .bindings = {batch->inputs[TAMIS_HEAD_GROUPS], sorted, batch->work}};
    tms_add_launch(planner, launch, &params, sizeof params);
    planner->scratch_used = scratch_used;
}
