#include "api/ops/topk/topk.h"

#include "api/ops/rules.h"

#include <math.h>

int tms_topk_axis(const Problem *problem)
{
    const tamis_optional_int *axis = &problem->desc.topk.axis;
    int64_t given = axis->is_set ? axis->value : -1;
    return (int)(given < 0 ? given + problem->inputs[0].rank : given);
}

// A threshold or a valid_count adds the output count, shaped as x without the axis.
static tamis_status infer_count(Problem *problem, int axis)
{
    const tamis_optional_float *threshold = &problem->desc.topk.threshold;
    const tamis_layout *x = &problem->inputs[0], *valid_count = &problem->inputs[TOPK_VALID_COUNT];
    tamis_layout count = {TAMIS_I32, x->rank - 1};
    for (int i = 0; i < count.rank; i++)
        count.shape[i] = x->shape[i + (i >= axis)];
    TRY(tms_require_optional("threshold", threshold->value != 0, threshold->is_set));
    if (isnan(threshold->value))
        return INVALID("threshold is NaN, but must be a number");
    if (threshold->is_set)
        TRY(tms_require_type("with a threshold, x", x->dtype, FLOAT_TYPES));
    if (valid_count->dtype != TAMIS_NONE) {
        TRY(tms_require_type("valid_count", valid_count->dtype, TYPE_BIT(TAMIS_I32)));
        TRY(tms_require_shape("valid_count", valid_count, "x", count.rank, count.shape));
    }
    if (!threshold->is_set && valid_count->dtype == TAMIS_NONE)
        return TAMIS_OK;
    problem->outputs[TOPK_COUNT] = count;
    problem->is_padded[TOPK_INDICES] = problem->is_padded[TOPK_QUOTIENTS] =
        problem->is_padded[TOPK_REMAINDERS] = true;
    return tms_require_range("with a count, k", problem->desc.topk.k, 0, INT32_MAX);
}

static tamis_status infer_split(Problem *problem)
{
    const tamis_optional_int *divisor = &problem->desc.topk.divisor;
    TRY(tms_require_optional("divisor", divisor->value != 0, divisor->is_set));
    if (!divisor->is_set)
        return TAMIS_OK;
    problem->outputs[TOPK_QUOTIENTS] = problem->outputs[TOPK_REMAINDERS] =
        problem->outputs[TOPK_INDICES];
    return tms_require_range("divisor", divisor->value, 1, INT32_MAX);
}

tamis_status tms_topk_infer(Problem *problem)
{
    const tamis_topk_desc *desc = &problem->desc.topk;
    const tamis_layout *x = &problem->inputs[0];
    TRY(tms_require_optional("axis", desc->axis.value != 0, desc->axis.is_set));
    TRY(tms_require_optional("partitions", desc->partitions.value != 0, desc->partitions.is_set));
    int axis;
    TRY(tms_resolve_axis(desc->axis.is_set ? desc->axis.value : -1, x, &axis));
    TRY(tms_require_range("k", desc->k, 0, INT64_MAX));
    if (desc->k > x->shape[axis])
        return INVALID("k is %" PRId64 ", but axis %d of x has %" PRId64 " elements", desc->k, axis,
                       x->shape[axis]);
    TRY(tms_require_range("order", desc->order, 0, TAMIS_ORDER_TOTAL));
    TRY(tms_require_range("first_index", desc->first_index, 0, INT64_MAX - MAX_EXTENT));
    if (desc->partitions.is_set)
        TRY(tms_require_range("partitions", desc->partitions.value, 1, INT64_MAX));

    tamis_layout *values = &problem->outputs[0], *indices = &problem->outputs[1];
    *values = *x;
    values->shape[axis] = desc->k;
    *indices = *values;
    TRY(tms_resolve_index_type(desc->index_dtype, desc->first_index + x->shape[axis] - 1,
                               &indices->dtype));
    TRY(infer_count(problem, axis));
    return infer_split(problem);
}
