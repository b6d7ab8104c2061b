// The cpu device: kernels that were compiled ahead of time, run on the caller's thread and a team.
#include "backends/plain/memory.h"

#include "api/base/float_mode.h"
#include "api/base/numbers.h"
#include "backends/cpu/forms.h"
#include "backends/cpu/processor.h"
#include "backends/cpu/system.h"
#include "backends/cpu/team.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    STEPS_FOR_A_THREAD =
        1 << 14, // some 10 us, below which sharing a launch costs more than it saves
    TASKS_PER_THREAD = 16,
    STEPS_IN_A_TASK = 1 << 22, // at most, where an interrupt may come between two
};

typedef struct {
    const DeviceFacts *facts;
    int set;    // of instructions
    Team *team; // NULL unless the library may start threads
} CpuDevice;

// The best build is the device. The others are there for a selector such as "cpu:baseline".
static tamis_status driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    const Processor processor = tms_find_processor();
    const Limits limits = {.buffer_bytes = PTRDIFF_MAX,
                           .binding_bytes = INT64_C(1) << 31,
                           .group_size = 1,
                           .groups_per_axis = INT32_MAX,
                           .threads = tms_count_usable_cores(),
                           .family = TAMIS_FAMILY_CPU,
                           .is_precompiled = true,
                           .has_f64 = true};
    for (int i = 0; i < processor.sets; i++) {
        facts[i] = (DeviceFacts){.type = TAMIS_DEVICE_CPU,
                                 .limits = limits,
                                 .binding_alignment = IMPORT_ALIGNMENT,
                                 .params_blocks = MAX_PARAMS_BLOCKS,
                                 .is_unlisted = i > 0,
                                 .imports_memory = true};
        snprintf(facts[i].name, sizeof facts[i].name, "%s", processor.name);
        snprintf(facts[i].driver, sizeof facts[i].driver, "tamis %s for %s", tamis_version(),
                 processor.set_names[processor.sets - 1 - i]);
    }
    *driver = NULL;
    *count = processor.sets;
    return TAMIS_OK;
}

static tamis_status device_open(void *driver, const DeviceFacts *facts, void **device)
{
    (void)driver;
    int helpers = facts->parallel_for ? 0 : (int)facts->limits.threads - 1;
    CpuDevice *created = malloc(sizeof *created);
    Team *team = created && helpers > 0 ? tms_team_create(helpers) : NULL;
    if (!created || (helpers > 0 && !team)) {
        free(created);
        return OUT_OF_MEMORY();
    }
    *created = (CpuDevice){facts, tms_find_processor().sets - 1 - facts->place, team};
    *device = created;
    return TAMIS_OK;
}

static void device_close(void *device)
{
    tms_team_destroy(((CpuDevice *)device)->team);
    free(device);
}

static void device_forked(void *device)
{
    const CpuDevice *self = device;
    if (self->team)
        tms_team_forget_helpers(self->team);
}

static tamis_status kernel_create(void *device, KernelBuild *build)
{
    (void)device;
    const NativeForm *form = tms_native_forms;
    while (form->key.code && !is_same_kernel(&form->key, build->key))
        form++;
    if (!form->key.code)
        return UNSUPPORTED("the cpu device has no such form of kernel %s", build->key->code->name);
    build->kernel = (void *)form;
    build->max_group_size = 1;
    return TAMIS_OK;
}

static void kernel_destroy(void *device, void *kernel)
{
    (void)device;
    (void)kernel;
}

typedef struct {
    NativeEntry *entry;
    char *bases[MAX_BINDINGS];
    uint32_t starts[MAX_BINDINGS];
    const void *params;
    int64_t first_group, groups, tasks;

    Interrupt *interrupt; // may be NULL
    const void *caller;   // that thread's own `work_at_hand`
    Counter is_interrupted;
} Work;

static TMS_THREAD_LOCAL Work *work_at_hand;

static bool is_interrupted(Work *work)
{
    if (!work->interrupt)
        return false;
    if (work->caller == &work_at_hand && work->interrupt->is_wanted(work->interrupt))
        counter_exchange(&work->is_interrupted, 1);
    return counter_read(&work->is_interrupted);
}

static void look_for_interrupt(void *work)
{
    is_interrupted(work);
}

int tms_cpu_is_interrupted(void)
{
    Work *work = work_at_hand;
    bool result = is_interrupted(work);
    work_at_hand = work; // the application's callback may have run other kernels
    return result;
}

static void run_task(void *context, size_t index)
{
    Work *work = context;
    if (index >= TASKS_PER_THREAD && is_interrupted(work))
        return;
    int64_t first = work->groups * (int64_t)index / work->tasks;
    int64_t end = work->groups * ((int64_t)index + 1) / work->tasks;
    work_at_hand = work;
    work->entry(work->bases[0], work->bases[1], work->bases[2], work->bases[3], work->starts,
                work->params, (uint32_t)(work->first_group + first),
                (uint32_t)(work->first_group + end));
}

// The application's threads may be in any mode.
static void run_lent_task(void *context, size_t index)
{
    const fenv_t callers = enter_default_float_mode();
    run_task(context, index);
    leave_float_mode(&callers, TAMIS_OK);
}

static void execute(void *device, const Dispatch *dispatch, Interrupt *interrupt)
{
    const CpuDevice *self = device;
    const DeviceFacts *facts = self->facts;
    const NativeForm *form = dispatch->kernel;
    const Launch *launch = dispatch->launch;
    int64_t steps = launch->groups * launch->steps;
    int64_t threads =
        min64(min64(launch->groups, facts->limits.threads), steps / STEPS_FOR_A_THREAD);
    int64_t tasks = max64(threads > 1 ? threads * TASKS_PER_THREAD : 1, steps / STEPS_IN_A_TASK);
    int set = self->set;
    while (!form->entries[set])
        set--;
    Work work = {.entry = form->entries[set],
                 .params = (const char *)dispatch->params + dispatch->params_offset,
                 .first_group = launch->first_group,
                 .groups = launch->groups,
                 .tasks = min64(launch->groups, tasks),
                 .interrupt = interrupt,
                 .caller = &work_at_hand};
    for (int i = 0; i < MAX_BINDINGS; i++) {
        work.bases[i] = (char *)dispatch->bindings[i].buffer + dispatch->bindings[i].offset;
        work.starts[i] = dispatch->bindings[i].remainder;
    }
    if (threads <= 1) {
        for (int64_t index = 0; index < work.tasks; index++)
            run_task(&work, (size_t)index);
    } else if (facts->parallel_for) {
        facts->parallel_for(facts->parallel_for_user, run_lent_task, &work, (size_t)work.tasks);
    } else {
        const Loop loop = {run_task, &work, (int)work.tasks, look_for_interrupt};
        tms_team_run(self->team, (int)threads - 1, &loop);
    }
}

const Backend tms_cpu_backend = {
    .name = "cpu",
    .driver_open = driver_open,
    .device_open = device_open,
    .device_close = device_close,
    .device_forked = device_forked,
    .kernel_create = kernel_create,
    .kernel_destroy = kernel_destroy,
    .execute = execute,
    AS_IN_PROCESS,
};
