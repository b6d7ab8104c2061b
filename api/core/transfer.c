// Between the host and a buffer: copies of bytes and of views, and mapping.
#include "api/core/objects.h"

#include "host_ref/elements.h"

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

// A view's bytes: the same rows at each point of `outer`, whose strides are in bytes.
typedef struct {
    Range span;
    Rows rows;
    tamis_layout outer;
} Pattern;

static Pattern whole_range(uint64_t offset, size_t bytes)
{
    return (Pattern){{offset, bytes}, {offset, bytes, 1, bytes}};
}

// Removes an axis, and returns its size.
static size_t take_axis(tamis_layout *layout, int axis, size_t *stride)
{
    size_t size = (size_t)layout->shape[axis];
    *stride = (size_t)layout->strides[axis];
    layout->rank--;
    layout->shape[axis] = layout->shape[layout->rank];
    layout->strides[axis] = layout->strides[layout->rank];
    return size;
}

// Every axis that leaves no gap lengthens the rows. The longest of the others counts them, with any
// that carry on where it ends.
static Pattern pattern_of(tamis_layout view, Range span)
{
    size_t element = tamis_dtype_size(view.dtype), stride;
    Rows rows = {span.offset, element, 1, 0};
    for (int axis = 0; axis < view.rank; axis++)
        view.strides[axis] *= (int64_t)element;
    for (int axis = 0; axis < view.rank; axis++) {
        if ((size_t)view.strides[axis] <= rows.row_bytes) {
            size_t size = take_axis(&view, axis, &stride);
            rows.row_bytes += (size - 1) * stride;
            axis = -1;
        }
    }
    rows.pitch = rows.row_bytes;
    int longest = 0;
    for (int axis = 0; axis < view.rank; axis++)
        longest = view.shape[axis] > view.shape[longest] ? axis : longest;
    if (view.rank > 0)
        rows.rows = take_axis(&view, longest, &rows.pitch);
    for (int axis = 0; axis < view.rank; axis++) {
        if ((size_t)view.strides[axis] == rows.rows * rows.pitch ||
            (size_t)(view.strides[axis] * view.shape[axis]) == rows.pitch) {
            rows.rows *= take_axis(&view, axis, &stride);
            rows.pitch = stride < rows.pitch ? stride : rows.pitch;
            axis = -1;
        }
    }
    return (Pattern){span, rows, view};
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
    Point point = {{0}};
    for (bool more = span.size > 0; more; more = next_point(&point, &pattern->outer)) {
        size_t start = 0;
        for (int axis = 0; axis < pattern->outer.rank; axis++)
            start += (size_t)(point.at[axis] * pattern->outer.strides[axis]);
        Rows rows = pattern->rows;
        rows.offset += start;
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
    const Pattern pattern = whole_range(offset, bytes);
    return copy(buffer, stream, &pattern, (char *)data, true);
}

tamis_status tamis_buffer_read(tamis_buffer *buffer, tamis_stream *stream, uint64_t offset,
                               void *data, size_t bytes)
{
    const Pattern pattern = whole_range(offset, bytes);
    return copy(buffer, stream, &pattern, data, false);
}

static tamis_status copy_view(const tamis_tensor *tensor, tamis_stream *stream, char *data,
                              bool writes)
{
    Range span;
    tamis_layout view;
    TRY(tms_tensor_locate(tensor, "the tensor", &span.offset, &span.size));
    TRY(tms_layout_import(&view, &tensor->layout, "the tensor"));
    const Pattern pattern = span.size > 0 ? pattern_of(view, span) : whole_range(span.offset, 0);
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
