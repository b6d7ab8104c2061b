// What a device keeps between calls on host arrays, until its caller closes it.
#include "api/core/objects.h"

#include <stdlib.h>

static bool is_same_problem(const Problem *a, const Problem *b)
{
    // NOLINTBEGIN(bugprone-suspicious-memory-comparison,cert-*): equal bits are what is meant
    return a->operation == b->operation &&
           memcmp(&a->desc, &b->desc, a->operation->info.desc_size) == 0 &&
           memcmp(a->inputs, b->inputs, sizeof a->inputs) == 0;
    // NOLINTEND(bugprone-suspicious-memory-comparison,cert-*)
}

// Moves the plans before `place` down over it. The device's lock is held.
static void put_first(tamis_device *device, tamis_plan *plan, int place)
{
    for (; place > 0; place--)
        device->kept_plans[place] = device->kept_plans[place - 1];
    device->kept_plans[0] = plan;
    plan->references++;
}

tamis_plan *tms_find_kept_plan(tamis_device *device, const Problem *problem)
{
    tamis_plan *found = NULL;
    tms_mutex_lock(&device->lock);
    for (int i = 0; !found && i < KEPT_PLANS && device->kept_plans[i]; i++) {
        if (is_same_problem(&device->kept_plans[i]->problem, problem)) {
            found = device->kept_plans[i];
            put_first(device, found, i);
        }
    }
    tms_mutex_unlock(&device->lock);
    return found;
}

// A large plan's scratch goes only when the plan does.
void tms_keep_plan(tamis_plan *plan)
{
    tamis_device *device = plan->device;
    if (plan->is_large)
        return;
    tms_mutex_lock(&device->lock);
    tamis_plan *oldest = device->kept_plans[KEPT_PLANS - 1];
    put_first(device, plan, KEPT_PLANS - 1);
    tms_mutex_unlock(&device->lock);
    tamis_plan_destroy(oldest);
}

static void drop_staging(Workspace *workspace)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        tamis_buffer_destroy(workspace->staging[slot]);
        workspace->staging[slot] = NULL;
    }
}

static void destroy_workspace(Workspace *workspace)
{
    drop_staging(workspace);
    tamis_stream_destroy(workspace->stream);
    free(workspace->imports);
    free(workspace);
}

tamis_status tms_take_workspace(tamis_device *device, Workspace **workspace)
{
    tms_mutex_lock(&device->lock);
    *workspace = device->workspaces;
    if (*workspace)
        device->workspaces = (*workspace)->next;
    tms_mutex_unlock(&device->lock);
    if (*workspace)
        return TAMIS_OK;

    Workspace *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->imports = calloc(SLOT_COUNT, sizeof *created->imports);
    tamis_status status =
        created->imports ? tamis_stream_create(device, &created->stream) : OUT_OF_MEMORY();
    if (status == TAMIS_OK)
        *workspace = created;
    else
        destroy_workspace(created);
    return status;
}

void tms_return_workspace(tamis_device *device, Workspace *workspace)
{
    uint64_t bytes = 0;
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        bytes += workspace->staging[slot] ? workspace->staging[slot]->bytes : 0;
    if (bytes > LARGE_BYTES)
        drop_staging(workspace);
    tms_mutex_lock(&device->lock);
    bool is_kept = !device->is_closed;
    if (is_kept) {
        workspace->next = device->workspaces;
        device->workspaces = workspace;
    }
    tms_mutex_unlock(&device->lock);
    if (!is_kept)
        destroy_workspace(workspace);
}

void tms_drop_kept(tamis_device *device)
{
    tamis_plan *plans[KEPT_PLANS];
    tms_mutex_lock(&device->lock);
    Workspace *workspaces = device->workspaces;
    device->workspaces = NULL;
    memcpy(plans, device->kept_plans, sizeof plans);
    memset(device->kept_plans, 0, sizeof plans);
    tms_mutex_unlock(&device->lock);
    for (Workspace *next; workspaces; workspaces = next) {
        next = workspaces->next;
        destroy_workspace(workspaces);
    }
    for (int i = 0; i < KEPT_PLANS; i++)
        tamis_plan_destroy(plans[i]);
}

void tamis_device_close(tamis_device *device)
{
    if (!device)
        return;
    tms_mutex_lock(&device->lock);
    device->is_closed = true;
    tms_mutex_unlock(&device->lock);
    tms_drop_kept(device);
    tms_device_release(device);
}
