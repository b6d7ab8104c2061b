// What the variants of top-k share.
#ifndef TMS_OPS_TOPK_ROWS_H
#define TMS_OPS_TOPK_ROWS_H

#include "api/ops/topk/topk.h"

#include "shaders/topk/params.h"

// A tile of a job's rows, with the launch that would read x and write the result. Variants adapt
// copies of it.
typedef struct {
    const TopkJob *job;
    int64_t rows;
    TopkParams params;
    Launch launch;
} Rows;

enum { SOURCE, LIST, RESULT, INDICES };

static inline void add_step(Planner *planner, Rows step, const KernelCode *code,
                            uint32_t group_size, int64_t groups)
{
    step.launch.kernel.code = code;
    step.launch.kernel.group_size = group_size;
    step.launch.groups = groups;
    tms_add_launch(planner, step.launch, &step.params, sizeof step.params);
}

static inline bool rows_are_adjacent(const Rows *rows)
{
    return rows->job->rows.rank > 0 && rows->job->step != 1 && rows->params.walk[0].stride_x == 1;
}

Fit tms_topk_fit_cpu_columns(const Planner *planner, const void *data);
Fit tms_topk_fit_cpu_short(const Planner *planner, const void *data);
Fit tms_topk_fit_cpu_select(const Planner *planner, const void *data);
void tms_topk_plan_cpu_columns(Planner *planner, const void *data);
void tms_topk_plan_cpu_short(Planner *planner, const void *data);
void tms_topk_plan_cpu_select(Planner *planner, const void *data);

#endif
