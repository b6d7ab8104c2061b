#include "api/ops/topk/topk.h"

#include "api/ops/rules.h"

int tms_topk_axis(const Problem *problem)
{
    const tamis_optional_int *axis = &problem->desc.topk.axis;
    int64_t given = axis->is_set ? axis->value : -1;
    return (int)(given < 0 ? given + problem->inputs[0].rank : given);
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
    return tms_resolve_index_type(desc->index_dtype, desc->first_index + x->shape[axis] - 1,
                                  &indices->dtype);
}
