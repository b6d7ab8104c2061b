#include "api/ops/operation.h"

#include "api/base/float_mode.h"
#include "api/base/import.h"
#include "api/ops/gather/gather.h"
#include "api/ops/nms/nms.h"
#include "api/ops/pool/pool.h"
#include "api/ops/topk/topk.h"

#include <stdlib.h>
#include <string.h>

#define SIZES(type, last_field_at_first) sizeof(type), SIZE_THROUGH(type, last_field_at_first)
#define POOL_SIZES SIZES(tamis_pool_desc, index_dtype)
#define TOPK_SIZES SIZES(tamis_topk_desc, index_dtype)
#define NMS_SIZES SIZES(tamis_nms_desc, index_dtype)
#define MULTICLASS_SIZES SIZES(tamis_multiclass_nms_desc, logits)
#define PEAKS_SIZES SIZES(tamis_local_peaks_desc, kernel)
#define GATHER_SIZES SIZES(tamis_gather_desc, out_of_range)
#define SLICES_SIZES SIZES(tamis_gather_slices_desc, out_of_range)

// clang-format off
static const Operation operations[] = {
    [TAMIS_OP_MAX_POOL] = {"max_pool", POOL_SIZES, 1, {"x"}, {"y", "indices"},
                           tms_pool_infer, tms_pool_plan, tms_pool_variants},
    [TAMIS_OP_AVG_POOL] = {"avg_pool", POOL_SIZES, 1, {"x"}, {"y"},
                           tms_pool_infer, tms_pool_plan, tms_pool_variants},
    [TAMIS_OP_TOPK] = {"topk", TOPK_SIZES, 1, {"x", "valid_count"},
                       {"values", "indices", "count", "quotients", "remainders"},
                       tms_topk_infer, tms_topk_plan, tms_topk_variants},
    [TAMIS_OP_NMS] = {"nms", NMS_SIZES, 2,
                      {"boxes", "scores", "groups", "valid_count", "thresholds"},
                      {"indices", "count", "scores"},
                      tms_nms_infer, tms_nms_plan, tms_nms_variants},
    [TAMIS_OP_GATHER] = {"gather", GATHER_SIZES, 2, {"x", "indices"}, {"y"},
                         tms_gather_infer, tms_gather_plan, tms_gather_variants,
                         tms_gather_expect_padding},
    [TAMIS_OP_GATHER_ELEMENTS] = {"gather_elements", GATHER_SIZES, 2,
                                  {"x", "indices"}, {"y"},
                                  tms_gather_infer, tms_gather_plan, tms_gather_variants,
                                  tms_gather_expect_padding},
    [TAMIS_OP_GATHER_ND] = {"gather_nd", GATHER_SIZES, 2, {"x", "indices"}, {"y"},
                            tms_gather_infer, tms_gather_plan, tms_gather_variants,
                            tms_gather_expect_padding},
    [TAMIS_OP_GATHER_SLICES] = {"gather_slices", SLICES_SIZES, 2,
                                {"x", "indices"}, {"y"},
                                tms_gather_infer, tms_gather_plan, tms_gather_variants,
                                tms_gather_expect_padding},
    [TAMIS_OP_MULTICLASS_NMS] = {"multiclass_nms", MULTICLASS_SIZES, 2,
                                 {"boxes", "scores", "objectness", "valid_count", "thresholds",
                                  "anchors"},
                                 {"indices", "count", "scores", "classes", "boxes", "truncated"},
                                 tms_multiclass_nms_infer, tms_nms_plan, tms_nms_variants},
    [TAMIS_OP_LOCAL_PEAKS] = {"local_peaks", PEAKS_SIZES, 1, {"x"}, {"y"},
                              tms_peaks_infer, tms_peaks_plan, tms_pool_variants},
};
// clang-format on

static const Operation *find_operation(tamis_op op)
{
    return op > 0 && op < COUNT_OF(operations) ? &operations[op] : NULL;
}

const char *tamis_op_name(tamis_op op)
{
    return find_operation(op) ? operations[op].name : NULL;
}

const char *tamis_op_input_name(tamis_op op, size_t index)
{
    return find_operation(op) && index < MAX_TENSORS ? operations[op].inputs[index] : NULL;
}

const char *tamis_op_output_name(tamis_op op, size_t index)
{
    return find_operation(op) && index < MAX_TENSORS ? operations[op].outputs[index] : NULL;
}

const char *tamis_op_variant_name(tamis_op op, size_t index)
{
    if (!find_operation(op))
        return NULL;
    const Variant *variant = operations[op].variants;
    for (; variant->name && index > 0; index--)
        variant++;
    return variant->name;
}

static tamis_status import_inputs(Problem *problem, const tamis_layout *inputs, size_t count)
{
    const Operation *operation = problem->operation;
    if (count > MAX_TENSORS || (count > 0 && !inputs))
        return INVALID("the list of %zu inputs is too long, or NULL", count);
    for (int i = 0; i < MAX_TENSORS; i++) {
        bool given = (size_t)i < count && inputs[i].dtype != TAMIS_NONE;
        if (given && !operation->inputs[i])
            return INVALID("input %d is given, but there is no such input", i);
        if (given)
            TRY(tms_layout_import(&problem->inputs[i], &inputs[i], operation->inputs[i]));
        else if (i < operation->required_inputs)
            return INVALID("input %s is missing", operation->inputs[i]);
    }
    return TAMIS_OK;
}

static tamis_status validate(Problem *problem, const void *desc, const tamis_layout *inputs,
                             size_t input_count)
{
    const Operation *operation = problem->operation;
    TRY(tms_import(&problem->desc, operation->desc_size, operation->first_desc_size, desc));
    TRY(import_inputs(problem, inputs, input_count));
    TRY(operation->infer(problem));
    for (int i = 0; i < MAX_TENSORS; i++) {
        if (problem->outputs[i].dtype == TAMIS_NONE)
            continue;
        tamis_layout dense = tms_layout_dense(&problem->outputs[i]);
        TRY(tms_layout_import(&problem->outputs[i], &dense, operation->outputs[i]));
    }
    return TAMIS_OK;
}

tamis_status tms_problem_init(Problem *problem, tamis_op op, const void *desc,
                              const tamis_layout *inputs, size_t input_count)
{
    *problem = (Problem){.op = op, .operation = find_operation(op)};
    if (!problem->operation)
        return INVALID("op is %d, which is not an operation", op);
    const fenv_t callers = enter_default_float_mode();
    return tms_blame(problem->operation->name,
                     leave_float_mode(&callers, validate(problem, desc, inputs, input_count)));
}

tamis_status tamis_infer(tamis_op op, const void *desc, const tamis_layout *inputs,
                         size_t input_count, tamis_layout *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(outputs);
    Problem problem;
    TRY(tms_problem_init(&problem, op, desc, inputs, input_count));
    for (size_t i = output_count; i < MAX_TENSORS; i++) {
        if (problem.outputs[i].dtype != TAMIS_NONE)
            return INVALID("%s: there is room for %zu outputs, which leaves out %s",
                           problem.operation->name, output_count, problem.operation->outputs[i]);
    }
    for (size_t i = 0; i < output_count; i++)
        outputs[i] = i < MAX_TENSORS ? tms_layout_dense(&problem.outputs[i]) : (tamis_layout){0};
    return TAMIS_OK;
}

tamis_status tms_problem_plan(const Problem *problem, const Limits *limits, const char *variant,
                              LaunchList *list)
{
    const Operation *operation = problem->operation;
    Planner planner = tms_planner(limits, operation->variants);
    if (variant) {
        const Variant *row = operation->variants;
        while (row->name && strcmp(row->name, variant) != 0)
            row++;
        if (!row->name)
            return INVALID("%s: there is no variant \"%s\"", operation->name, variant);
        planner.forced = row;
    }
    operation->plan(&planner, problem);
    if (planner.status != TAMIS_OK) {
        free(planner.list.launches);
        return tms_blame(operation->name, planner.status);
    }
    *list = planner.list;
    if (!list->variant)
        list->variant = "empty";
    return TAMIS_OK;
}
