// The host device: plain memory, on which the core runs the host reference.
#include "backends/plain/memory.h"

#include <stdio.h>

static tamis_status driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    facts[0] = (DeviceFacts){
        .name = "host reference",
        .type = TAMIS_DEVICE_HOST,
        .limits.buffer_bytes = PTRDIFF_MAX,
        .imports_memory = true,
    };
    snprintf(facts[0].driver, sizeof facts[0].driver, "tamis %s", tamis_version());
    *driver = NULL;
    *count = 1;
    return TAMIS_OK;
}

static tamis_status device_open(void *driver, const DeviceFacts *facts, void **device)
{
    (void)facts;
    *device = driver;
    return TAMIS_OK;
}

const Backend tms_host_backend = {
    .name = "host",
    .is_reference = true,
    .driver_open = driver_open,
    .device_open = device_open,
    .device_close = tms_plain_close,
    AS_IN_PROCESS,
};
