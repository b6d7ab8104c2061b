// Buffers, and tensors as views of them.
#include "api/core/objects.h"

#include <stdlib.h>

tamis_status tms_buffer_wrap(tamis_device *device, void *handle, uint64_t wrapped, uint64_t bytes,
                             tamis_buffer **buffer)
{
    tamis_buffer *created = malloc(sizeof *created);
    if (!created) {
        backend_of(device)->buffer_destroy(device->handle, handle);
        return OUT_OF_MEMORY();
    }
    *created = (tamis_buffer){1, device, bytes, handle, wrapped, .serial = tms_new_serial(device)};
    tms_retain(device, &device->references);
    *buffer = created;
    return TAMIS_OK;
}

tamis_status tms_buffer_create(tamis_device *device, MemoryUse use, uint64_t bytes,
                               const void *contents, tamis_buffer **buffer)
{
    TRY(tms_device_check(device));
    if (bytes > (uint64_t)device->limits.buffer_bytes / 4 * 4)
        return UNSUPPORTED("a buffer of %" PRIu64 " bytes is larger than the device's limit of "
                           "%" PRId64,
                           bytes, device->limits.buffer_bytes);
    // Kernels access whole words, and neither API has an empty buffer.
    uint64_t words = bytes ? (bytes + 3) / 4 : 1;
    void *handle;
    TRY(tms_device_note(device, backend_of(device)->buffer_create(device->handle, use, 4 * words,
                                                                  contents, &handle)));
    return tms_buffer_wrap(device, handle, 0, bytes, buffer);
}

tamis_status tamis_buffer_create(tamis_device *device, uint64_t bytes, tamis_buffer **buffer)
{
    REQUIRE_ARGUMENT(buffer);
    *buffer = NULL;
    REQUIRE_ARGUMENT(device);
    return tms_buffer_create(device, MEMORY_TENSORS, bytes, NULL, buffer);
}

// A driver may keep a buffer for as long as it is mapped.
static void unmap_abandoned(tamis_buffer *buffer)
{
    const Backend *backend = backend_of(buffer->device);
    void *queue;
    if (!backend->unmap || backend->queue_create(buffer->device->handle, &queue) != TAMIS_OK)
        return;
    backend->unmap(queue, buffer->handle, &buffer->mapping);
    backend->queue_destroy(queue);
}

void tamis_buffer_destroy(tamis_buffer *buffer)
{
    if (!buffer || !tms_release(buffer->device, &buffer->references))
        return;
    if (buffer->mapping)
        unmap_abandoned(buffer);
    backend_of(buffer->device)->buffer_destroy(buffer->device->handle, buffer->handle);
    tms_device_release(buffer->device);
    tms_marks_clear(&buffer->spoilt);
    tms_marks_clear(&buffer->padded);
    free(buffer);
}

tamis_status tms_require_unmapped(const tamis_buffer *buffer, const char *name)
{
    tms_mutex_lock(&buffer->device->lock);
    bool is_mapped = buffer->mapping != NULL;
    tms_mutex_unlock(&buffer->device->lock);
    return is_mapped ? INVALID("%s is mapped: unmap it first", name) : TAMIS_OK;
}

tamis_status tamis_tensor_allocate(tamis_device *device, const tamis_layout *layout,
                                   tamis_tensor *tensor)
{
    REQUIRE_ARGUMENT(tensor);
    uint64_t bytes;
    tamis_buffer *buffer;
    TRY(tamis_layout_bytes(layout, &bytes));
    TRY(tamis_buffer_create(device, bytes, &buffer));
    *tensor = (tamis_tensor){*layout, 0, buffer};
    return TAMIS_OK;
}

tamis_status tms_tensor_locate(const tamis_tensor *tensor, const tamis_layout *normal,
                               const char *name, Range *bytes)
{
    if (!tensor->buffer)
        return INVALID("%s has no buffer", name);
    uint64_t element = tamis_dtype_size(normal->dtype), room = tensor->buffer->bytes;
    *bytes = (Range){tensor->offset * element, (uint64_t)tms_layout_span_bytes(normal)};
    if (tensor->offset > room / element || bytes->size > room - bytes->offset)
        return INVALID("%s spans %" PRIu64 " bytes from element %" PRIu64 ", past the end of its "
                       "buffer of %" PRIu64 " bytes",
                       name, bytes->size, tensor->offset, room);
    return TAMIS_OK;
}
