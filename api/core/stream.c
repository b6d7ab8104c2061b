#include "api/core/objects.h"

#include <stdlib.h>

static const uint32_t no_fault = 0;

tamis_status tamis_stream_create(tamis_device *device, tamis_stream **stream)
{
    REQUIRE_ARGUMENT(stream);
    *stream = NULL;
    REQUIRE_ARGUMENT(device);
    tamis_stream *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    // The stream holds its device through this buffer.
    tamis_status status =
        tms_buffer_create(device, MEMORY_MAPPED, sizeof no_fault, &no_fault, &created->fault);
    if (status == TAMIS_OK)
        status = tms_device_note(device,
                                 backend_of(device)->queue_create(device->handle, &created->queue));
    if (status != TAMIS_OK) {
        tamis_buffer_destroy(created->fault);
        free(created);
        return status;
    }
    created->device = device;
    *stream = created;
    return TAMIS_OK;
}

static void release_oldest(tamis_stream *stream)
{
    const Flight *flight = &stream->flights[stream->oldest];
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        tamis_buffer_destroy(flight->buffers[slot]);
    tamis_plan_destroy(flight->plan);
    stream->in_flight--;
    // A stream that waits after each run keeps to one flight, and to its resources.
    stream->oldest = stream->in_flight ? (stream->oldest + 1) % MAX_FLIGHTS : 0;
}

// After any other failure of a wait, nothing says when the work ends: the device counts as lost.
static tamis_status wait_for_oldest(tamis_stream *stream, uint64_t timeout_ns)
{
    tamis_status status =
        backend_of(stream->device)->wait(stream->queue, stream->oldest, timeout_ns);
    if (status == TAMIS_TIMEOUT)
        return FAIL(TAMIS_TIMEOUT, "the stream still has work in flight");
    release_oldest(stream);
    return status == TAMIS_OK ? TAMIS_OK : tms_device_note(stream->device, TAMIS_DEVICE_LOST);
}

tamis_status tms_stream_drain(tamis_stream *stream, uint64_t timeout_ns)
{
    uint64_t start = tms_now_ns();
    while (stream->in_flight > 0) {
        uint64_t spent = timeout_ns == TAMIS_FOREVER ? 0 : tms_now_ns() - start;
        TRY(wait_for_oldest(stream, timeout_ns > spent ? timeout_ns - spent : 0));
    }
    return tms_device_check(stream->device);
}

tamis_status tms_stream_submit(tamis_stream *stream, const Flight *flight,
                               const Dispatch *dispatches, int count)
{
    tamis_device *device = stream->device;
    if (stream->in_flight == MAX_FLIGHTS)
        TRY(wait_for_oldest(stream, TAMIS_FOREVER));
    int next = (stream->oldest + stream->in_flight) % MAX_FLIGHTS;
    TRY(tms_device_note(device,
                        backend_of(device)->submit(stream->queue, next, dispatches, count)));
    stream->flights[next] = *flight;
    stream->in_flight++;
    tms_retain(device, &flight->plan->references);
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (flight->buffers[slot])
            tms_retain(device, &flight->buffers[slot]->references);
    }
    return TAMIS_OK;
}

tamis_status tamis_stream_wait(tamis_stream *stream, uint64_t timeout_ns)
{
    REQUIRE_ARGUMENT(stream);
    TRY(tms_stream_drain(stream, timeout_ns));
    if (!stream->may_have_fault)
        return TAMIS_OK;
    uint32_t fault;
    TRY(tamis_buffer_read(stream->fault, stream, 0, &fault, sizeof fault));
    if (fault)
        TRY(tamis_buffer_write(stream->fault, stream, 0, &no_fault, sizeof no_fault));
    stream->may_have_fault = false;
    return fault ? FAIL(TAMIS_INDEX, "gather: an index is out of range, so its slice is zeros")
                 : TAMIS_OK;
}

void tamis_stream_destroy(tamis_stream *stream)
{
    if (!stream)
        return;
    while (stream->in_flight > 0)
        wait_for_oldest(stream, TAMIS_FOREVER);
    backend_of(stream->device)->queue_destroy(stream->queue);
    tamis_buffer_destroy(stream->scratch);
    tamis_buffer_destroy(stream->fault);
    free(stream->dispatches);
    free(stream);
}
