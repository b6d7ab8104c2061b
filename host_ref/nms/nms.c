// All arithmetic of NMS is in f64 if any of its operands is. Scores that are only compared are
// none.
#include "host_ref/nms/detection.h"

static bool is_f64(const tamis_array *array)
{
    return array->layout.dtype == TAMIS_F64;
}

ReferenceResult tms_reference_multiclass_nms(const tamis_multiclass_nms_desc *desc,
                                             const tamis_array *inputs, const tamis_array *outputs,
                                             Watch *watch)
{
    const tamis_array *boxes = &inputs[0], *scores = &inputs[1], *objectness = &inputs[2],
                      *anchors = &inputs[5];
    bool computes_scores = objectness->layout.dtype != TAMIS_NONE || desc->logits || desc->soft;
    bool is_in_f64 = is_f64(boxes) || is_f64(anchors) || is_f64(objectness) ||
                     (is_f64(scores) && computes_scores);
    return (is_in_f64 ? tms_reference_detect_f64 : tms_reference_detect_f32)(
        TAMIS_OP_MULTICLASS_NMS, desc, inputs, outputs, watch);
}

ReferenceResult tms_reference_nms(const tamis_nms_desc *desc, const tamis_array *inputs,
                                  const tamis_array *outputs, Watch *watch)
{
    bool is_in_f64 = is_f64(&inputs[0]) || (is_f64(&inputs[1]) && desc->soft);
    return (is_in_f64 ? tms_reference_detect_f64
                      : tms_reference_detect_f32)(TAMIS_OP_NMS, desc, inputs, outputs, watch);
}
