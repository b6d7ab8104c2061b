// NMS is planned as multiclass NMS of one class, with groups in place of objectness.
#ifndef TMS_OPS_NMS_H
#define TMS_OPS_NMS_H

#include "api/ops/common/operation.h"

enum {
    NMS_BOXES,
    NMS_SCORES,
    NMS_GROUPS,
    NMS_VALID_COUNT,
    NMS_THRESHOLDS,
    NMS_ANCHORS,
    NMS_INPUTS
};
enum { NMS_OBJECTNESS = NMS_GROUPS };
enum { KEPT_INDICES, KEPT_COUNT, KEPT_SCORES, KEPT_CLASSES, KEPT_BOXES, KEPT_TRUNCATED };

// The description of either operation, as that of multiclass NMS.
tamis_multiclass_nms_desc tms_nms_settings(const Problem *problem);

static inline int64_t numbers_in_box(const tamis_multiclass_nms_desc *desc)
{
    return desc->box_format == TAMIS_BOX_ROTATED ? 5 : 4;
}

typedef enum {
    IN_F32,
    WIDE_SCORES, // the same, but scores are f64. They are only ordered, which needs no arithmetic
    IN_F64,      // every input is widened to it
} NmsPrecision;

// `cause` may be NULL. It gets the input that calls for IN_F64.
NmsPrecision tms_nms_precision(const Problem *problem, int *cause);

void tms_nms_plan(Planner *planner, const Problem *problem);

extern const Variant tms_nms_variants[];
extern const Operation tms_nms, tms_multiclass_nms;

#endif
