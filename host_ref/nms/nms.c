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
    bool computes_scores = inputs[TAMIS_HEAD_OBJECTNESS].layout.dtype != TAMIS_NONE ||
                           desc->logits || desc->soft || desc->softmax ||
                           inputs[TAMIS_HEAD_SCORES].layout.rank > 3 ||
                           inputs[TAMIS_HEAD_CLASS_THRESHOLDS].layout.dtype != TAMIS_NONE;
    bool is_in_f64 = is_f64(&inputs[TAMIS_HEAD_ANCHORS]) ||
                     is_f64(&inputs[TAMIS_HEAD_OBJECTNESS]) || is_f64(&inputs[TAMIS_HEAD_ANGLES]);
    for (int level = 0; level < TAMIS_MAX_LEVELS; level++)
        is_in_f64 |= is_f64(&inputs[TAMIS_HEAD_LEVEL(level)]) ||
                     (is_f64(&inputs[TAMIS_HEAD_LEVEL(level) + 1]) && computes_scores);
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
