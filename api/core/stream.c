#include "api/core/objects.h"

#include <stdlib.h>

static const uint32_t no_fault = 0;

static tamis_status create(tamis_device *device, void *queue, tamis_stream **stream)
{
    tamis_stream *created = calloc(1, sizeof *created);
    // The stream holds its device through this buffer.
    tamis_status status = created ? tms_buffer_create(device, MEMORY_MAPPED, sizeof no_fault,
                                                      &no_fault, &created->fault)
                                  : OUT_OF_MEMORY();
    if (status != TAMIS_OK) {
        backend_of(device)->queue_destroy(queue);
        free(created);
        return status;
    }
    created->references = 1;
    created->device = device;
    created->queue = created->status_queue = queue;
    *stream = created;
    return TAMIS_OK;
}

tamis_status tamis_stream_create(tamis_device *device, tamis_stream **stream)
{
    REQUIRE_ARGUMENT(stream);
    *stream = NULL;
    REQUIRE_ARGUMENT(device);
    void *queue;
    TRY(tms_device_note(device, backend_of(device)->queue_create(device->handle, &queue)));
    return create(device, queue, stream);
}

tamis_status tms_stream_adopt(tamis_device *device, void *queue, tamis_stream **stream)
{
    TRY(create(device, queue, stream));
    tamis_status status =
        backend_of(device)->queue_create(device->handle, &(*stream)->status_queue);
    if (status != TAMIS_OK) {
        tamis_stream_destroy(*stream);
        *stream = NULL;
    }
    return status;
}

void tms_flight_retain(const Flight *flight)
{
    if (flight->plan)
        tms_retain(flight->plan->device, &flight->plan->references);
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (flight->buffers[slot])
            tms_retain(flight->buffers[slot]->device, &flight->buffers[slot]->references);
    }
}

void tms_flight_release(const Flight *flight)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        tamis_buffer_destroy(flight->buffers[slot]);
    tamis_plan_destroy(flight->plan);
}

static void add_device_time(tamis_stream *stream)
{
    if (!stream->device->described.facts.is_timed)
        return;
    uint64_t nanoseconds = 0;
    stream->lost_time |=
        backend_of(stream->device)->elapsed(stream->queue, stream->oldest, &nanoseconds) !=
        TAMIS_OK;
    stream->device_ns += nanoseconds;
}

tamis_status tamis_stream_device_time(tamis_stream *stream, uint64_t *nanoseconds)
{
    REQUIRE_ARGUMENT(stream);
    REQUIRE_ARGUMENT(nanoseconds);
    if (!stream->device->described.facts.is_timed)
        return INVALID("the device was not opened with TAMIS_DEVICE_TIMESTAMPS");
    bool lost_time = stream->lost_time;
    *nanoseconds = stream->device_ns;
    stream->device_ns = 0;
    stream->lost_time = false;
    return lost_time ? UNSUPPORTED("this queue gives no timestamps") : TAMIS_OK;
}

static void release_oldest(tamis_stream *stream)
{
    tms_flight_release(&stream->flights[stream->oldest]);
    stream->in_flight--;
    // A stream that waits after each run keeps to one flight, and to its resources.
    stream->oldest = stream->in_flight ? (stream->oldest + 1) % MAX_FLIGHTS : 0;
}

static tamis_status wait_for_oldest(tamis_stream *stream, uint64_t timeout_ns)
{
    tamis_status status =
        backend_of(stream->device)->wait(stream->queue, stream->oldest, timeout_ns);
    if (status == TAMIS_TIMEOUT)
        return FAIL(TAMIS_TIMEOUT, "the stream still has work in flight");
    // The work may still be running, so the flight keeps what it uses.
    if (status != TAMIS_OK && status != TAMIS_DEVICE_LOST)
        return tms_device_note(stream->device, TAMIS_DEVICE_LOST);
    if (status == TAMIS_OK && stream->flights[stream->oldest].plan) {
        add_device_time(stream);
        tms_device_save_kernels(stream->flights[stream->oldest].plan);
    }
    release_oldest(stream);
    return tms_device_note(stream->device, status);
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

tamis_status tms_stream_free_flight(tamis_stream *stream, int *index)
{
    if (stream->in_flight == MAX_FLIGHTS)
        TRY(wait_for_oldest(stream, TAMIS_FOREVER));
    *index = (stream->oldest + stream->in_flight) % MAX_FLIGHTS;
    return tms_device_check(stream->device);
}

void tms_stream_took_off(tamis_stream *stream, const Flight *flight)
{
    tms_flight_retain(flight);
    stream->flights[(stream->oldest + stream->in_flight++) % MAX_FLIGHTS] = *flight;
}

tamis_status tamis_stream_wait(tamis_stream *stream, uint64_t timeout_ns)
{
    REQUIRE_ARGUMENT(stream);
    TRY(tms_stream_drain(stream, timeout_ns));
    if (!stream->may_have_fault)
        return TAMIS_OK;
    uint32_t fault;
    const Backend *backend = backend_of(stream->device);
    void *word = stream->fault->handle;
    TRY(tms_device_note(stream->device,
                        backend->read(stream->status_queue, word, 0, &fault, sizeof fault)));
    if (fault)
        TRY(tms_device_note(stream->device, backend->write(stream->status_queue, word, 0, &no_fault,
                                                           sizeof no_fault)));
    stream->may_have_fault = false;
    return fault ? FAIL(TAMIS_INDEX, "gather: an index is out of range for its axis of x "
                                     "(out_of_range can clamp or fill in place of this error)")
                 : TAMIS_OK;
}

void tamis_stream_destroy(tamis_stream *stream)
{
    if (!stream || !tms_release(stream->device, &stream->references))
        return;
    for (int left = stream->in_flight; left > 0; left--) {
        wait_for_oldest(stream, TAMIS_FOREVER);
        if (stream->in_flight == left)
            return; // a leak is better than freeing what the device may be using
    }
    if (stream->status_queue != stream->queue)
        backend_of(stream->device)->queue_destroy(stream->status_queue);
    backend_of(stream->device)->queue_destroy(stream->queue);
    tamis_buffer_destroy(stream->scratch);
    tamis_buffer_destroy(stream->fault);
    free(stream->dispatches);
    free(stream);
}
