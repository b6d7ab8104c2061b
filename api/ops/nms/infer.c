#include "api/ops/nms/nms.h"

#include "api/ops/rules.h"

#include <math.h>

typedef tamis_multiclass_nms_desc Settings;

tamis_multiclass_nms_desc tms_nms_settings(const Problem *problem)
{
    if (problem->op == TAMIS_OP_MULTICLASS_NMS)
        return problem->desc.multiclass;
    const tamis_nms_desc *desc = &problem->desc.nms;
    return (Settings){sizeof(Settings), desc->iou_threshold, desc->score_threshold,
                      desc->max_output, desc->iou_inclusive, desc->score_inclusive,
                      desc->box_format, desc->index_dtype,   desc->soft,
                      desc->sigma};
}

static bool is_given(const Problem *problem, int input)
{
    return problem->inputs[input].dtype != TAMIS_NONE;
}

static tamis_status check_optional(const char *name, tamis_optional_int given, int64_t highest)
{
    TRY(tms_require_optional(name, given.value != 0, given.is_set));
    return given.is_set ? tms_require_range(name, given.value, 0, highest) : TAMIS_OK;
}

static tamis_status check_suppression(const Settings *desc)
{
    const tamis_optional_float *score = &desc->score_threshold;
    if (!(desc->iou_threshold >= 0 && desc->iou_threshold <= 1))
        return INVALID("iou_threshold is %g, but must be 0 to 1", (double)desc->iou_threshold);
    TRY(tms_require_optional("score_threshold", score->value != 0, score->is_set));
    if (isnan(score->value))
        return INVALID("score_threshold is NaN, but must be a number");
    TRY(check_optional("max_output", desc->max_output, MAX_EXTENT));
    TRY(tms_require_range("box_format", desc->box_format, 0, TAMIS_BOX_ROTATED));
    TRY(tms_require_range("soft", desc->soft, 0, TAMIS_SOFT_GAUSSIAN));
    if (desc->soft == TAMIS_SOFT_GAUSSIAN)
        return tms_require_positive("sigma", desc->sigma);
    return desc->sigma == 0 ? TAMIS_OK : INVALID("sigma is given, but soft is not gaussian");
}

// `counts` is the layout of the output count: the batch axis, if there is one.
static tamis_status check_run_time_inputs(const Problem *problem, const Settings *desc,
                                          const tamis_layout *counts)
{
    const tamis_layout *valid_count = &problem->inputs[NMS_VALID_COUNT];
    const tamis_layout *thresholds = &problem->inputs[NMS_THRESHOLDS];
    if (is_given(problem, NMS_VALID_COUNT)) {
        TRY(tms_require_type("valid_count", valid_count->dtype, TYPE_BIT(TAMIS_I32)));
        TRY(tms_require_shape("valid_count", valid_count, "boxes", counts->rank, counts->shape));
    }
    if (!is_given(problem, NMS_THRESHOLDS))
        return TAMIS_OK;
    if (desc->iou_threshold != 0 || desc->score_threshold.is_set)
        return INVALID(
            "the input thresholds is given, which excludes iou_threshold and score_threshold");
    TRY(tms_require_type("thresholds", thresholds->dtype, TYPE_BIT(TAMIS_F32)));
    const int64_t shape[] = {counts->shape[0], 2};
    int rank = thresholds->rank == 2 ? 1 + counts->rank : 1;
    return tms_require_shape("thresholds", thresholds, "boxes", rank, shape + 2 - rank);
}

tamis_status tms_nms_infer(Problem *problem)
{
    const Settings desc = tms_nms_settings(problem);
    const tamis_layout *boxes = &problem->inputs[NMS_BOXES];
    const tamis_layout *scores = &problem->inputs[NMS_SCORES];
    const tamis_layout *groups = &problem->inputs[NMS_GROUPS];
    TRY(check_suppression(&desc));
    TRY(tms_require_type("boxes", boxes->dtype, FLOAT_TYPES));
    TRY(tms_require_type("scores", scores->dtype, FLOAT_TYPES));
    int numbers = (int)numbers_in_box(&desc);
    if ((boxes->rank != 2 && boxes->rank != 3) || boxes->shape[boxes->rank - 1] != numbers)
        return INVALID("boxes has shape %s, but must be [N, %d] or [B, N, %d]", SHAPE_TEXT(boxes),
                       numbers, numbers);
    TRY(tms_require_shape("scores", scores, "boxes", boxes->rank - 1, boxes->shape));
    if (is_given(problem, NMS_GROUPS)) {
        TRY(tms_require_type("groups", groups->dtype, INDEX_TYPES));
        TRY(tms_require_shape("groups", groups, "boxes", scores->rank, scores->shape));
    }

    int box_axis = scores->rank - 1;
    int64_t box_count = scores->shape[box_axis];
    tamis_layout kept = *scores;
    kept.shape[box_axis] = desc.max_output.is_set ? desc.max_output.value : box_count;
    kept.dtype = TAMIS_F32;
    if (desc.soft)
        problem->outputs[KEPT_SCORES] = kept;
    TRY(tms_resolve_index_type(desc.index_dtype, box_count - 1, &kept.dtype));
    problem->outputs[KEPT_INDICES] = kept;
    problem->is_padded[KEPT_INDICES] = true;
    problem->outputs[KEPT_COUNT] = (tamis_layout){TAMIS_I32, box_axis, {scores->shape[0]}};
    return check_run_time_inputs(problem, &desc, &problem->outputs[KEPT_COUNT]);
}

static tamis_status check_numbers(const Problem *problem, int input, tamis_quantization given)
{
    const char *name = problem->operation->inputs[input];
    tamis_dtype dtype = problem->inputs[input].dtype;
    if (is_given(problem, input))
        TRY(tms_require_type(name, dtype, FLOAT_TYPES | TYPE_BIT(TAMIS_I8) | TYPE_BIT(TAMIS_U8)));
    if (dtype != TAMIS_I8 && dtype != TAMIS_U8)
        return given.scale == 0 && given.zero_point == 0
                   ? TAMIS_OK
                   : INVALID("%s has a scale or a zero point, but is not i8 or u8", name);
    int lowest = dtype == TAMIS_I8 ? INT8_MIN : 0;
    TRY(tms_blame(name, tms_require_positive("its scale", given.scale)));
    return tms_blame(name,
                     tms_require_range("its zero point", given.zero_point, lowest, lowest + 255));
}

static tamis_status check_head(const Problem *problem, const Settings *desc)
{
    const tamis_layout *boxes = &problem->inputs[NMS_BOXES], *scores = &problem->inputs[NMS_SCORES];
    TRY(check_numbers(problem, NMS_BOXES, desc->boxes_quantization));
    TRY(check_numbers(problem, NMS_SCORES, desc->scores_quantization));
    TRY(check_numbers(problem, NMS_OBJECTNESS, desc->objectness_quantization));
    if (scores->rank != 3)
        return INVALID("scores has shape %s, but must be [B, N, C]", SHAPE_TEXT(scores));
    int64_t shape[] = {scores->shape[0], scores->shape[1], scores->shape[2], 0};
    int rank = boxes->rank == 4 ? 4 : 3;
    shape[rank - 1] = numbers_in_box(desc);
    TRY(tms_require_shape("boxes", boxes, "scores", rank, shape));
    if (is_given(problem, NMS_OBJECTNESS))
        TRY(tms_require_shape("objectness", &problem->inputs[NMS_OBJECTNESS], "scores", 2, shape));
    return TAMIS_OK;
}

static tamis_status check_decoding(const Problem *problem, const Settings *desc)
{
    const struct {
        const char *name;
        tamis_optional_float given;
    } lengths[] = {{"center_variance", desc->center_variance},
                   {"size_variance", desc->size_variance},
                   {"clip_width", desc->clip_width},
                   {"clip_height", desc->clip_height}};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        TRY(tms_require_optional(lengths[i].name, lengths[i].given.value != 0,
                                 lengths[i].given.is_set));
        if (lengths[i].given.is_set)
            TRY(tms_require_positive(lengths[i].name, lengths[i].given.value));
    }
    bool has_anchors = is_given(problem, NMS_ANCHORS);
    if (desc->box_format == TAMIS_BOX_ROTATED &&
        (has_anchors || desc->clip_width.is_set || desc->clip_height.is_set))
        return INVALID("box_format is rotated, which excludes anchors, clip_width and clip_height");
    if (!has_anchors && (desc->center_variance.is_set || desc->size_variance.is_set))
        return INVALID("center_variance or size_variance is given, but the input anchors is not");
    if (!has_anchors)
        return TAMIS_OK;
    const tamis_layout *anchors = &problem->inputs[NMS_ANCHORS],
                       *scores = &problem->inputs[NMS_SCORES];
    const int64_t shape[] = {scores->shape[0], scores->shape[1], 4};
    int rank = anchors->rank == 3 ? 3 : 2;
    TRY(tms_require_type("anchors", anchors->dtype, FLOAT_TYPES));
    return tms_require_shape("anchors", anchors, "scores", rank, shape + 3 - rank);
}

tamis_status tms_multiclass_nms_infer(Problem *problem)
{
    const Settings *desc = &problem->desc.multiclass;
    const int64_t *shape = problem->inputs[NMS_SCORES].shape;
    TRY(check_suppression(desc));
    if (!desc->max_output.is_set)
        return INVALID("max_output is missing");
    TRY(check_head(problem, desc));
    TRY(check_decoding(problem, desc));

    TRY(tms_require_range("candidates", desc->candidates, 0, TAMIS_CANDIDATES_BEST));
    TRY(check_optional("background_class", desc->background_class, shape[2] - 1));
    TRY(check_optional("max_candidates", desc->max_candidates, INT64_MAX));
    TRY(check_optional("max_per_class", desc->max_per_class, INT64_MAX));

    tamis_layout *outputs = problem->outputs;
    tamis_layout kept = {TAMIS_F32, 2, {shape[0], desc->max_output.value}};
    outputs[KEPT_SCORES] = kept;
    outputs[KEPT_BOXES] =
        (tamis_layout){TAMIS_F32, 3, {shape[0], kept.shape[1], numbers_in_box(desc)}};
    TRY(tms_resolve_index_type(desc->index_dtype, max64(shape[1], shape[2]) - 1, &kept.dtype));
    outputs[KEPT_INDICES] = outputs[KEPT_CLASSES] = kept;
    problem->is_padded[KEPT_INDICES] = problem->is_padded[KEPT_CLASSES] = true;
    outputs[KEPT_COUNT] = outputs[KEPT_TRUNCATED] = (tamis_layout){TAMIS_I32, 1, {shape[0]}};
    return check_run_time_inputs(problem, desc, &outputs[KEPT_COUNT]);
}
