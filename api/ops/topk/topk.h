#ifndef TMS_OPS_TOPK_H
#define TMS_OPS_TOPK_H

#include "api/ops/operation.h"
#include "api/ops/tiling.h"

enum { TOPK_X, TOPK_RESULT };

// The best k of each row. No size is 0.
typedef struct {
    Space rows;
    Place x, values, indices;
    int64_t element_bytes;
    KeyFormat key;
    int64_t row_size;
    int64_t step; // between the elements of a row, in x and in the result
    int64_t result_step;
    int64_t k;
    // 0 asks for no indices, and for dense rows of entries (see shaders/topk/entry.h) as `values`.
    int64_t index_bytes;
    int64_t first_index;
} TopkJob;

static inline int64_t entry_bytes(const TopkJob *job)
{
    return job->element_bytes == 8 ? 16 : 8;
}

tamis_status tms_topk_infer(Problem *problem);
int tms_topk_axis(const Problem *problem);
void tms_topk_plan(Planner *planner, const Problem *problem);

// For a job where one row of x, of the result and of entries each fit a binding.
void tms_plan_topk_rows(Planner *planner, const TopkJob *job);

extern const Variant tms_topk_variants[];

#endif
