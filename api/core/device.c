#include "api/core/objects.h"

#include "api/base/float_mode.h"
#include "api/base/import.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_BINDING_BYTES = 4096, MOST_THREADS = 1024 };

void tms_retain(tamis_device *device, int *references)
{
    tms_mutex_lock(&device->lock);
    ++*references;
    tms_mutex_unlock(&device->lock);
}

uint64_t tms_new_serial(tamis_device *device)
{
    tms_mutex_lock(&device->lock);
    uint64_t serial = ++device->serials_given;
    tms_mutex_unlock(&device->lock);
    return serial;
}

bool tms_release(tamis_device *device, int *references)
{
    if (tms_is_inherited(device))
        return false;
    tms_mutex_lock(&device->lock);
    bool last = --*references == 0;
    tms_mutex_unlock(&device->lock);
    return last;
}

tamis_status tms_device_check(tamis_device *device)
{
    if (tms_is_inherited(device))
        return tms_require_drivers();
    tms_mutex_lock(&device->lock);
    bool lost = device->lost;
    tms_mutex_unlock(&device->lock);
    return lost ? FAIL(TAMIS_DEVICE_LOST, "device %s has been lost", device->described.id)
                : TAMIS_OK;
}

tamis_status tms_device_poll(const tamis_device *device)
{
    return device->interrupt && device->interrupt(device->interrupt_user)
               ? FAIL(TAMIS_INTERRUPTED, "the call was interrupted")
               : TAMIS_OK;
}

tamis_status tms_device_note(tamis_device *device, tamis_status status)
{
    if (status == TAMIS_DEVICE_LOST) {
        tms_mutex_lock(&device->lock);
        device->lost = true;
        tms_mutex_unlock(&device->lock);
    }
    return status;
}

void tms_log(const tamis_device *device, int32_t level, const char *format, ...)
{
    if (!device->log)
        return;
    char message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    device->log(device->log_user, level, message);
}

tamis_status tms_require_backend(const tamis_device *device, const Backend *backend)
{
    if (!device || backend_of(device) != backend)
        return INVALID("this needs an object of a %s device, but was given %s", backend->name,
                       device ? device->described.id : "NULL");
    return tms_is_inherited(device) ? tms_require_drivers() : TAMIS_OK;
}

static Limits lower_limits(Limits limits, const tamis_device_desc *desc)
{
    if (desc->flags & TAMIS_DEVICE_GPU_FAMILY && !limits.is_precompiled)
        limits.family = TAMIS_FAMILY_GPU;
    if (desc->flags & TAMIS_DEVICE_MINIMUM_LIMITS) {
        limits.has_subgroups = limits.has_f64 = false;
        if (limits.family != TAMIS_FAMILY_CPU)
            limits.batch_steps = SLOW_PHONE_STEPS;
        limits.group_size = min64(limits.group_size, 128);
        limits.groups_per_axis = min64(limits.groups_per_axis, 65535);
        limits.shared_bytes = min64(limits.shared_bytes, 16 << 10);
        limits.binding_bytes = min64(limits.binding_bytes, 128 << 20);
    }
    if (desc->max_group_size)
        limits.group_size = min64(limits.group_size, desc->max_group_size);
    if (desc->max_binding_bytes)
        limits.binding_bytes = min64(limits.binding_bytes, desc->max_binding_bytes);
    return limits;
}

static tamis_status import_desc(tamis_device_desc *desc, const tamis_device_desc *given)
{
    const uint32_t known = TAMIS_DEVICE_GPU_FAMILY | TAMIS_DEVICE_MINIMUM_LIMITS |
                           TAMIS_DEVICE_STAGING | TAMIS_DEVICE_TIMESTAMPS |
                           TAMIS_DEVICE_CHECK_SCRATCH;
    *desc = (tamis_device_desc){0};
    if (given)
        TRY(tms_import(desc, sizeof *desc, SIZE_THROUGH(tamis_device_desc, cache_user), given));
    if (desc->flags & ~known)
        return INVALID("the device flags 0x%" PRIx32 " are unknown", desc->flags & ~known);
    if (desc->max_binding_bytes && desc->max_binding_bytes < LEAST_BINDING_BYTES)
        return INVALID("max_binding_bytes is %" PRIu32 ", but must be at least %d",
                       desc->max_binding_bytes, LEAST_BINDING_BYTES);
    if (desc->threads > MOST_THREADS)
        return INVALID("threads is %" PRIu64 ", but must be at most %d", desc->threads,
                       MOST_THREADS);
    return TAMIS_OK;
}

// Selects a device unless device->driver is open already.
static tamis_status start(tamis_device *device, const tamis_device_desc *given)
{
    tamis_device_desc desc;
    TRY(import_desc(&desc, given));
    TRY(tms_fork_add_device(device));
    TRY(tms_cache_init(&device->cache, &desc));
    if (!device->driver.backend)
        TRY(tms_select_device(&desc, &device->driver, &device->described));
    else if (desc.selector)
        return INVALID("selector is \"%s\", but an adopted device takes none", desc.selector);
    TRY(tms_require_usable(&device->described.facts));
    TRY(tms_tuning_load(&device->tuning, desc.tuning_file, &device->described.info));
    device->checks_scratch = desc.flags & TAMIS_DEVICE_CHECK_SCRATCH;
    device->log = desc.log;
    device->log_user = desc.log_user;
    device->interrupt = desc.interrupt;
    device->interrupt_user = desc.interrupt_user;

    DeviceFacts *facts = &device->described.facts;
    if (desc.threads && is_in_process(device))
        facts->limits.threads = (int64_t)desc.threads;
    facts->parallel_for = desc.parallel_for;
    facts->parallel_for_user = desc.parallel_for_user;
    device->limits = lower_limits(facts->limits, &desc);
    if (desc.flags & TAMIS_DEVICE_MINIMUM_LIMITS)
        facts->binding_alignment = MAX_ALIGNMENT;
    facts->forces_staging = desc.flags & TAMIS_DEVICE_STAGING;
    device->limits.is_wide |= facts->forces_staging;
    facts->imports_memory &= !facts->forces_staging;
    device->described.info.works_in_place = facts->imports_memory;
    facts->is_timed = desc.flags & TAMIS_DEVICE_TIMESTAMPS;
    TRY(backend_of(device)->device_open(device->driver.handle, facts, &device->handle));
    tms_log(device, TAMIS_LOG_INFO, "opened %s: %s (%s)", device->described.id, facts->name,
            facts->driver);
    return TAMIS_OK;
}

static void free_device(tamis_device *device)
{
    tms_driver_close(&device->driver);
    tms_cache_free(&device->cache);
    tms_tuning_free(&device->tuning);
    tms_fork_remove_device(device);
    tms_mutex_destroy(&device->lock);
    free(device);
}

tamis_status tms_device_create(Driver driver, const DeviceFacts *facts,
                               const tamis_device_desc *desc, tamis_device **device)
{
    tamis_device *created = calloc(1, sizeof *created);
    if (!created) {
        tms_driver_close(&driver);
        return OUT_OF_MEMORY();
    }
    tms_mutex_init(&created->lock);
    created->references = 1;
    created->driver = driver;
    if (facts) {
        tms_describe(driver.backend, facts, ADOPTED, &created->described);
        tms_apply_quirks(&created->described.facts);
    }
    const fenv_t callers = enter_default_float_mode();
    tamis_status status = leave_float_mode(&callers, start(created, desc));
    if (status == TAMIS_OK)
        *device = created;
    else
        free_device(created);
    return status;
}

tamis_status tamis_device_open(const tamis_device_desc *desc, tamis_device **device)
{
    REQUIRE_ARGUMENT(device);
    *device = NULL;
    return tms_device_create((Driver){0}, NULL, desc, device);
}

static void drop_kernels(tamis_device *device)
{
    for (int i = 0; i < device->kernel_count; i++)
        backend_of(device)->kernel_destroy(device->handle, device->kernels[i].handle);
    free(device->kernels);
}

void tms_device_release(tamis_device *device)
{
    if (!tms_release(device, &device->references))
        return;
    drop_kernels(device);
    tms_fork_remove_device(device);
    backend_of(device)->device_close(device->handle);
    free_device(device);
}

const tamis_device_info *tamis_device_get_info(const tamis_device *device)
{
    return device ? &device->described.info : NULL;
}
