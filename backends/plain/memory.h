// Buffers and queues of a backend that is_in_process. A buffer is the address of its bytes.
#ifndef TMS_BACKENDS_PLAIN_MEMORY_H
#define TMS_BACKENDS_PLAIN_MEMORY_H

#include "backends/backend.h"

tamis_status tms_plain_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                              void **buffer);
void tms_plain_destroy(void *device, void *buffer);
tamis_status tms_plain_write(void *queue, void *buffer, Rows rows, const void *data);
tamis_status tms_plain_read(void *queue, void *buffer, Rows rows, void *data);
tamis_status tms_plain_map(void *queue, void *buffer, size_t bytes, void **data);
tamis_status tms_plain_queue_create(void *device, void **queue);
void tms_plain_close(void *object);

// clang-format off
#define AS_IN_PROCESS \
    .is_in_process = true, .driver_close = tms_plain_close, .buffer_create = tms_plain_create, \
    .buffer_destroy = tms_plain_destroy, .queue_create = tms_plain_queue_create, \
    .queue_destroy = tms_plain_close, .write = tms_plain_write, .read = tms_plain_read, \
    .map = tms_plain_map
// clang-format on

#endif
