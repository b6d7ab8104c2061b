// The operations by their numbers.
#ifndef TMS_OPS_OPERATIONS_H
#define TMS_OPS_OPERATIONS_H

#include "api/ops/common/operation.h"

// As tms_problem_create(), for one of the public operations.
tamis_status tms_problem_init(Problem *problem, tamis_op op, const void *desc,
                              const tamis_layout *inputs, size_t input_count);

#endif
