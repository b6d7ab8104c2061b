// A download that takes its place among the runs of a stream, as a flight.
#include "api/core/objects.h"

#include "api/base/float_mode.h"

static tamis_status accept(Run *run, const tamis_tensor *tensor, const tamis_stream *stream)
{
    if (run->flight.ticket->device != stream->device)
        return INVALID("the ticket and the stream belong to different devices");
    tamis_layout view, dense;
    TRY(tms_layout_import(&view, &tensor->layout, "the tensor"));
    const tamis_layout shape = tms_layout_dense(&view);
    TRY(tms_layout_import(&dense, &shape, "the tensor"));
    return tms_run_place(run, stream->device, SLOT_INPUT, tensor, &dense, "the tensor");
}

static tamis_status start(const Run *run, tamis_stream *stream)
{
    const tamis_buffer *buffer = run->flight.buffers[SLOT_INPUT];
    const tamis_ticket *ticket = run->flight.ticket;
    const Download download = {buffer->handle, run->offsets[SLOT_INPUT],
                               (size_t)run->sizes[SLOT_INPUT], ticket->landing};
    if (is_in_process(stream->device) || download.bytes == 0) {
        if (download.bytes > 0)
            memcpy(download.to.data, (const char *)download.buffer + download.offset,
                   download.bytes);
        tms_lineage_land(run, stream);
        return TAMIS_OK;
    }
    TRY(tms_wait_for_others(stream->device, stream, run));
    const Identity identity = {
        ticket->serial, download.offset, download.offset + download.bytes, {buffer->serial}};
    int flight;
    bool is_running = false;
    TRY(tms_stream_begin_flight(stream, &flight));
    tamis_status status =
        tms_stream_start_flight(stream, flight, (Submission){&identity, .download = &download},
                                (int64_t)(download.bytes / 16) + 1, &is_running);
    tms_stream_end_flight(stream, is_running ? run : NULL);
    return tms_device_note(stream->device, status);
}

tamis_status tamis_tensor_download_async(const tamis_tensor *tensor, tamis_stream *stream,
                                         tamis_ticket *ticket)
{
    REQUIRE_ARGUMENT(tensor);
    REQUIRE_ARGUMENT(stream);
    REQUIRE_ARGUMENT(ticket);
    Run run = {.flight.ticket = ticket};
    TRY(accept(&run, tensor, stream));
    TRY(tms_wait_for_ticket(ticket, TAMIS_FOREVER));
    ticket->has_download = false;
    TRY(tms_ticket_reserve(ticket, (size_t)run.sizes[SLOT_INPUT]));
    const fenv_t callers = enter_default_float_mode();
    TRY(leave_float_mode(&callers, start(&run, stream)));
    ticket->has_download = true;
    return TAMIS_OK;
}

tamis_status tamis_ticket_wait(tamis_ticket *ticket, uint64_t timeout_ns, const void **data)
{
    REQUIRE_ARGUMENT(data);
    *data = NULL;
    REQUIRE_ARGUMENT(ticket);
    if (!ticket->has_download)
        return INVALID("the ticket has no download: start one with tamis_tensor_download_async");
    TRY(tms_wait_for_ticket(ticket, timeout_ns));
    *data = ticket->landing.data;
    return tms_lineage_deliver(ticket);
}
