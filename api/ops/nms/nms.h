#ifndef TMS_OPS_NMS_H
#define TMS_OPS_NMS_H

#include "api/ops/operation.h"

enum { NMS_BOXES, NMS_SCORES, NMS_GROUPS };
enum { NMS_INDICES, NMS_COUNT };

tamis_status tms_nms_infer(Problem *problem);
void tms_nms_plan(Planner *planner, const Problem *problem);

extern const Variant tms_nms_variants[];

#endif
