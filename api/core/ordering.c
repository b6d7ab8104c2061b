// Orders the streams of a device wherever their work touches the same bytes.
#include "api/core/objects.h"

void tms_device_follow_application(tamis_device *device)
{
    tms_mutex_lock(&device->lock);
    device->follows_application = true;
    tms_mutex_unlock(&device->lock);
}

// Kernels may update a narrow element through its whole word.
static Run in_whole_words(Run run)
{
    for (int slot = SLOT_INPUT; slot < SLOT_COUNT; slot++) {
        uint64_t end = (run.offsets[slot] + run.sizes[slot] + 3) / 4 * 4;
        run.offsets[slot] -= run.offsets[slot] % 4;
        run.sizes[slot] = run.sizes[slot] ? end - run.offsets[slot] : 0;
    }
    return run;
}

static bool conflict(const Run *earlier, const Run *run)
{
    const Run later = in_whole_words(*run);
    for (int a = SLOT_INPUT; a < SLOT_COUNT; a++) {
        int first = a < SLOT_OUTPUT ? SLOT_OUTPUT : SLOT_INPUT;
        for (int b = first; earlier->flight.buffers[a] && b < SLOT_COUNT; b++) {
            if (tms_runs_overlap(earlier, a, &later, b))
                return true;
        }
    }
    return false;
}

// The flights to wait for: that of a ticket, or else those of other streams that conflict with a
// run. Only those with a number below `end` count.
typedef struct {
    const tamis_ticket *ticket;
    const tamis_stream *own;
    const Run *run;
    uint64_t end;
} Awaited;

static bool is_awaited(const Awaited *awaited, const Run *flight)
{
    if (awaited->ticket)
        return flight->flight.ticket == awaited->ticket;
    return flight->number < awaited->end && (!awaited->run || conflict(flight, awaited->run));
}

// The device's lock is held.
static tamis_stream *find_obstacle(const tamis_device *device, const Awaited *awaited)
{
    if (device->follows_application && !awaited->ticket)
        return NULL;
    for (tamis_stream *other = device->streams; other; other = other->next) {
        for (int i = 0; other != awaited->own && i < other->in_flight; i++) {
            if (is_awaited(awaited, &other->flights[(other->oldest + i) % MAX_FLIGHTS]))
                return other;
        }
    }
    return NULL;
}

// A stream whose lock is taken is being landed by another thread, so this never waits for a lock.
static tamis_status wait_for(tamis_device *device, Awaited awaited, uint64_t timeout_ns)
{
    enum { TURN_NS = 1000000 }; // for which the other stream's own thread may be held up
    const uint64_t deadline = deadline_in(timeout_ns);
    for (awaited.end = UINT64_MAX;;) {
        tms_mutex_lock(&device->lock);
        awaited.end = awaited.end == UINT64_MAX ? device->flights_started : awaited.end;
        tamis_stream *other = find_obstacle(device, &awaited);
        bool is_ours = other && tms_mutex_try_lock(&other->lock);
        tms_mutex_unlock(&device->lock);
        if (!other)
            return TAMIS_OK;
        uint64_t left = time_until(deadline);
        tamis_status status =
            is_ours ? tms_stream_land(other, left < TURN_NS ? left : TURN_NS) : TAMIS_TIMEOUT;
        if (is_ours)
            tms_mutex_unlock(&other->lock);
        if (status == TAMIS_TIMEOUT && left == 0)
            return FAIL(TAMIS_TIMEOUT, "the download is still in flight");
        if (status == TAMIS_TIMEOUT) {
            tms_sleep_briefly();
            TRY(tms_device_check(device));
            status = tms_device_poll(device);
        }
        TRY(status);
    }
}

tamis_status tms_wait_for_others(tamis_device *device, const tamis_stream *own, const Run *run)
{
    return wait_for(device, (Awaited){.own = own, .run = run}, TAMIS_FOREVER);
}

tamis_status tms_wait_for_ticket(const tamis_ticket *ticket, uint64_t timeout_ns)
{
    TRY(tms_device_check(ticket->device));
    TRY(wait_for(ticket->device, (Awaited){.ticket = ticket}, timeout_ns));
    return tms_device_check(ticket->device);
}
