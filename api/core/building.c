// Builds a kernel on its first use, from the cache if that has it.
#include "api/core/objects.h"

#include <stdlib.h>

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
    static const Cache none;
    const Cache *cache = device->limits.is_precompiled ? &none : &device->cache;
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
        tms_kernel_save(device, key, job.binary);
    }
    tms_log(device, TAMIS_LOG_INFO, "%s kernel %s in %.1f ms",
            is_cached || device->limits.is_precompiled ? "loaded" : "built", name,
            (double)(tms_now_ns() - start) * 1e-6);
    *kernel = (BuiltKernel){*key, job.kernel, job.max_group_size, job.is_cold,
                            job.is_cold && job.wants_binary};
    return TAMIS_OK;
}

// No lock is held while a kernel builds, so that a thread preparing plans holds up no other.
tamis_status tms_device_kernel(tamis_device *device, const KernelKey *key, BuiltKernel *kernel)
{
    if (tms_kernel_find(device, key, kernel))
        return TAMIS_OK;
    TRY(tms_device_note(device, build(device, key, kernel)));
    return tms_kernel_keep(device, kernel);
}
