#include "api/ops/operations.h"

#include "api/ops/gather/gather.h"
#include "api/ops/nms/nms.h"
#include "api/ops/pool/pool.h"
#include "api/ops/masks/masks.h"
#include "api/ops/roi/roi.h"
#include "api/ops/sample/sample.h"
#include "api/ops/topk/topk.h"
#include "api/ops/unpool/unpool.h"

static const Operation *const operations[] = {
    &tms_max_pool,       &tms_avg_pool,   &tms_local_peaks,     &tms_topk,      &tms_nms,
    &tms_multiclass_nms, &tms_gather,     &tms_gather_elements, &tms_gather_nd, &tms_gather_slices,
    &tms_roi_align,      &tms_max_unpool, &tms_instance_masks,  &tms_sample,
};

static const Operation *find_operation(tamis_op op)
{
    for (int i = 0; i < COUNT_OF(operations); i++) {
        if (operations[i]->op == op)
            return operations[i];
    }
    return NULL;
}

const tamis_op_info *tamis_op_get_info(tamis_op op)
{
    const Operation *operation = find_operation(op);
    return operation ? &operation->info : NULL;
}

static const tamis_tensor_info *nth_tensor(const tamis_tensor_info *tensors, size_t room,
                                           size_t index)
{
    return index < room && tensors[index].name ? &tensors[index] : NULL;
}

const tamis_tensor_info *tamis_op_input(tamis_op op, size_t index)
{
    const Operation *operation = find_operation(op);
    return operation ? nth_tensor(operation->inputs, MAX_INPUTS, index) : NULL;
}

const tamis_tensor_info *tamis_op_output(tamis_op op, size_t index)
{
    const Operation *operation = find_operation(op);
    return operation ? nth_tensor(operation->outputs, MAX_OUTPUTS, index) : NULL;
}

const tamis_attribute_info *tamis_op_attribute(tamis_op op, size_t index)
{
    const Operation *operation = find_operation(op);
    for (size_t i = 0; operation && operation->attributes[i].name; i++) {
        if (i == index)
            return &operation->attributes[i];
    }
    return NULL;
}

static const Variant *nth_variant(tamis_op op, size_t index)
{
    const Operation *operation = find_operation(op);
    for (size_t i = 0; operation && operation->variants[i].name; i++) {
        if (i == index)
            return &operation->variants[i];
    }
    return NULL;
}

const char *tamis_op_name(tamis_op op)
{
    const tamis_op_info *info = tamis_op_get_info(op);
    return info ? info->name : NULL;
}

const char *tamis_op_input_name(tamis_op op, size_t index)
{
    const tamis_tensor_info *input = tamis_op_input(op, index);
    return input ? input->name : NULL;
}

const char *tamis_op_output_name(tamis_op op, size_t index)
{
    const tamis_tensor_info *output = tamis_op_output(op, index);
    return output ? output->name : NULL;
}

const char *tamis_op_variant_name(tamis_op op, size_t index)
{
    const Variant *variant = nth_variant(op, index);
    return variant ? variant->name : NULL;
}

int32_t tamis_op_variant_family(tamis_op op, size_t index)
{
    const Variant *variant = nth_variant(op, index);
    return variant ? variant->family : -1;
}

tamis_status tms_problem_init(Problem *problem, tamis_op op, const void *desc,
                              const tamis_layout *inputs, size_t input_count)
{
    const Operation *operation = find_operation(op);
    if (!operation)
        return INVALID("op is %d, which is not an operation", op);
    return tms_problem_create(problem, operation, desc, inputs, input_count);
}

tamis_status tamis_infer(tamis_op op, const void *desc, const tamis_layout *inputs,
                         size_t input_count, tamis_layout *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(outputs);
    Problem problem;
    TRY(tms_problem_init(&problem, op, desc, inputs, input_count));
    for (size_t i = output_count; i < MAX_OUTPUTS; i++) {
        if (problem.outputs[i].dtype != TAMIS_NONE)
            return INVALID("%s: there is room for %zu outputs, which leaves out %s",
                           tamis_op_name(op), output_count, tamis_op_output_name(op, i));
    }
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = i < MAX_OUTPUTS ? tms_layout_dense(&problem.outputs[i]) : (tamis_layout){0};
    return TAMIS_OK;
}
