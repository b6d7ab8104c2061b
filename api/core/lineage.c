// What a result takes with it from the runs that made it, kept as marks on its bytes.
//
// Spoilt bytes stem from a gather that met a bad index, which is known only once that has finished.
// Each such fault has a bit, and the device uses the 64 in turn. Padded bytes are indices in which
// -1 means "none", which is known as soon as the run is queued.
#include "api/core/objects.h"

enum { PICKED_FROM = SLOT_INPUT, PICKED_BY = SLOT_INPUT + 1 }; // see Operation.expect_padding

static Range range_of(const Run *run, int slot)
{
    return (Range){run->offsets[slot], run->sizes[slot]};
}

static bool is_padded(const Run *run, int slot)
{
    return tms_marks_get(&run->flight.buffers[slot]->padded, range_of(run, slot)) != 0;
}

void tms_lineage_choose_plan(Run *run)
{
    const tamis_plan *plan = run->flight.plan;
    if (!plan->for_padding)
        return;
    tms_mutex_lock(&plan->device->lock);
    if (is_padded(run, PICKED_BY))
        run->flight.plan = plan->for_padding;
    tms_mutex_unlock(&plan->device->lock);
}

void tms_lineage_start(const Run *run)
{
    const tamis_plan *plan = run->flight.plan;
    tms_mutex_lock(&plan->device->lock);
    bool copies_padding = plan->problem.operation->expect_padding && is_padded(run, PICKED_FROM);
    for (int slot = SLOT_OUTPUT; slot < SLOT_COUNT; slot++) {
        if (run->flight.buffers[slot])
            tms_marks_set(&run->flight.buffers[slot]->padded, range_of(run, slot),
                          copies_padding || plan->problem.is_padded[slot - SLOT_OUTPUT]);
    }
    tms_mutex_unlock(&plan->device->lock);
}

// The application can overwrite its own buffer unseen, so there a fault counts only until the
// stream is done with reporting it.
static uint64_t faults_in(const tamis_buffer *buffer, const tamis_stream *stream, Range bytes)
{
    return tms_marks_get(&buffer->spoilt, bytes) &
           (buffer->wrapped ? stream->unreported : UINT64_MAX);
}

void tms_lineage_end(const Run *run, tamis_stream *stream, bool met_bad_index)
{
    tamis_device *device = run->flight.plan->device;
    tms_mutex_lock(&device->lock);
    uint64_t faults = 0;
    if (met_bad_index) {
        faults = UINT64_C(1) << device->faults_met++ % 64;
        stream->unreported |= faults;
        stream->told &= ~faults;
    }
    for (int slot = SLOT_INPUT; stream && slot < SLOT_COUNT; slot++) {
        if (run->flight.buffers[slot] && (slot < SLOT_OUTPUT || run->first_launch > 0))
            faults |= faults_in(run->flight.buffers[slot], stream, range_of(run, slot));
    }
    for (int slot = SLOT_OUTPUT; slot < SLOT_COUNT; slot++) {
        if (run->flight.buffers[slot])
            tms_marks_set(&run->flight.buffers[slot]->spoilt, range_of(run, slot), faults);
    }
    tms_mutex_unlock(&device->lock);
}

static tamis_status verdict(uint64_t faults)
{
    return faults
               ? FAIL(TAMIS_INDEX,
                      "an index is out of range: for its axis of x in a gather (where out_of_range "
                      "can clamp or fill instead), or for its plane of y in max_unpool")
               : TAMIS_OK;
}

static void note_told(const tamis_device *device, uint64_t faults)
{
    for (tamis_stream *stream = device->streams; stream; stream = stream->next)
        stream->told |= faults & stream->unreported;
}

tamis_status tms_lineage_read(const tamis_buffer *buffer, tamis_stream *stream, Range bytes)
{
    tms_mutex_lock(&buffer->device->lock);
    uint64_t faults = faults_in(buffer, stream, bytes);
    note_told(buffer->device, faults);
    tms_mutex_unlock(&buffer->device->lock);
    return verdict(faults);
}

void tms_lineage_land(const Run *download, const tamis_stream *stream)
{
    tamis_ticket *ticket = download->flight.ticket;
    tms_mutex_lock(&ticket->device->lock);
    ticket->faults =
        faults_in(download->flight.buffers[SLOT_INPUT], stream, range_of(download, SLOT_INPUT));
    tms_mutex_unlock(&ticket->device->lock);
}

tamis_status tms_lineage_deliver(const tamis_ticket *ticket)
{
    tms_mutex_lock(&ticket->device->lock);
    uint64_t faults = ticket->faults;
    note_told(ticket->device, faults);
    tms_mutex_unlock(&ticket->device->lock);
    return verdict(faults);
}

tamis_status tms_lineage_report(tamis_stream *stream)
{
    tms_mutex_lock(&stream->device->lock);
    uint64_t faults = stream->unreported;
    stream->unreported = stream->told = 0;
    tms_mutex_unlock(&stream->device->lock);
    return verdict(faults);
}

void tms_lineage_move_on(tamis_stream *stream)
{
    tms_mutex_lock(&stream->device->lock);
    stream->unreported &= ~stream->told;
    stream->told = 0;
    tms_mutex_unlock(&stream->device->lock);
}

// The gaps keep their marks. That may take a mark for each row, so of too many rows all stay.
static void clear_rows(Marks *marks, Rows rows)
{
    enum { MOST_MARKS = 1 << 14 };
    if (rows.rows > 1 && (size_t)marks->count + rows.rows > MOST_MARKS)
        return;
    for (size_t row = 0; row < rows.rows && marks->count > 0; row++)
        tms_marks_set(marks, (Range){rows.offset + row * rows.pitch, rows.row_bytes}, 0);
}

void tms_lineage_write(tamis_buffer *buffer, Rows rows)
{
    tms_mutex_lock(&buffer->device->lock);
    clear_rows(&buffer->padded, rows);
    clear_rows(&buffer->spoilt, rows);
    tms_mutex_unlock(&buffer->device->lock);
}

// Of a buffer that is mapped, so that nothing else changes its marks.
static uint64_t checksum_of_padded(const tamis_buffer *buffer, const unsigned char *data)
{
    uint64_t sum = 0;
    for (int i = 0; i < buffer->padded.count; i++) {
        const Mark *mark = &marks_of(&buffer->padded)[i];
        for (uint64_t at = mark->begin; at < mark->end && at < buffer->bytes; at++)
            sum = hash_byte(sum, data[at]);
    }
    return sum;
}

void tms_lineage_map(tamis_buffer *buffer, const void *data)
{
    buffer->padded_checksum = checksum_of_padded(buffer, data);
}

// The mapping has reported any fault, and the application may have put anything in its place.
// Indices are still ours if it has only read them.
void tms_lineage_unmap(tamis_buffer *buffer, const void *data)
{
    bool has_changed = buffer->padded_checksum != checksum_of_padded(buffer, data);
    tms_mutex_lock(&buffer->device->lock);
    tms_marks_clear(&buffer->spoilt);
    if (has_changed)
        tms_marks_clear(&buffer->padded);
    tms_mutex_unlock(&buffer->device->lock);
}
