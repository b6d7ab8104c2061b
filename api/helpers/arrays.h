// What the helpers share for tensors in the caller's memory.
#ifndef TMS_HELPERS_ARRAYS_H
#define TMS_HELPERS_ARRAYS_H

#include <stdbool.h>
#include <tamis/tamis.h>

// Those that are given must have their data, and not overlap each other.
tamis_status tms_check_outputs(tamis_op op, const tamis_array *outputs, size_t count);

// For a tensor that has its buffer to itself: one copy is faster than one for each row.
tamis_status tms_upload_with_gaps(const tamis_tensor *tensor, tamis_stream *stream,
                                  const void *data);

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
