// A stream is a backend's queue, and a ring of the runs that are in flight on it.
#include "api/core/objects.h"

#include "api/base/float_mode.h"

#include <stdlib.h>

enum { POLL_NS = 50000000 }; // between two calls of the interrupt callback

tamis_status tms_stream_create(tamis_device *device, void *queue, tamis_stream **stream)
{
    static const uint32_t word = 0;
    tamis_stream *created = calloc(1, sizeof *created);
    // The stream holds its device through this buffer.
    tamis_status status =
        created ? tms_buffer_create(device, MEMORY_MAPPED, sizeof word, &word, &created->stand_in)
                : OUT_OF_MEMORY();
    if (status != TAMIS_OK) {
        backend_of(device)->queue_destroy(queue);
        free(created);
        return status;
    }
    tms_mutex_init(&created->lock);
    created->references = 1;
    created->device = device;
    created->queue = queue;
    tms_mutex_lock(&device->lock);
    created->next = device->streams;
    device->streams = created;
    tms_mutex_unlock(&device->lock);
    *stream = created;
    return TAMIS_OK;
}

tamis_status tamis_stream_create(tamis_device *device, tamis_stream **stream)
{
    REQUIRE_ARGUMENT(stream);
    *stream = NULL;
    REQUIRE_ARGUMENT(device);
    TRY(tms_device_check(device));
    void *queue;
    const fenv_t callers = enter_default_float_mode(); // the queue may have a thread
    TRY(tms_device_note(device, leave_float_mode(&callers, backend_of(device)->queue_create(
                                                               device->handle, &queue))));
    return tms_stream_create(device, queue, stream);
}

void tms_flight_retain(const Flight *flight)
{
    if (flight->plan)
        tms_retain(flight->plan->device, &flight->plan->references);
    if (flight->ticket)
        tms_retain(flight->ticket->device, &flight->ticket->references);
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (flight->buffers[slot])
            tms_retain(flight->buffers[slot]->device, &flight->buffers[slot]->references);
    }
}

void tms_flight_release(const Flight *flight)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        tamis_buffer_destroy(flight->buffers[slot]);
    tamis_ticket_destroy(flight->ticket);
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
    if (tms_is_inherited(stream->device))
        return tms_device_check(stream->device);
    tms_mutex_lock(&stream->lock);
    bool lost_time = stream->lost_time;
    *nanoseconds = stream->device_ns;
    stream->device_ns = 0;
    stream->lost_time = false;
    tms_mutex_unlock(&stream->lock);
    return lost_time ? UNSUPPORTED("this queue gives no timestamps") : TAMIS_OK;
}

// A word that is not known to be zero is replaced, which unlike clearing it needs no queue.
static void take_verdict(tamis_stream *stream, const Run *run)
{
    bool has_fault =
        run->has_verdict && backend_of(stream->device)->has_fault(stream->queue, stream->oldest);
    tms_lineage_end(run, stream, has_fault);
    if (has_fault || (run->flight.plan->can_fault && !run->has_verdict)) {
        tamis_buffer_destroy(stream->fault_words[run->fault_word]);
        stream->fault_words[run->fault_word] = NULL;
    }
}

tamis_status tms_stream_land(tamis_stream *stream, uint64_t timeout_ns)
{
    tamis_device *device = stream->device;
    if (stream->in_flight == 0)
        return TAMIS_OK;
    tamis_status status = backend_of(device)->wait(stream->queue, stream->oldest, timeout_ns);
    if (status == TAMIS_TIMEOUT)
        return FAIL(TAMIS_TIMEOUT, "the stream still has work in flight");
    // The work may still be running, so the flight keeps what it uses.
    if (status != TAMIS_OK && status != TAMIS_DEVICE_LOST)
        return tms_device_note(device, TAMIS_DEVICE_LOST);
    const Run *run = &stream->flights[stream->oldest];
    if (status == TAMIS_OK && run->flight.plan) {
        add_device_time(stream);
        take_verdict(stream, run);
        tms_note_launched(run->flight.plan, run->first_launch, run->end_launch);
    }
    tms_device_note(device, status);
    if (run->flight.ticket)
        tms_lineage_land(run, stream);
    tms_mutex_lock(&device->lock);
    stream->in_flight--;
    // A stream that waits after each run keeps to one flight, and to its resources.
    stream->oldest = stream->in_flight ? (stream->oldest + 1) % MAX_FLIGHTS : 0;
    tms_mutex_unlock(&device->lock);
    tms_flight_release(&run->flight);
    return status;
}

tamis_status tms_stream_land_oldest(tamis_stream *stream, uint64_t timeout_ns)
{
    tms_mutex_lock(&stream->lock);
    tamis_status status = tms_stream_land(stream, timeout_ns);
    tms_mutex_unlock(&stream->lock);
    return status;
}

static int count_flights(const tamis_stream *stream)
{
    tms_mutex_lock(&stream->device->lock);
    int count = stream->in_flight;
    tms_mutex_unlock(&stream->device->lock);
    return count;
}

tamis_status tms_stream_land_until(tamis_stream *stream, int most_left, uint64_t timeout_ns)
{
    tamis_device *device = stream->device;
    if (tms_is_inherited(device))
        return tms_device_check(device);
    const uint64_t deadline = deadline_in(timeout_ns);
    while (count_flights(stream) > most_left) {
        uint64_t left = time_until(deadline);
        bool polls = device->interrupt && left > POLL_NS;
        tamis_status status = tms_stream_land_oldest(stream, polls ? POLL_NS : left);
        TRY(status == TAMIS_TIMEOUT && polls ? tms_device_poll(device) : status);
    }
    return tms_device_check(device);
}

tamis_status tms_stream_drain(tamis_stream *stream, uint64_t timeout_ns)
{
    TRY(tms_stream_land_until(stream, 0, timeout_ns));
    tms_scratch_put_away(stream);
    return TAMIS_OK;
}

tamis_status tms_stream_begin_flight(tamis_stream *stream, int *index)
{
    TRY(tms_stream_land_until(stream, MAX_FLIGHTS - 1, TAMIS_FOREVER));
    tms_mutex_lock(&stream->lock);
    *index = (stream->oldest + stream->in_flight) % MAX_FLIGHTS;
    return TAMIS_OK;
}

void tms_stream_end_flight(tamis_stream *stream, const Run *run)
{
    if (run) {
        tms_flight_retain(&run->flight);
        tms_mutex_lock(&stream->device->lock);
        Run *flight = &stream->flights[(stream->oldest + stream->in_flight++) % MAX_FLIGHTS];
        *flight = *run;
        flight->number = stream->device->flights_started++;
        tms_mutex_unlock(&stream->device->lock);
    }
    tms_mutex_unlock(&stream->lock);
}

tamis_status tms_stream_start_flight(tamis_stream *stream, int flight, Submission work,
                                     int64_t steps, bool *is_running)
{
    const Backend *backend = backend_of(stream->device);
    int64_t most = stream->device->limits.batch_steps;
    if (stream->in_flight == 0)
        stream->held_steps = 0;
    if (stream->held_steps > 0 && stream->held_steps + steps > most) {
        TRY(backend->flush(stream->queue));
        stream->held_steps = 0;
    }
    work.is_held = stream->is_holding && steps <= most;
    TRY(backend->submit(stream->queue, flight, &work, is_running));
    stream->held_steps = work.is_held ? stream->held_steps + steps : 0;
    return TAMIS_OK;
}

tamis_status tamis_stream_hold(tamis_stream *stream)
{
    REQUIRE_ARGUMENT(stream);
    TRY(tms_device_check(stream->device));
    stream->is_holding = true;
    return TAMIS_OK;
}

tamis_status tamis_stream_submit(tamis_stream *stream)
{
    REQUIRE_ARGUMENT(stream);
    tamis_device *device = stream->device;
    stream->is_holding = false;
    TRY(tms_device_check(device));
    if (is_in_process(device))
        return TAMIS_OK;
    tms_mutex_lock(&stream->lock);
    const fenv_t callers = enter_default_float_mode();
    tamis_status status = leave_float_mode(&callers, backend_of(device)->flush(stream->queue));
    stream->held_steps = status == TAMIS_OK ? 0 : stream->held_steps;
    tms_mutex_unlock(&stream->lock);
    return tms_device_note(device, status);
}

tamis_status tamis_stream_wait(tamis_stream *stream, uint64_t timeout_ns)
{
    REQUIRE_ARGUMENT(stream);
    TRY(tms_stream_drain(stream, timeout_ns));
    return tms_lineage_report(stream);
}

bool tms_stream_land_all(tamis_stream *stream)
{
    tms_mutex_lock(&stream->lock);
    for (int left = stream->in_flight; left > 0 && stream->in_flight == left; left--)
        tms_stream_land(stream, TAMIS_FOREVER);
    bool is_idle = stream->in_flight == 0;
    tms_mutex_unlock(&stream->lock);
    return is_idle;
}

// As tms_stream_land_all(). The stream leaves the device's list either way.
static bool retire(tamis_stream *stream)
{
    tms_stream_land_all(stream);
    tms_mutex_lock(&stream->lock);
    tms_mutex_lock(&stream->device->lock);
    tamis_stream **link = &stream->device->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    tms_mutex_unlock(&stream->device->lock);
    tms_mutex_unlock(&stream->lock);
    return stream->in_flight == 0;
}

void tamis_stream_destroy(tamis_stream *stream)
{
    // A leak is better than freeing what the device may be using.
    if (!stream || !tms_release(stream->device, &stream->references) || !retire(stream))
        return;
    backend_of(stream->device)->queue_destroy(stream->queue);
    for (int i = 0; i < MAX_FLIGHTS; i++)
        tamis_buffer_destroy(stream->fault_words[i]);
    tamis_buffer_destroy(stream->scratch);
    tamis_buffer_destroy(stream->large_scratch);
    tamis_buffer_destroy(stream->stand_in);
    tms_mutex_destroy(&stream->lock);
    free(stream->dispatches);
    free(stream);
}
