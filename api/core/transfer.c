// Between the host and a buffer: copies of bytes and of views, and mapping.
#include "api/core/objects.h"

#include "api/core/pattern.h"

#include <stdlib.h>

static tamis_status check_pair(const tamis_buffer *buffer, const tamis_stream *stream)
{
    if (!buffer || !stream)
        return INVALID("the buffer or the stream is NULL");
    return buffer->device == stream->device
               ? TAMIS_OK
               : INVALID("the buffer and the stream belong to different devices");
}

// Waits until the host may read these bytes, or write them too.
static tamis_status make_way(tamis_buffer *buffer, tamis_stream *stream, Range bytes, bool writes)
{
    TRY(tms_require_unmapped(buffer, "the buffer"));
    TRY(tms_stream_drain(stream, TAMIS_FOREVER));
    int slot = writes ? SLOT_OUTPUT : SLOT_INPUT;
    Run access = {0};
    access.flight.buffers[slot] = buffer;
    access.offsets[slot] = bytes.offset;
    access.sizes[slot] = bytes.size;
    return tms_wait_for_others(buffer->device, stream, &access);
}

static tamis_status copy(tamis_buffer *buffer, tamis_stream *stream, const Pattern *pattern,
                         char *data, bool writes)
{
    TRY(check_pair(buffer, stream));
    const Range span = pattern->span;
    if (!data && span.size > 0)
        return INVALID("the data is NULL");
    if (span.offset > buffer->bytes || span.size > buffer->bytes - span.offset)
        return INVALID("%" PRIu64 " bytes at offset %" PRIu64
                       " pass the end of a buffer of %" PRIu64,
                       span.size, span.offset, buffer->bytes);
    TRY(make_way(buffer, stream, span, writes));
    const Backend *backend = backend_of(buffer->device);
    for (size_t i = 0, start; i < tms_pattern_count(pattern); i++) {
        const Rows rows = tms_pattern_rows(pattern, i, &start);
        TRY(tms_device_note(
            buffer->device,
            writes ? backend->write(stream->queue, buffer->handle, rows, data + start)
                   : backend->read(stream->queue, buffer->handle, rows, data + start)));
        if (writes)
            tms_lineage_write(buffer, rows);
    }
    return writes ? TAMIS_OK : tms_lineage_read(buffer, stream, span);
}

tamis_status tamis_buffer_write(tamis_buffer *buffer, tamis_stream *stream, uint64_t offset,
                                const void *data, size_t bytes)
{
    const Pattern pattern = tms_pattern_of_range((Range){offset, bytes});
    return copy(buffer, stream, &pattern, (char *)data, true);
}

tamis_status tamis_buffer_read(tamis_buffer *buffer, tamis_stream *stream, uint64_t offset,
                               void *data, size_t bytes)
{
    const Pattern pattern = tms_pattern_of_range((Range){offset, bytes});
    return copy(buffer, stream, &pattern, data, false);
}

static tamis_status find_view(const tamis_tensor *tensor, tamis_layout *view, Range *span)
{
    if (!tensor)
        return INVALID("the tensor is NULL");
    TRY(tms_layout_import(view, &tensor->layout, "the tensor"));
    return tms_tensor_locate(tensor, view, "the tensor", span);
}

static tamis_status copy_view(const tamis_tensor *tensor, tamis_stream *stream, char *data,
                              bool writes)
{
    Range span;
    tamis_layout view;
    TRY(find_view(tensor, &view, &span));
    const Pattern pattern = tms_pattern_of_view(span, &view, &view);
    return copy(tensor->buffer, stream, &pattern, data, writes);
}

tamis_status tamis_tensor_upload(const tamis_tensor *tensor, tamis_stream *stream, const void *data)
{
    return copy_view(tensor, stream, (char *)data, true);
}

tamis_status tamis_tensor_download(const tamis_tensor *tensor, tamis_stream *stream, void *data)
{
    return copy_view(tensor, stream, data, false);
}

// Reads the gaps too, and picks the elements out on the host.
static tamis_status read_through_copy(tamis_buffer *buffer, tamis_stream *stream, Pattern pattern,
                                      char *data)
{
    void *whole = malloc((size_t)pattern.span.size);
    if (!whole)
        return OUT_OF_MEMORY();
    tamis_status status =
        tamis_buffer_read(buffer, stream, pattern.span.offset, whole, (size_t)pattern.span.size);
    pattern.rows.offset = 0;
    for (size_t i = 0, start;
         (status == TAMIS_OK || status == TAMIS_INDEX) && i < tms_pattern_count(&pattern); i++) {
        const Rows rows = tms_pattern_rows(&pattern, i, &start);
        read_mapped_rows(whole, rows, data + start);
    }
    free(whole);
    return status;
}

tamis_status tamis_tensor_download_dense(const tamis_tensor *tensor, tamis_stream *stream,
                                         void *data)
{
    enum { SHORT_ROW_BYTES = 256, MOST_EXCESS = 4 };
    Range span;
    tamis_layout view, dense;
    TRY(find_view(tensor, &view, &span));
    const tamis_layout shape = tms_layout_dense(&view);
    TRY(tms_layout_import(&dense, &shape, "the tensor"));
    const Pattern pattern = tms_pattern_of_view(span, &view, &dense);
    // Drivers are slow with many short rows, such as a transpose has.
    bool is_scattered = pattern.rows.row_bytes < SHORT_ROW_BYTES &&
                        pattern.rows.rows * tms_pattern_count(&pattern) > 1;
    if (data && is_scattered && span.size <= MOST_EXCESS * (uint64_t)tms_layout_span_bytes(&dense))
        return read_through_copy(tensor->buffer, stream, pattern, data);
    return copy(tensor->buffer, stream, &pattern, data, false);
}

static void *exchange_mapping(tamis_buffer *buffer, void *replacement)
{
    tms_mutex_lock(&buffer->device->lock);
    void *mapping = buffer->mapping;
    buffer->mapping = replacement;
    tms_mutex_unlock(&buffer->device->lock);
    return mapping;
}

tamis_status tamis_buffer_map(tamis_buffer *buffer, tamis_stream *stream, void **data)
{
    REQUIRE_ARGUMENT(data);
    *data = NULL;
    TRY(check_pair(buffer, stream));
    const Range all = {0, buffer->bytes};
    TRY(make_way(buffer, stream, all, true));
    tamis_device *device = buffer->device;
    void *mapped;
    TRY(tms_device_note(device, backend_of(device)->map(stream->queue, buffer->handle,
                                                        all.size ? (size_t)all.size : 1, &mapped)));
    exchange_mapping(buffer, mapped);
    tms_lineage_map(buffer, mapped);
    *data = mapped;
    return tms_lineage_read(buffer, stream, all);
}

tamis_status tamis_buffer_unmap(tamis_buffer *buffer, tamis_stream *stream)
{
    TRY(check_pair(buffer, stream));
    if (tms_is_inherited(buffer->device))
        return tms_device_check(buffer->device);
    void *data = exchange_mapping(buffer, NULL);
    if (!data)
        return INVALID("the buffer is not mapped");
    tms_lineage_unmap(buffer, data);
    const Backend *backend = backend_of(buffer->device);
    if (!backend->unmap)
        return TAMIS_OK;
    tamis_status status = backend->unmap(stream->queue, buffer->handle, &data);
    if (data)
        exchange_mapping(buffer, data);
    return tms_device_note(buffer->device, status);
}
