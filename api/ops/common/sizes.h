// The same problem at other sizes.
#ifndef TMS_OPS_COMMON_SIZES_H
#define TMS_OPS_COMMON_SIZES_H

#include "api/ops/common/operation.h"

// A size of -1 stays as it is. Views keep the order of their axes, and their gaps.
tamis_status tms_problem_resize(const Problem *problem, const int64_t sizes[FREE_SIZES],
                                Problem *resized);

typedef tamis_status (*VisitProblem)(const Problem *problem, void *context);

// Visits it at enough sizes to meet every kernel that a planner would choose, until a visit fails.
tamis_status tms_visit_sizes(const Problem *problem, VisitProblem visit, void *context);

#endif
