// A device's kernels, each built on first use and kept until the device goes.
#include "api/core/objects.h"

#include <stdlib.h>
#include <string.h>

static bool same_key(const KernelKey *a, const KernelKey *b)
{
    return a->code == b->code && a->group_size == b->group_size &&
           memcmp(a->constants, b->constants, sizeof a->constants) == 0;
}

// The device's lock is held.
static BuiltKernel *entry_for(const tamis_device *device, const KernelKey *key)
{
    for (int i = 0; i < device->kernel_count; i++) {
        if (same_key(&device->kernels[i].key, key))
            return &device->kernels[i];
    }
    return NULL;
}

static bool find(const tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    const BuiltKernel *entry = entry_for(device, key);
    if (entry)
        *kernel = *entry;
    return entry != NULL;
}

static void save(const tamis_device *device, const KernelKey *key, Blob binary)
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
        if (entry_for(device, &plan->list.launches[i].kernel)->is_cold && is_first_launch(plan, i))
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
        const KernelKey *key = &plan->list.launches[i].kernel;
        BuiltKernel *entry = entry_for(device, key);
        bool is_unsaved = entry->is_unsaved;
        entry->is_cold = entry->is_unsaved = false;
        if (!is_unsaved)
            continue;
        tms_mutex_unlock(&device->lock);
        save(device, key,
             backend_of(device)->kernel_export(device->handle, plan->dispatches[i].kernel));
        tms_mutex_lock(&device->lock);
    }
    tms_mutex_unlock(&device->lock);
}

// Vulkan has the one queue. The application's is not ours to wait for, and on our own the launch
// comes after all earlier work, which is waited for here, where that can be interrupted.
static tamis_status prepare_warm_up(tamis_device *device, bool *warms_up)
{
    bool shares_queue = backend_of(device)->has_one_queue;
    *warms_up = device->described.facts.compiles_at_launch &&
                !(shares_queue && device->described.index == ADOPTED);
    return *warms_up && shares_queue ? tms_wait_for_others(device, NULL, NULL) : TAMIS_OK;
}

static tamis_status build(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    const Cache *cache = &device->cache;
    const Backend *backend = backend_of(device);
    const char *name = key->code->name;
    KernelBuild job = {.key = key};
    TRY(tms_device_poll(device));
    TRY(prepare_warm_up(device, &job.warms_up));
    uint64_t start = tms_now_ns(), id = tms_cache_id(&device->described.facts, key);
    bool is_damaged = tms_cache_load(cache, id, &job.cached) == CACHE_DAMAGED;
    tamis_status status = job.cached.data ? backend->kernel_create(device->handle, &job) : TAMIS_OK;
    bool is_cached = job.cached.data && status == TAMIS_OK;
    free(job.cached.data);
    if (status == TAMIS_DEVICE_LOST)
        return status;
    if (is_damaged || status != TAMIS_OK)
        tms_log(device, TAMIS_LOG_WARNING, "the cached kernel %s is unusable, and is built again",
                name);
    if (!is_cached) {
        job.cached = (Blob){0};
        job.wants_binary = tms_cache_can_store(cache);
        TRY(backend->kernel_create(device->handle, &job));
        save(device, key, job.binary);
    }
    tms_log(device, TAMIS_LOG_INFO, "%s kernel %s in %.1f ms", is_cached ? "loaded" : "built", name,
            (double)(tms_now_ns() - start) * 1e-6);
    *kernel = (BuiltKernel){*key, job.kernel, job.max_group_size, job.is_cold,
                            job.is_cold && job.wants_binary};
    return TAMIS_OK;
}

// No lock is held while a kernel builds, so that a thread preparing plans holds up no other. If two
// build the same one, the first to finish is kept.
tamis_status tms_device_kernel(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    tms_mutex_lock(&device->lock);
    bool found = find(device, key, kernel);
    tms_mutex_unlock(&device->lock);
    if (found)
        return TAMIS_OK;
    BuiltKernel built = {0};
    TRY(tms_device_note(device, build(device, key, &built)));

    tms_mutex_lock(&device->lock);
    found = find(device, key, kernel);
    BuiltKernel *longer =
        found ? NULL
              : realloc(device->kernels, ((size_t)device->kernel_count + 1) * sizeof *longer);
    if (longer) {
        device->kernels = longer;
        *kernel = longer[device->kernel_count++] = built;
    }
    tms_mutex_unlock(&device->lock);
    if (!longer)
        backend_of(device)->kernel_destroy(device->handle, built.handle);
    return found || longer ? TAMIS_OK : OUT_OF_MEMORY();
}

void tms_device_drop_kernels(tamis_device *device)
{
    for (int i = 0; i < device->kernel_count; i++)
        backend_of(device)->kernel_destroy(device->handle, device->kernels[i].handle);
    free(device->kernels);
}
