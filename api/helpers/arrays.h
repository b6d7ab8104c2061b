// Checks on tensors in the caller's memory.
#ifndef TMS_HELPERS_ARRAYS_H
#define TMS_HELPERS_ARRAYS_H

#include <tamis/tamis.h>

// Those that are given must have their data, and not overlap each other.
tamis_status tms_check_outputs(tamis_op op, const tamis_array *outputs, size_t count);

#endif
