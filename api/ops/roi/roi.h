#ifndef TMS_OPS_ROI_H
#define TMS_OPS_ROI_H

#include "api/ops/common/operation.h"

enum { ROI_X, ROI_BOXES, ROI_BATCH_INDICES };

void tms_roi_plan(Planner *planner, const Problem *problem);

extern const Variant tms_roi_variants[];
extern const Operation tms_roi_align;

#endif
