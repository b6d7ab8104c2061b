// Local peaks: max pooling into y, then a comparison of y with x.
#include "api/ops/pool/job.h"

#include "kernels.h"

Problem tms_peaks_as_max_pool(const Problem *peaks)
{
    Problem pool = *peaks;
    pool.op = TAMIS_OP_MAX_POOL;
    pool.desc.pool = (tamis_pool_desc){.layout = peaks->desc.peaks.layout,
                                       .kernel = peaks->desc.peaks.kernel,
                                       .padding = TAMIS_PADDING_SAME_UPPER};
    return pool;
}

void tms_peaks_plan(Planner *planner, const Problem *problem)
{
    const tamis_layout *x = &problem->inputs[0], *y = &problem->outputs[0];
    if (tms_layout_elements(y) == 0)
        return;
    const Problem pool = tms_peaks_as_max_pool(problem);
    tms_pool_plan(planner, &pool);

    Space space = {0};
    for (int i = 0; i < x->rank; i++)
        tms_space_append(&space, (Dim){x->shape[i], {x->strides[i], y->strides[i]}});
    int64_t bytes = bytes_of(x->dtype);
    PointParams params = {.key = tms_key_format(x->dtype, true, false)};
    // The lowest element is negative, or else an unsigned 0 with no mask to undo.
    params.filler_high = tms_lowest_key(&params.key) ^ params.key.flip ^ params.key.negative_mask;
    tms_plan_points(planner, &space, (KernelKey){&tms_kernel_pool_peaks, 0, {(uint32_t)bytes}},
                    (PointTensor[MAX_BINDINGS]){{input_place(0), POOL_X, bytes},
                                                {output_place(0), POOL_Y, bytes}},
                    params);
}
