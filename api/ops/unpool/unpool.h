#ifndef TMS_OPS_UNPOOL_H
#define TMS_OPS_UNPOOL_H

#include "api/ops/common/operation.h"

enum { UNPOOL_X, UNPOOL_INDICES };

void tms_unpool_plan(Planner *planner, const Problem *problem);

extern const Variant tms_unpool_variants[];
extern const Operation tms_max_unpool;

#endif
