// All four gathers are lowered to one job, which other planners also use to copy a view.
#ifndef TMS_OPS_GATHER_H
#define TMS_OPS_GATHER_H

#include "api/ops/common/operation.h"
#include "api/ops/common/tiling.h"

enum { GATHER_X, GATHER_INDICES, GATHER_Y };

// An axis of x on which an index chooses the start.
typedef struct {
    int64_t size;
    int64_t last_start;
    int64_t x_stride;
} IndexedAxis;

// For each point p of `space`: y[p] = x[p + the sum of start * x_stride over `axes`], where the
// starts are the index vector at indices[p].
typedef struct {
    Space space;
    Place x, indices, y;
    int64_t element_bytes;
    int64_t index_bytes;
    int axis_count;
    IndexedAxis axes[TAMIS_MAX_RANK];
    int64_t vector_stride; // between the components of an index vector
    bool wraps;
    bool has_padding;     // an index of -1 gives zeros
    int32_t out_of_range; // TAMIS_OUT_OF_RANGE_*, resolved
} GatherJob;

// Validates a gather. The job is meaningful only if y is not empty.
tamis_status tms_gather_lower(const Problem *problem, GatherJob *job, tamis_layout *y);

void tms_gather_plan(Planner *planner, const Problem *problem);
void tms_plan_gather_job(Planner *planner, const GatherJob *job);

// `space` has strides for GATHER_X and GATHER_Y.
void tms_plan_copy(Planner *planner, const Space *space, int64_t element_bytes, Place from,
                   Place to);

extern const Variant tms_gather_variants[];
extern const Operation tms_gather, tms_gather_elements, tms_gather_nd, tms_gather_slices;

#endif
