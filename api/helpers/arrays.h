// What the helpers share for tensors in the caller's memory.
#ifndef TMS_HELPERS_ARRAYS_H
#define TMS_HELPERS_ARRAYS_H

#include <stdbool.h>
#include <tamis/tamis.h>

// Those that are given must have their data, and not overlap each other.
tamis_status tms_check_outputs(tamis_op op, const tamis_array *outputs, size_t count);

// After a bad index, every output is still delivered.
static inline bool has_outputs(tamis_status status)
{
    return status == TAMIS_OK || status == TAMIS_INDEX;
}

static inline tamis_status later_failure(tamis_status earlier, tamis_status later)
{
    return later != TAMIS_OK ? later : earlier;
}

#endif
