#ifndef TMS_OPS_POOL_H
#define TMS_OPS_POOL_H

#include "api/ops/common/operation.h"

// The windows along one spatial axis, with every default and kind of padding resolved.
typedef struct {
    int64_t size, outputs;
    int64_t taps; // 0 for adaptive windows, which have no stride, dilation or padding
    int64_t stride, dilation;
    int64_t pad_begin, pad_end;
} WindowAxis;

static inline int first_spatial_axis(const tamis_pool_desc *desc)
{
    return desc->layout == TAMIS_CHANNELS_LAST ? 1 : 2;
}

// For a description that has been validated. `outputs` may be below 1, which is invalid.
WindowAxis tms_pool_window_axis(const Problem *problem, int spatial_axis);

void tms_pool_plan(Planner *planner, const Problem *problem);

// The max pooling that local peaks begin with.
Problem tms_peaks_as_max_pool(const Problem *peaks);
void tms_peaks_plan(Planner *planner, const Problem *problem);

extern const Variant tms_pool_variants[];
extern const Operation tms_max_pool, tms_avg_pool, tms_local_peaks;

#endif
