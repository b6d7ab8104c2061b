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
    *created = (tamis_buffer){1, device, bytes, handle, wrapped};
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
    tamis_device_close(buffer->device);
    free(buffer);
}

static void *exchange_mapping(tamis_buffer *buffer, void *replacement)
{
    tms_mutex_lock(&buffer->device->lock);
    void *mapping = buffer->mapping;
    buffer->mapping = replacement;
    tms_mutex_unlock(&buffer->device->lock);
    return mapping;
}

tamis_status tms_require_unmapped(const tamis_buffer *buffer, const char *name)
{
    tms_mutex_lock(&buffer->device->lock);
    bool is_mapped = buffer->mapping != NULL;
    tms_mutex_unlock(&buffer->device->lock);
    return is_mapped ? INVALID("%s is mapped: unmap it first", name) : TAMIS_OK;
}

static tamis_status check_pair(const tamis_buffer *buffer, const tamis_stream *stream)
{
    if (!buffer || !stream)
        return INVALID("the buffer or the stream is NULL");
    return buffer->device == stream->device
               ? TAMIS_OK
               : INVALID("the buffer and the stream belong to different devices");
}

static tamis_status prepare_copy(const tamis_buffer *buffer, tamis_stream *stream, uint64_t offset,
                                 const void *data, size_t bytes)
{
    TRY(check_pair(buffer, stream));
    if (!data && bytes > 0)
        return INVALID("the data is NULL");
    if (offset > buffer->bytes || bytes > buffer->bytes - offset)
        return INVALID("%zu bytes at offset %" PRIu64 " pass the end of a buffer of %" PRIu64,
                       bytes, offset, buffer->bytes);
    TRY(tms_require_unmapped(buffer, "the buffer"));
    return tms_stream_drain(stream, TAMIS_FOREVER);
}

tamis_status tamis_buffer_map(tamis_buffer *buffer, tamis_stream *stream, void **data)
{
    REQUIRE_ARGUMENT(data);
    *data = NULL;
    TRY(prepare_copy(buffer, stream, 0, NULL, 0));
    tamis_device *device = buffer->device;
    void *mapped;
    TRY(tms_device_note(device, backend_of(device)->map(stream->queue, buffer->handle,
                                                        buffer->bytes ? (size_t)buffer->bytes : 1,
                                                        &mapped)));
    exchange_mapping(buffer, mapped);
    *data = mapped;
    return TAMIS_OK;
}

tamis_status tamis_buffer_unmap(tamis_buffer *buffer, tamis_stream *stream)
{
    TRY(check_pair(buffer, stream));
    void *data = exchange_mapping(buffer, NULL);
    if (!data)
        return INVALID("the buffer is not mapped");
    const Backend *backend = backend_of(buffer->device);
    if (!backend->unmap)
        return TAMIS_OK;
    tamis_status status = backend->unmap(stream->queue, buffer->handle, &data);
    if (data)
        exchange_mapping(buffer, data);
    return tms_device_note(buffer->device, status);
}

tamis_status tamis_buffer_write(tamis_buffer *buffer, tamis_stream *stream, uint64_t offset,
                                const void *data, size_t bytes)
{
    TRY(prepare_copy(buffer, stream, offset, data, bytes));
    if (bytes == 0)
        return TAMIS_OK;
    const Backend *backend = backend_of(buffer->device);
    return tms_device_note(buffer->device,
                           backend->write(stream->queue, buffer->handle, offset, data, bytes));
}

tamis_status tamis_buffer_read(tamis_buffer *buffer, tamis_stream *stream, uint64_t offset,
                               void *data, size_t bytes)
{
    TRY(prepare_copy(buffer, stream, offset, data, bytes));
    if (bytes == 0)
        return TAMIS_OK;
    const Backend *backend = backend_of(buffer->device);
    return tms_device_note(buffer->device,
                           backend->read(stream->queue, buffer->handle, offset, data, bytes));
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

tamis_status tms_tensor_locate(const tamis_tensor *tensor, const char *name, uint64_t *offset,
                               uint64_t *bytes)
{
    if (!tensor)
        return INVALID("%s is NULL", name);
    tamis_layout normal;
    TRY(tms_layout_import(&normal, &tensor->layout, name));
    if (!tensor->buffer)
        return INVALID("%s has no buffer", name);
    uint64_t element = tamis_dtype_size(normal.dtype), room = tensor->buffer->bytes;
    *offset = tensor->offset * element;
    *bytes = (uint64_t)tms_layout_span_bytes(&normal);
    if (tensor->offset > room / element || *bytes > room - *offset)
        return INVALID("%s spans %" PRIu64 " bytes from element %" PRIu64 ", past the end of its "
                       "buffer of %" PRIu64 " bytes",
                       name, *bytes, tensor->offset, room);
    return TAMIS_OK;
}

tamis_status tamis_tensor_upload(const tamis_tensor *tensor, tamis_stream *stream, const void *data)
{
    uint64_t offset, bytes;
    TRY(tms_tensor_locate(tensor, "the tensor", &offset, &bytes));
    return tamis_buffer_write(tensor->buffer, stream, offset, data, (size_t)bytes);
}

tamis_status tamis_tensor_download(const tamis_tensor *tensor, tamis_stream *stream, void *data)
{
    uint64_t offset, bytes;
    TRY(tms_tensor_locate(tensor, "the tensor", &offset, &bytes));
    return tamis_buffer_read(tensor->buffer, stream, offset, data, (size_t)bytes);
}
