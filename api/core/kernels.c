// The kernels that a device has built, and which of them its driver has yet to compile.
#include "api/core/objects.h"

#include <stdlib.h>

// The device's lock is held.
static BuiltKernel *entry_for(const tamis_device *device, const KernelKey *key)
{
    for (int i = 0; i < device->kernel_count; i++) {
        if (is_same_kernel(&device->kernels[i].key, key))
            return &device->kernels[i];
    }
    return NULL;
}

bool tms_kernel_find(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    tms_mutex_lock(&device->lock);
    const BuiltKernel *entry = entry_for(device, key);
    if (entry)
        *kernel = *entry;
    tms_mutex_unlock(&device->lock);
    return entry != NULL;
}

tamis_status tms_kernel_keep(tamis_device *device, BuiltKernel *kernel)
{
    void *built = kernel->handle;
    tms_mutex_lock(&device->lock);
    const BuiltKernel *earlier = entry_for(device, &kernel->key);
    BuiltKernel *longer =
        earlier ? NULL
                : realloc(device->kernels, ((size_t)device->kernel_count + 1) * sizeof *longer);
    if (earlier)
        *kernel = *earlier;
    if (longer) {
        device->kernels = longer;
        longer[device->kernel_count++] = *kernel;
    }
    tms_mutex_unlock(&device->lock);
    if (!longer)
        backend_of(device)->kernel_destroy(device->handle, built);
    return earlier || longer ? TAMIS_OK : OUT_OF_MEMORY();
}

void tms_kernel_save(const tamis_device *device, const KernelKey *key, Blob binary)
{
    uint64_t id = tms_cache_id(&device->described.facts, key);
    if (binary.data && tms_cache_store(&device->cache, id, binary) != TAMIS_OK)
        tms_log(device, TAMIS_LOG_WARNING, "kernel %s could not be written to the cache: %s",
                key->code->name, tamis_last_error());
    free(binary.data);
}

static bool is_first_launch(const tamis_plan *plan, int index)
{
    int earlier = index - 1;
    while (earlier >= 0 && plan->dispatches[earlier].kernel != plan->dispatches[index].kernel)
        earlier--;
    return earlier < 0;
}

int tms_count_cold_launches(tamis_plan *plan)
{
    tamis_device *device = plan->device;
    int count = 0;
    tms_mutex_lock(&device->lock);
    for (int i = 0; plan->has_cold_kernels && i < plan->list.count; i++) {
        const Launch *launch = &plan->list.launches[i];
        if (launch->kind == LAUNCH_KERNEL && entry_for(device, &launch->kernel)->is_cold &&
            is_first_launch(plan, i))
            count = i + 1;
    }
    plan->has_cold_kernels = count > 0;
    count = device->follows_application ? 0 : count;
    tms_mutex_unlock(&device->lock);
    return count;
}

void tms_note_launched(tamis_plan *plan, int first, int end)
{
    tamis_device *device = plan->device;
    tms_mutex_lock(&device->lock);
    for (int i = first; plan->has_cold_kernels && i < end; i++) {
        if (plan->list.launches[i].kind != LAUNCH_KERNEL)
            continue;
        const KernelKey *key = &plan->list.launches[i].kernel;
        BuiltKernel *entry = entry_for(device, key);
        bool is_unsaved = entry->is_unsaved;
        entry->is_cold = entry->is_unsaved = false;
        if (!is_unsaved)
            continue;
        tms_mutex_unlock(&device->lock);
        tms_kernel_save(
            device, key,
            backend_of(device)->kernel_export(device->handle, plan->dispatches[i].kernel));
        tms_mutex_lock(&device->lock);
    }
    tms_mutex_unlock(&device->lock);
}
