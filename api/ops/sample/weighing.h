// What sampling and top-k's probabilities have in common.
#ifndef TMS_OPS_SAMPLE_WEIGHING_H
#define TMS_OPS_SAMPLE_WEIGHING_H

#include "api/ops/common/tiling.h"
#include "api/ops/sample/sample.h"

#include "shaders/sample/params.h"

// For the rows of `logits` along an axis.
static inline SampleParams describe_logits(Planner *planner, const tamis_layout *logits, int axis)
{
    enum { LONGEST_ROW = 1 << 30, SIZE_BITS_AT_FULL_PRECISION = 24 };
    int64_t size = logits->shape[axis];
    if (size > LONGEST_ROW)
        PLAN_UNSUPPORTED(planner, "a row has %" PRId64 " logits, but the limit is 2^30", size);
    if (planner->limits.truncates)
        PLAN_UNSUPPORTED(planner, "the device rounds towards zero, so its weights would differ "
                                  "from those of other devices");
    return (SampleParams){
        .size = (uint)min64(size, LONGEST_ROW),
        .logits_step = (uint)logits->strides[axis],
        .logits_bytes = (uint)bytes_of(logits->dtype),
        .logits_are_bf16 = logits->dtype == TAMIS_BF16,
        .lost_bits = (uint)max64(log2_up(size + 1) - SIZE_BITS_AT_FULL_PRECISION, 0),
    };
}

// The elements from a row's first to its last.
static inline int64_t span_along(const tamis_layout *layout, int axis)
{
    return max64(layout->shape[axis] - 1, 0) * layout->strides[axis] + 1;
}

#endif
