// One call on host arrays, by a plan that the device keeps.
#include "api/helpers/arrays.h"

#include "api/core/objects.h"
#include "api/ops/operations.h"

static bool is_given(const tamis_array *arrays, size_t count, size_t i)
{
    return i < count && arrays[i].layout.dtype != TAMIS_NONE;
}

static tamis_status require_data(const tamis_array *array, const char *name)
{
    if (!array->data && tms_layout_elements(&array->layout) > 0)
        return INVALID("%s has no data", name);
    return TAMIS_OK;
}

tamis_status tms_check_outputs(tamis_op op, const tamis_array *outputs, size_t count)
{
    uint64_t bytes[MAX_INPUTS] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!is_given(outputs, count, i))
            continue;
        TRY(tamis_layout_bytes(&outputs[i].layout, &bytes[i]));
        TRY(require_data(&outputs[i], tamis_op_output_name(op, i)));
        for (size_t other = 0; other < i; other++) {
            if (ranges_overlap((uintptr_t)outputs[i].data, bytes[i], (uintptr_t)outputs[other].data,
                               bytes[other]))
                return INVALID("output %s overlaps %s", tamis_op_output_name(op, i),
                               tamis_op_output_name(op, other));
        }
    }
    return TAMIS_OK;
}

static tamis_status check_arrays(const Problem *problem, const tamis_array *inputs,
                                 size_t input_count, const tamis_array *outputs,
                                 size_t output_count)
{
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        if (is_given(inputs, input_count, i))
            TRY(require_data(&inputs[i], problem->operation->inputs[i].name));
        if (!is_given(outputs, output_count, i))
            continue;
        const char *name = tamis_op_output_name(problem->op, i);
        if (!name || problem->outputs[i].dtype == TAMIS_NONE)
            return INVALID("%s is given, but this description does not produce it",
                           name ? name : "a surplus output");
        TRY(tms_layout_expect(&outputs[i].layout, &problem->outputs[i], name));
    }
    return tms_check_outputs(problem->op, outputs, output_count);
}

tamis_status tamis_compute(tamis_device *device, tamis_op op, const void *desc,
                           const tamis_array *inputs, size_t input_count,
                           const tamis_array *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(inputs);
    REQUIRE_ARGUMENT(outputs);
    if (input_count > MAX_INPUTS || output_count > MAX_INPUTS)
        return INVALID("no operation has %zu inputs and %zu outputs", input_count, output_count);
    tamis_layout layouts[MAX_INPUTS];
    const void *sources[MAX_INPUTS];
    void *targets[MAX_INPUTS];
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        layouts[i] = i < input_count ? inputs[i].layout : (tamis_layout){0};
        sources[i] = is_given(inputs, input_count, i) ? inputs[i].data : NULL;
        targets[i] = is_given(outputs, output_count, i) ? outputs[i].data : NULL;
    }
    Problem problem;
    TRY(tms_problem_init(&problem, op, desc, layouts, input_count));
    TRY(tms_blame(problem.operation->info.name,
                  check_arrays(&problem, inputs, input_count, outputs, output_count)));
    REQUIRE_ARGUMENT(device);

    tamis_plan *plan = tms_find_kept_plan(device, &problem);
    tamis_status status = TAMIS_OK;
    if (!plan) {
        const tamis_plan_desc wanted = TAMIS_DESC(tamis_plan_desc, .op = op, .op_desc = desc,
                                                  .inputs = layouts, .input_count = input_count);
        TRY(tamis_plan_create(device, &wanted, &plan));
        if (problem.operation->sizes_always_vary)
            status = tamis_plan_build_for_all_sizes(plan);
        if (status == TAMIS_OK)
            tms_keep_plan(plan);
    }
    if (status == TAMIS_OK)
        status = tamis_plan_compute(plan, sources, MAX_INPUTS, targets, MAX_INPUTS);
    tamis_plan_destroy(plan);
    return status;
}
