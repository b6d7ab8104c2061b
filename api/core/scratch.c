// A stream keeps its scratch, so that a steady state allocates nothing. A large one goes to the
// device between runs, and is freed with the first plan to go that could have needed it.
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

tamis_status tms_scratch_reserve(tamis_stream *stream, uint64_t bytes)
{
    if (!holds(stream->scratch, bytes) && bytes > LARGE_BYTES) {
        tamis_buffer_destroy(stream->scratch);
        stream->scratch = exchange_spare(stream->device, NULL);
    }
    if (holds(stream->scratch, bytes))
        return TAMIS_OK;
    tamis_buffer_destroy(stream->scratch);
    return tamis_buffer_create(stream->device, bytes, &stream->scratch);
}

void tms_scratch_put_away(tamis_stream *stream)
{
    // A check of the scratch waits for the stream in the middle of a run.
    if (!stream->scratch || stream->scratch->bytes <= LARGE_BYTES || stream->device->checks_scratch)
        return;
    tamis_buffer_destroy(exchange_spare(stream->device, stream->scratch));
    stream->scratch = NULL;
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
}
