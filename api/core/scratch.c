// A stream keeps its scratch, so that a steady state allocates nothing. That of large plans goes to
// the device when the stream is waited for, and is freed with the first such plan to go after that,
// or else with the last.
#include "api/core/objects.h"

static tamis_buffer *exchange_spare(tamis_device *device, tamis_buffer *replacement)
{
    tms_mutex_lock(&device->lock);
    tamis_buffer *unwanted = replacement;
    if (!replacement || device->large_plans > 0) {
        unwanted = device->spare_scratch;
        device->spare_scratch = replacement;
    }
    tms_mutex_unlock(&device->lock);
    return unwanted;
}

static bool holds(const tamis_buffer *scratch, uint64_t bytes)
{
    return bytes <= (scratch ? scratch->bytes : 0);
}

tamis_status tms_scratch_reserve(tamis_stream *stream, const tamis_plan *plan, uint64_t bytes,
                                 tamis_buffer **scratch)
{
    tamis_buffer **kept = plan->is_large ? &stream->large_scratch : &stream->scratch;
    if (!holds(*kept, bytes) && plan->is_large) {
        tamis_buffer_destroy(*kept);
        *kept = exchange_spare(stream->device, NULL);
    }
    if (!holds(*kept, bytes)) {
        tamis_buffer_destroy(*kept);
        TRY(tamis_buffer_create(stream->device, bytes, kept));
    }
    *scratch = bytes > 0 ? *kept : NULL;
    return TAMIS_OK;
}

void tms_scratch_put_away(tamis_stream *stream)
{
    // A check of the scratch waits for the stream in the middle of a run.
    if (stream->device->checks_scratch)
        return;
    tms_mutex_lock(&stream->device->lock);
    tamis_buffer *scratch = stream->large_scratch;
    stream->large_scratch = NULL;
    tms_mutex_unlock(&stream->device->lock);
    if (scratch)
        tamis_buffer_destroy(exchange_spare(stream->device, scratch));
}

// With no large plan, no thread can be in a run that uses one.
static tamis_buffer *take_orphaned_scratch(tamis_device *device)
{
    tamis_buffer *scratch = NULL;
    tms_mutex_lock(&device->lock);
    for (tamis_stream *stream = device->streams; stream && !scratch && device->large_plans == 0;
         stream = stream->next) {
        scratch = stream->large_scratch;
        stream->large_scratch = NULL;
    }
    tms_mutex_unlock(&device->lock);
    return scratch;
}

static void count_large_plans(tamis_device *device, int change)
{
    tms_mutex_lock(&device->lock);
    device->large_plans += change;
    tms_mutex_unlock(&device->lock);
}

void tms_scratch_add_plan(tamis_plan *plan)
{
    plan->is_large = plan->info.scratch_bytes > LARGE_BYTES;
    if (plan->is_large)
        count_large_plans(plan->device, 1);
}

void tms_scratch_remove_plan(const tamis_plan *plan)
{
    if (!plan->is_large)
        return;
    count_large_plans(plan->device, -1);
    tamis_buffer_destroy(exchange_spare(plan->device, NULL));
    for (tamis_buffer *scratch; (scratch = take_orphaned_scratch(plan->device));)
        tamis_buffer_destroy(scratch);
}
