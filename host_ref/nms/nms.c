// Both kinds of NMS. The plain kind is given a batch axis and one class.
#include "host_ref/nms/detection.h"

// Adds an axis that broadcasts, if the array has less than this rank.
static tamis_array with_axis(tamis_array array, int axis, int rank)
{
    tamis_layout *layout = &array.layout;
    if (layout->rank >= rank)
        return array;
    for (int i = layout->rank++; i > axis; i--) {
        layout->shape[i] = layout->shape[i - 1];
        layout->strides[i] = layout->strides[i - 1];
    }
    layout->shape[axis] = 1;
    layout->strides[axis] = 0;
    return array;
}

static bool is_f64(const tamis_array *array)
{
    return array->layout.dtype == TAMIS_F64;
}

// All arithmetic is in f64 if any of its operands is. Scores that are only compared are none.
static ReferenceResult detect_in_its_precision(Detection *d)
{
    bool computes_scores = is_given(&d->objectness) || d->desc.logits || d->desc.soft;
    bool is_in_f64 = is_f64(&d->boxes) || is_f64(&d->anchors) || is_f64(&d->objectness) ||
                     (is_f64(&d->scores) && computes_scores);
    d->has_wide_scores = is_in_f64 || is_f64(&d->scores);
    return is_in_f64 ? tms_reference_detect_f64(d) : tms_reference_detect_f32(d);
}

ReferenceResult tms_reference_multiclass_nms(const tamis_multiclass_nms_desc *desc,
                                             const tamis_array *inputs, const tamis_array *outputs,
                                             Watch *watch)
{
    Detection d = {
        .desc = *desc,
        .boxes = with_axis(inputs[0], 2, 4),
        .scores = inputs[1],
        .objectness = inputs[2],
        .valid_count = inputs[3],
        .thresholds = with_axis(inputs[4], 0, 2),
        .anchors = with_axis(inputs[5], 0, 3),
        .out = {.indices = outputs[0],
                .count = outputs[1],
                .scores = outputs[2],
                .classes = outputs[3],
                .boxes = outputs[4],
                .truncated = outputs[5]},
        .watch = watch,
    };
    return detect_in_its_precision(&d);
}

ReferenceResult tms_reference_nms(const tamis_nms_desc *desc, const tamis_array *inputs,
                                  const tamis_array *outputs, Watch *watch)
{
    Detection d = {
        .desc = {.iou_threshold = desc->iou_threshold,
                 .iou_threshold_f64 = desc->iou_threshold_f64,
                 .score_threshold = desc->score_threshold,
                 .score_threshold_f64 = desc->score_threshold_f64,
                 .max_output = desc->max_output,
                 .iou_inclusive = desc->iou_inclusive,
                 .score_inclusive = desc->score_inclusive,
                 .box_format = desc->box_format,
                 .soft = desc->soft,
                 .sigma = desc->sigma,
                 .sigma_f64 = desc->sigma_f64},
        .boxes = with_axis(with_axis(inputs[0], 0, 3), 2, 4),
        .scores = with_axis(with_axis(inputs[1], 0, 2), 2, 3),
        .groups = with_axis(inputs[2], 0, 2),
        .valid_count = with_axis(inputs[3], 0, 1),
        .thresholds = with_axis(inputs[4], 0, 2),
        .out = {.indices = with_axis(outputs[0], 0, 2),
                .count = with_axis(outputs[1], 0, 1),
                .scores = with_axis(outputs[2], 0, 2)},
        .watch = watch,
    };
    if (!desc->max_output.is_set)
        d.desc.max_output.value = d.scores.layout.shape[1];
    return detect_in_its_precision(&d);
}
