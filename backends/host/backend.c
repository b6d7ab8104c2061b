// The host device: buffers are plain memory, and work is done by the time it has been queued.
#include "backends/backend.h"

#include "api/base/error.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static tamis_status driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    facts[0] = (DeviceFacts){
        .name = "host reference",
        .type = TAMIS_DEVICE_HOST,
        .limits.buffer_bytes = PTRDIFF_MAX,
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

static tamis_status queue_create(void *device, void **queue)
{
    *queue = device;
    return TAMIS_OK;
}

static void close_nothing(void *object)
{
    (void)object;
}

static tamis_status buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer)
{
    (void)device;
    (void)use;
    *buffer = malloc((size_t)bytes);
    if (!*buffer)
        return FAIL(TAMIS_OUT_OF_DEVICE_MEMORY, "no memory for a buffer of %" PRIu64 " bytes",
                    bytes);
    if (contents)
        memcpy(*buffer, contents, (size_t)bytes);
    return TAMIS_OK;
}

static void buffer_destroy(void *device, void *buffer)
{
    (void)device;
    free(buffer);
}

static tamis_status write_rows(void *queue, void *buffer, Rows rows, const void *data)
{
    (void)queue;
    write_mapped_rows(buffer, rows, data);
    return TAMIS_OK;
}

static tamis_status read_rows(void *queue, void *buffer, Rows rows, void *data)
{
    (void)queue;
    read_mapped_rows(buffer, rows, data);
    return TAMIS_OK;
}

static tamis_status map(void *queue, void *buffer, size_t bytes, void **data)
{
    (void)queue;
    (void)bytes;
    *data = buffer;
    return TAMIS_OK;
}

const Backend tms_host_backend = {
    .name = "host",
    .is_reference = true,
    .driver_open = driver_open,
    .driver_close = close_nothing,
    .device_open = device_open,
    .device_close = close_nothing,
    .buffer_create = buffer_create,
    .buffer_destroy = buffer_destroy,
    .queue_create = queue_create,
    .queue_destroy = close_nothing,
    .write = write_rows,
    .read = read_rows,
    .map = map,
};
