// Adds launches to a plan, within the device's limits and clear of its watchdog.
#include "api/ops/common/planner.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LAUNCHES = 1 << 17 };
enum { STEPS_AT_LEAST = 8, STEPS_TO_LAUNCH = 1 << 17 };

static int64_t room_in_batch(const Planner *planner)
{
    return planner->limits.batch_steps - STEPS_TO_LAUNCH;
}

int64_t tms_serial_budget(const Planner *planner)
{
    return min64(planner->limits.loop_budget, room_in_batch(planner) / BUSY_LANES);
}

static tamis_status check_launch(const Planner *planner, const Launch *launch)
{
    const char *name = launch->kind == LAUNCH_GEMV ? "gemv" : launch->kernel.code->name;
    if (launch->groups > INT32_MAX)
        return UNSUPPORTED("kernel %s needs more than 2^31 groups", name);
    if (!is_on_cpu(planner) && launch->steps > room_in_batch(planner) / BUSY_LANES)
        return UNSUPPORTED("kernel %s needs %" PRId64 " steps in a row, but the device's watchdog "
                           "allows %" PRId64,
                           name, launch->steps, room_in_batch(planner) / BUSY_LANES);
    for (int i = 0; i < MAX_BINDINGS; i++) {
        if (launch->bindings[i].size > planner->binding_room)
            return UNSUPPORTED("kernel %s needs %" PRId64 " bytes in one binding, but the device "
                               "allows %" PRId64,
                               name, launch->bindings[i].size, planner->binding_room);
    }
    return TAMIS_OK;
}

static tamis_status append(Planner *planner, Launch launch)
{
    LaunchList *list = &planner->list;
    if (list->count == MAX_LAUNCHES)
        return UNSUPPORTED("this needs more than %d launches, to keep within the device's watchdog "
                           "and its bindings of %" PRId64 " bytes",
                           MAX_LAUNCHES, planner->limits.binding_bytes);
    if (list->count == list->capacity) {
        int capacity = list->capacity ? 2 * list->capacity : 4;
        Launch *larger = realloc(list->launches, (size_t)capacity * sizeof *larger);
        if (!larger)
            return OUT_OF_MEMORY();
        list->launches = larger;
        list->capacity = capacity;
    }
    int64_t cost =
        STEPS_TO_LAUNCH + max64(launch.groups * launch.kernel.group_size * launch.mean_steps,
                                (is_on_cpu(planner) ? 1 : BUSY_LANES) * launch.steps);
    launch.starts_batch = planner->batch_steps_used + cost > planner->limits.batch_steps;
    planner->batch_steps_used = cost + (launch.starts_batch ? 0 : planner->batch_steps_used);
    list->steps += cost;
    list->launches[list->count++] = launch;
    return TAMIS_OK;
}

void tms_add_launch(Planner *planner, Launch launch, const void *params, size_t params_size)
{
    if (planner->status == TAMIS_OK)
        planner->status = check_launch(planner, &launch);
    if (planner->status != TAMIS_OK || launch.groups == 0)
        return;
    memcpy(launch.params, params, params_size);
    launch.steps = max64(launch.steps, STEPS_AT_LEAST);
    launch.mean_steps = launch.mean_steps ? min64(launch.mean_steps, launch.steps) : launch.steps;
    int64_t lanes = max64(room_in_batch(planner) / launch.mean_steps, BUSY_LANES);
    int64_t all = launch.groups;
    int64_t each = divide_up(all, divide_up(all, lanes / launch.kernel.group_size));
    for (; launch.first_group < all && planner->status == TAMIS_OK; launch.first_group += each) {
        launch.groups = min64(each, all - launch.first_group);
        planner->status = append(planner, launch);
    }
}
