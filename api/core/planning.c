// Creates a plan: runs the planner, builds its kernels and uploads its parameter blocks.
#include "api/core/objects.h"

#include "api/base/float_mode.h"
#include "api/base/import.h"
#include "api/ops/common/sizes.h"
#include "api/ops/operations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Folds a grid that passes the limit of one axis into rows of equal length.
static tamis_status fold_grid(int64_t groups, int64_t limit, Dispatch *dispatch)
{
    int64_t rows = divide_up(groups, limit);
    if (rows > limit)
        return UNSUPPORTED("%" PRId64 " groups pass the device's limit of %" PRId64 " on each axis",
                           groups, limit);
    dispatch->groups = (uint32_t)groups;
    dispatch->grid[0] = (uint32_t)divide_up(groups, rows);
    dispatch->grid[1] = (uint32_t)rows;
    return TAMIS_OK;
}

// Lowers limits->group_size, and stops, at a kernel that cannot run with the size it was built for.
static tamis_status build_kernels(tamis_plan *plan, Limits *limits)
{
    free(plan->dispatches);
    plan->dispatches = calloc((size_t)plan->list.count + 1, sizeof *plan->dispatches);
    if (!plan->dispatches)
        return OUT_OF_MEMORY();
    for (int i = 0; i < plan->list.count; i++) {
        const Launch *launch = &plan->list.launches[i];
        Dispatch *dispatch = &plan->dispatches[i];
        dispatch->launch = launch;
        dispatch->plan_serial = plan->serial;
        dispatch->ends_batch = i == plan->list.count - 1 || launch[1].starts_batch;
        TRY(fold_grid(launch->groups, limits->groups_per_axis, dispatch));
        if (launch->kind == LAUNCH_GEMV) {
            TRY(backend_of(plan->device)->find_gemv(&dispatch->gemv));
            continue;
        }
        BuiltKernel kernel;
        TRY(tms_device_kernel(plan->device, &launch->kernel, &kernel));
        if (kernel.max_group_size < launch->kernel.group_size) {
            limits->group_size = kernel.max_group_size;
            return limits->group_size > 0 ? TAMIS_OK
                                          : UNSUPPORTED("the device has too few registers or too "
                                                        "little shared memory for kernel %s",
                                                        launch->kernel.code->name);
        }
        plan->has_cold_kernels |= kernel.is_cold;
        dispatch->kernel = kernel.handle;
    }
    return TAMIS_OK;
}

static tamis_status upload_page(tamis_plan *plan, int first, int count, void **page)
{
    tamis_device *device = plan->device;
    unsigned char *blocks = malloc((size_t)count * PARAMS_BYTES);
    if (!blocks)
        return OUT_OF_MEMORY();
    for (int i = 0; i < count; i++)
        memcpy(blocks + (size_t)i * PARAMS_BYTES, plan->list.launches[first + i].params,
               PARAMS_BYTES);
    void *handle;
    tamis_status status = backend_of(device)->buffer_create(
        device->handle, MEMORY_PARAMS, (uint64_t)count * PARAMS_BYTES, blocks, &handle);
    free(blocks);
    TRY(tms_device_note(device, status));
    *page = handle;
    for (int i = 0; i < count; i++) {
        plan->dispatches[first + i].params = handle;
        plan->dispatches[first + i].params_offset = (uint32_t)i * PARAMS_BYTES;
    }
    return TAMIS_OK;
}

static tamis_status upload_params(tamis_plan *plan)
{
    int count = plan->list.count, each = (int)plan->device->described.facts.params_blocks;
    plan->pages = calloc((size_t)divide_up(count, each) + 1, sizeof *plan->pages);
    if (!plan->pages)
        return OUT_OF_MEMORY();
    for (int first = 0; first < count; first += each)
        TRY(upload_page(plan, first, (int)min64(each, count - first), &plan->pages[first / each]));
    return TAMIS_OK;
}

static tamis_status replan(tamis_plan *plan, const Limits *limits, const char *variant)
{
    LaunchList list;
    TRY(tms_problem_plan(&plan->problem, limits, variant, &list));
    free(plan->list.launches);
    plan->list = list;
    return TAMIS_OK;
}

// Plans as the caller asks, or else as the tuning says for this class of shapes. A rule that does
// not fit this very problem is passed over.
static tamis_status choose(tamis_plan *plan, const tamis_plan_desc *desc, Limits *limits,
                           const char **variant)
{
    if (desc->max_group_size && desc->max_group_size < (uint64_t)limits->group_size)
        limits->group_size = (int64_t)desc->max_group_size;
    TRY(replan(plan, limits, *variant));
    snprintf(plan->shape_class, sizeof plan->shape_class, "%s/%s/%s",
             plan->problem.operation->info.name, plan->list.variant, plan->list.shape);
    const TuningRule *rule = tms_tuning_find(&plan->device->tuning, plan->shape_class);
    if (!rule || desc->variant || desc->max_group_size)
        return TAMIS_OK;
    Limits tuned = *limits;
    tuned.group_size =
        min64(tuned.group_size, rule->max_group_size ? rule->max_group_size : INT32_MAX);
    const char *chosen = rule->variant[0] ? rule->variant : NULL;
    tamis_status status = replan(plan, &tuned, chosen);
    if (status == TAMIS_OK) {
        *limits = tuned;
        *variant = chosen;
    }
    return status == TAMIS_OUT_OF_HOST_MEMORY ? status : TAMIS_OK;
}

static tamis_status choose_and_build(tamis_plan *plan, const tamis_plan_desc *desc)
{
    Limits limits = plan->device->limits;
    const char *variant = desc->variant;
    TRY(choose(plan, desc, &limits, &variant));
    for (;;) {
        int64_t planned_for = limits.group_size;
        TRY(build_kernels(plan, &limits));
        if (limits.group_size == planned_for)
            return TAMIS_OK;
        tamis_status status = replan(plan, &limits, variant);
        TRY(status == TAMIS_UNSUPPORTED ? replan(plan, &limits, desc->variant) : status);
    }
}

static tamis_status prepare_launches(tamis_plan *plan, const tamis_plan_desc *desc)
{
    TRY(choose_and_build(plan, desc));
    plan->has_forced_variant = desc->variant != NULL;
    plan->max_group_size = desc->max_group_size;
    for (int i = 0; i < plan->list.count; i++) {
        for (int binding = 0; binding < MAX_BINDINGS; binding++)
            plan->can_fault |= plan->list.launches[i].bindings[binding].slot == SLOT_FAULT;
    }
    return upload_params(plan);
}

// Kernels count in 32 bits. On the cpu device, the reference takes what is past that.
static tamis_status prepare_work(tamis_plan *plan, const tamis_plan_desc *desc)
{
    plan->is_reference = is_host(plan->device);
    if (plan->is_reference)
        return desc->variant ? UNSUPPORTED("the host device has no variants") : TAMIS_OK;
    tamis_status status = prepare_launches(plan, desc);
    if (status != TAMIS_UNSUPPORTED || desc->variant || !is_in_process(plan->device))
        return status;
    tms_log(plan->device, TAMIS_LOG_INFO, "the reference runs this, as for the kernels %s",
            tamis_last_error());
    free(plan->list.launches);
    plan->list = (LaunchList){0};
    plan->is_reference = true;
    return TAMIS_OK;
}

static tamis_status prepare(tamis_plan *plan, const tamis_plan_desc *desc)
{
    TRY(tms_device_check(plan->device));
    TRY(prepare_work(plan, desc));
    plan->info = (tamis_plan_info){
        .struct_size = sizeof plan->info,
        .launches = (uint32_t)plan->list.count,
        .scratch_bytes = (uint64_t)plan->list.scratch_bytes,
        .variant = plan->is_reference ? "reference" : plan->list.variant,
        .outputs = plan->outputs,
        .shape_class = plan->shape_class,
    };
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        plan->outputs[i] = tms_layout_dense(&plan->problem.outputs[i]);
        if (plan->outputs[i].dtype != TAMIS_NONE)
            plan->info.output_count = i + 1;
    }
    tms_scratch_add_plan(plan);
    return TAMIS_OK;
}

tamis_status tms_plan_create(tamis_device *device, const Problem *problem,
                             const tamis_plan_desc *desc, tamis_plan **plan)
{
    tamis_plan *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->references = 1;
    created->device = device;
    created->serial = tms_new_serial(device);
    created->problem = *problem;
    tms_retain(device, &device->references);
    const fenv_t callers = enter_default_float_mode();
    tamis_status status = leave_float_mode(&callers, prepare(created, desc));
    if (status == TAMIS_OK)
        *plan = created;
    else
        tamis_plan_destroy(created);
    return status;
}

tamis_status tamis_plan_create(tamis_device *device, const tamis_plan_desc *desc, tamis_plan **plan)
{
    REQUIRE_ARGUMENT(plan);
    *plan = NULL;
    REQUIRE_ARGUMENT(device);
    tamis_plan_desc ours;
    TRY(tms_import(&ours, sizeof ours, SIZE_THROUGH(tamis_plan_desc, variant), desc));
    Problem problem;
    TRY(tms_problem_init(&problem, ours.op, ours.op_desc, ours.inputs, ours.input_count));
    tamis_plan *created;
    TRY(tms_plan_create(device, &problem, &ours, &created));
    // Only a run can tell whether its indices are padded, and a run builds nothing.
    if (problem.operation->expect_padding && problem.operation->expect_padding(&problem)) {
        tamis_status status = tms_plan_create(device, &problem, &ours, &created->for_padding);
        if (status != TAMIS_OK) {
            tamis_plan_destroy(created);
            return status;
        }
    }
    tms_log(device, TAMIS_LOG_DEBUG,
            "planned %s as %s: %" PRIu32 " launches, %" PRIu64 " bytes of scratch",
            problem.operation->info.name, created->info.variant, created->info.launches,
            created->info.scratch_bytes);
    *plan = created;
    return TAMIS_OK;
}

static tamis_status build_for(const Problem *problem, void *data)
{
    const tamis_plan *plan = data;
    tamis_plan trial = {.device = plan->device, .problem = *problem};
    const tamis_plan_desc wishes = {.variant = plan->has_forced_variant ? plan->list.variant : NULL,
                                    .max_group_size = plan->max_group_size};
    tamis_status status = choose_and_build(&trial, &wishes);
    free(trial.dispatches);
    free(trial.list.launches);
    return status == TAMIS_UNSUPPORTED ? TAMIS_OK : status;
}

tamis_status tamis_plan_build_for_all_sizes(tamis_plan *plan)
{
    REQUIRE_ARGUMENT(plan);
    TRY(tms_device_check(plan->device));
    if (is_in_process(plan->device))
        return TAMIS_OK;
    const fenv_t callers = enter_default_float_mode();
    return leave_float_mode(&callers, tms_visit_sizes(&plan->problem, build_for, plan));
}
