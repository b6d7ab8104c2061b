#include "api/ops/nms/nms.h"

#include "api/ops/rules.h"

#include <math.h>

static tamis_status check_attributes(const tamis_nms_desc *desc)
{
    const tamis_optional_float *score = &desc->score_threshold;
    if (!(desc->iou_threshold >= 0 && desc->iou_threshold <= 1))
        return INVALID("iou_threshold is %g, but must be 0 to 1", (double)desc->iou_threshold);
    TRY(tms_require_optional("score_threshold", score->value != 0, score->is_set));
    if (isnan(score->value))
        return INVALID("score_threshold is NaN, but must be a number");
    TRY(tms_require_optional("max_output", desc->max_output.value != 0, desc->max_output.is_set));
    TRY(tms_require_range("max_output", desc->max_output.value, 0, MAX_EXTENT));
    return tms_require_range("box_format", desc->box_format, 0, TAMIS_BOX_XYWH);
}

static tamis_status require_one_for_each_box(const char *name, const tamis_layout *layout,
                                             const tamis_layout *boxes)
{
    bool matches = layout->rank == boxes->rank - 1;
    for (int axis = 0; axis < layout->rank && matches; axis++)
        matches = layout->shape[axis] == boxes->shape[axis];
    if (matches)
        return TAMIS_OK;
    return INVALID("%s has shape %s, but boxes %s needs %s", name, SHAPE_TEXT(layout),
                   SHAPE_TEXT(boxes), tms_list_text(boxes->shape, boxes->rank - 1).text);
}

tamis_status tms_nms_infer(Problem *problem)
{
    const tamis_nms_desc *desc = &problem->desc.nms;
    const tamis_layout *boxes = &problem->inputs[NMS_BOXES];
    const tamis_layout *scores = &problem->inputs[NMS_SCORES];
    const tamis_layout *groups = &problem->inputs[NMS_GROUPS];
    TRY(check_attributes(desc));
    TRY(tms_require_type("boxes", boxes->dtype, FLOAT_TYPES));
    TRY(tms_require_type("scores", scores->dtype, FLOAT_TYPES));
    if ((boxes->rank != 2 && boxes->rank != 3) || boxes->shape[boxes->rank - 1] != 4)
        return INVALID("boxes has shape %s, but must be [N, 4] or [B, N, 4]", SHAPE_TEXT(boxes));
    TRY(require_one_for_each_box("scores", scores, boxes));
    if (groups->dtype != TAMIS_NONE) {
        TRY(tms_require_type("groups", groups->dtype, INDEX_TYPES));
        TRY(require_one_for_each_box("groups", groups, boxes));
    }

    int box_axis = scores->rank - 1;
    int64_t box_count = scores->shape[box_axis];
    tamis_layout *indices = &problem->outputs[NMS_INDICES];
    *indices = *scores;
    indices->shape[box_axis] = desc->max_output.is_set ? desc->max_output.value : box_count;
    problem->outputs[NMS_COUNT] = (tamis_layout){TAMIS_I32, box_axis, {scores->shape[0]}};
    return tms_resolve_index_type(desc->index_dtype, box_count - 1, &indices->dtype);
}
