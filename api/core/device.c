#include "api/core/objects.h"

#include "api/base/import.h"

#include <stdlib.h>

enum { LEAST_BINDING_BYTES = 4096 };

void tms_retain(tamis_device *device, int *references)
{
    tms_mutex_lock(&device->lock);
    ++*references;
    tms_mutex_unlock(&device->lock);
}

bool tms_release(tamis_device *device, int *references)
{
    tms_mutex_lock(&device->lock);
    bool last = --*references == 0;
    tms_mutex_unlock(&device->lock);
    return last;
}

tamis_status tms_device_check(tamis_device *device)
{
    tms_mutex_lock(&device->lock);
    bool lost = device->lost;
    tms_mutex_unlock(&device->lock);
    return lost ? FAIL(TAMIS_DEVICE_LOST, "device %s has been lost", device->described.id)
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

static Limits lower_limits(Limits limits, const tamis_device_desc *desc)
{
    if (desc->flags & TAMIS_DEVICE_GPU_FAMILY)
        limits.cpu_threads = 0;
    if (desc->flags & TAMIS_DEVICE_MINIMUM_LIMITS) {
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

static tamis_status check_desc(const tamis_device_desc *desc)
{
    const uint32_t known =
        TAMIS_DEVICE_GPU_FAMILY | TAMIS_DEVICE_MINIMUM_LIMITS | TAMIS_DEVICE_STAGING;
    if (desc->flags & ~known)
        return INVALID("the device flags 0x%" PRIx32 " are unknown", desc->flags & ~known);
    if (desc->max_binding_bytes && desc->max_binding_bytes < LEAST_BINDING_BYTES)
        return INVALID("max_binding_bytes is %" PRIu32 ", but must be at least %d",
                       desc->max_binding_bytes, LEAST_BINDING_BYTES);
    return TAMIS_OK;
}

static tamis_status open_selected(tamis_device *device, const tamis_device_desc *desc)
{
    TRY(tms_select_device(desc->selector, &device->driver, &device->described));
    DeviceFacts *facts = &device->described.facts;
    device->limits = lower_limits(facts->limits, desc);
    if (desc->flags & TAMIS_DEVICE_MINIMUM_LIMITS)
        facts->binding_alignment = MAX_ALIGNMENT;
    facts->forces_staging = desc->flags & TAMIS_DEVICE_STAGING;
    return backend_of(device)->device_open(device->driver.handle, device->described.index, facts,
                                           &device->handle);
}

tamis_status tamis_device_open(const tamis_device_desc *desc, tamis_device **device)
{
    REQUIRE_ARGUMENT(device);
    *device = NULL;
    tamis_device_desc ours = {0};
    if (desc)
        TRY(tms_import(&ours, sizeof ours, desc));
    TRY(check_desc(&ours));
    tamis_device *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tamis_status status = open_selected(opened, &ours);
    if (status != TAMIS_OK) {
        tms_driver_close(&opened->driver);
        free(opened);
        return status;
    }
    tms_mutex_init(&opened->lock);
    tms_mutex_init(&opened->kernels_lock);
    opened->references = 1;
    *device = opened;
    return TAMIS_OK;
}

void tamis_device_close(tamis_device *device)
{
    if (!device || !tms_release(device, &device->references))
        return;
    tms_device_drop_kernels(device);
    backend_of(device)->device_close(device->handle);
    tms_driver_close(&device->driver);
    tms_mutex_destroy(&device->kernels_lock);
    tms_mutex_destroy(&device->lock);
    free(device);
}

const tamis_device_info *tamis_device_get_info(const tamis_device *device)
{
    return device ? &device->described.info : NULL;
}
