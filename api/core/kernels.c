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
    if (binary.data &&
        !tms_cache_store(&device->cache, tms_cache_id(&device->described.facts, key), binary))
        tms_log(device, TAMIS_LOG_WARNING, "kernel %s could not be written to the cache",
                key->code->name);
    free(binary.data);
}

void tms_device_save_kernels(tamis_plan *plan)
{
    tamis_device *device = plan->device;
    tms_mutex_lock(&device->lock);
    int count = plan->has_unsaved_kernels ? plan->list.count : 0;
    plan->has_unsaved_kernels = false;
    for (int i = 0; i < count; i++) {
        const KernelKey *key = &plan->list.launches[i].kernel;
        BuiltKernel *entry = entry_for(device, key);
        if (!entry->is_unsaved)
            continue;
        entry->is_unsaved = false;
        tms_mutex_unlock(&device->lock);
        save(device, key,
             backend_of(device)->kernel_export(device->handle, plan->dispatches[i].kernel));
        tms_mutex_lock(&device->lock);
    }
    tms_mutex_unlock(&device->lock);
}

static tamis_status build(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    const Cache *cache = &device->cache;
    const Backend *backend = backend_of(device);
    const char *name = key->code->name;
    uint64_t start = tms_now_ns(), id = tms_cache_id(&device->described.facts, key);
    KernelBuild job = {.key = key};
    bool is_damaged = tms_cache_load(cache, id, &job.cached) == CACHE_DAMAGED;
    bool is_cached = job.cached.data && backend->kernel_create(device->handle, &job) == TAMIS_OK;
    if (is_damaged || (job.cached.data && !is_cached))
        tms_log(device, TAMIS_LOG_WARNING, "the cached kernel %s is unusable, and is built again",
                name);
    free(job.cached.data);
    bool saves = !is_cached && tms_cache_can_store(cache);
    bool saves_later = saves && device->described.facts.builds_on_first_run;
    if (!is_cached) {
        job = (KernelBuild){.key = key, .wants_binary = saves && !saves_later};
        TRY(backend->kernel_create(device->handle, &job));
        save(device, key, job.binary);
    }
    tms_log(device, TAMIS_LOG_INFO, "%s kernel %s in %.1f ms", is_cached ? "loaded" : "built", name,
            (double)(tms_now_ns() - start) * 1e-6);
    *kernel = (BuiltKernel){*key, job.kernel, job.max_group_size, saves_later};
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
