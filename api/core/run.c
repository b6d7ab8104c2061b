// Runs a plan: binds the tensors to its launches, and submits those.
#include "api/core/objects.h"

#include "api/base/float_mode.h"
#include "host_ref/reference.h"

#include <stdlib.h>
#include <string.h>

static bool is_interrupted(void *device)
{
    return tms_device_poll(device) != TAMIS_OK;
}

static tamis_status run_reference(const Run *run, tamis_stream *stream)
{
    const Problem *problem = &run->flight.plan->problem;
    tamis_array arrays[SLOT_COUNT] = {0};
    for (int slot = SLOT_INPUT; slot < SLOT_COUNT; slot++) {
        const tamis_buffer *buffer = run->flight.buffers[slot];
        if (buffer)
            arrays[slot] = (tamis_array){slot < SLOT_OUTPUT ? problem->inputs[slot - SLOT_INPUT]
                                                            : problem->outputs[slot - SLOT_OUTPUT],
                                         (char *)buffer->handle + run->offsets[slot]};
    }
    uint64_t start = tms_now_ns();
    Watch watch = {is_interrupted, stream->device};
    ReferenceResult result = tms_reference(problem->op, &problem->desc, &arrays[SLOT_INPUT],
                                           &arrays[SLOT_OUTPUT], &watch);
    stream->device_ns += tms_now_ns() - start;
    switch (result) {
    case REFERENCE_DONE:
    case REFERENCE_BAD_INDEX:
        tms_lineage_start(run);
        tms_lineage_end(run, stream, result == REFERENCE_BAD_INDEX);
        return TAMIS_OK;
    case REFERENCE_STOPPED:
        return FAIL(TAMIS_INTERRUPTED, "the call was interrupted");
    case REFERENCE_NO_MEMORY:
        return OUT_OF_MEMORY();
    default:
        return FAIL(TAMIS_DRIVER_ERROR,
                    "the reference expects another output shape: a bug in tamis");
    }
}

// It only grows, so a stream in a steady state allocates nothing.
static tamis_status reserve_dispatches(tamis_stream *stream, int count)
{
    if (stream->dispatch_capacity >= count)
        return TAMIS_OK;
    Dispatch *larger = realloc(stream->dispatches, (size_t)count * sizeof *larger);
    if (!larger)
        return OUT_OF_MEMORY();
    stream->dispatches = larger;
    stream->dispatch_capacity = count;
    return TAMIS_OK;
}

// Binds the aligned part of the offset, and leaves the rest for the kernel to add.
static Binding bind_region(const Run *run, Region region, uint64_t alignment)
{
    if (region.slot == SLOT_UNUSED || region.size == 0)
        region = (Region){SLOT_UNUSED, 0, 4};
    uint64_t start = run->offsets[region.slot] + (uint64_t)region.offset;
    uint64_t remainder = start & (alignment - 1);
    const tamis_buffer *buffer = run->flight.buffers[region.slot];
    return (Binding){buffer->handle, buffer->serial, start - remainder,
                     (remainder + (uint64_t)region.size + 3) / 4 * 4, (uint32_t)remainder};
}

static void resolve(const Run *run, int first, int count, Dispatch *dispatches)
{
    const tamis_plan *plan = run->flight.plan;
    for (int i = 0; i < count; i++) {
        dispatches[i] = plan->dispatches[first + i];
        for (int binding = 0; binding < MAX_BINDINGS; binding++)
            dispatches[i].bindings[binding] =
                bind_region(run, plan->list.launches[first + i].bindings[binding],
                            plan->device->described.facts.binding_alignment);
    }
}

void tms_run_resolve(const Run *run, Dispatch *dispatches)
{
    resolve(run, 0, run->flight.plan->list.count, dispatches);
}

static bool is_word_in_flight(const tamis_stream *stream, int word)
{
    for (int i = 0; i < stream->in_flight; i++) {
        const Run *run = &stream->flights[(stream->oldest + i) % MAX_FLIGHTS];
        if (run->flight.buffers[SLOT_FAULT] && run->fault_word == word)
            return true;
    }
    return false;
}

// Takes the first that is free, so that a run which recurs mostly has the same.
static tamis_status take_fault_word(Run *run, tamis_stream *stream)
{
    static const uint32_t no_fault = 0;
    for (run->fault_word = 0; is_word_in_flight(stream, run->fault_word);)
        run->fault_word++;
    tamis_buffer **word = &stream->fault_words[run->fault_word];
    if (!*word)
        TRY(tms_buffer_create(stream->device, MEMORY_MAPPED, sizeof no_fault, &no_fault, word));
    run->flight.buffers[SLOT_FAULT] = *word;
    return TAMIS_OK;
}

static Identity identify(const Run *run, int first, int end)
{
    Identity identity = {run->flight.plan->serial, (uint64_t)first, (uint64_t)end};
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        identity.buffers[slot] = run->flight.buffers[slot] ? run->flight.buffers[slot]->serial : 0;
        identity.offsets[slot] = run->offsets[slot];
    }
    return identity;
}

// Starts some of the plan's launches as one flight.
static tamis_status submit(Run *run, tamis_stream *stream, int first, int end)
{
    int count = end - first;
    const tamis_plan *plan = run->flight.plan;
    int flight;
    TRY(tms_stream_begin_flight(stream, &flight));
    tamis_status status = plan->can_fault ? take_fault_word(run, stream) : TAMIS_OK;
    bool is_running = false;
    if (status == TAMIS_OK) {
        resolve(run, first, count, stream->dispatches);
        const Identity identity = identify(run, first, end);
        const Submission work = {&identity, stream->dispatches, count,
                                 .fault = plan->can_fault ? run->flight.buffers[SLOT_FAULT]->handle
                                                          : NULL};
        status = tms_stream_start_flight(stream, flight, work, plan->list.steps, &is_running);
    }
    run->first_launch = first;
    run->end_launch = end;
    run->has_verdict = plan->can_fault && status == TAMIS_OK;
    if (is_running)
        tms_lineage_start(run);
    tms_stream_end_flight(stream, is_running ? run : NULL);
    return tms_device_note(plan->device, status);
}

// A process that exits while its driver compiles may crash, so no interrupt ends this wait.
static tamis_status launch_cold(Run *run, tamis_stream *stream, int launch)
{
    TRY(tms_stream_land_until(stream, 0, TAMIS_FOREVER));
    TRY(tms_device_poll(stream->device));
    TRY(submit(run, stream, launch, launch + 1));
    return tms_stream_land_oldest(stream, TAMIS_FOREVER);
}

// At a pace, two batches at most are in flight: one keeps the device busy while the other lands.
static tamis_status submit_all(Run *run, tamis_stream *stream, bool is_paced)
{
    tamis_plan *plan = run->flight.plan;
    int end = tms_count_cold_launches(plan);
    for (int launch = 0; launch < end; launch++)
        TRY(launch_cold(run, stream, launch));
    for (int first = end; first < plan->list.count; first = end) {
        end = is_paced ? first + 1 : plan->list.count;
        while (!plan->dispatches[end - 1].ends_batch)
            end++;
        if (is_paced && first > 0) {
            TRY(tms_stream_land_until(stream, 1, TAMIS_FOREVER));
            TRY(tms_device_poll(plan->device));
        }
        TRY(submit(run, stream, first, end));
    }
    return TAMIS_OK;
}

typedef struct {
    Interrupt interrupt;
    const tamis_device *device;
    uint64_t next_ns; // 0 until it is first asked, so that a short run never reads the clock
    tamis_status status;
} Poller;

static bool poll_if_due(Interrupt *interrupt)
{
    enum { POLL_NS = 20000000 };
    Poller *poller = (Poller *)interrupt;
    uint64_t now = tms_now_ns();
    if (poller->status == TAMIS_OK && now > poller->next_ns) {
        poller->status = poller->next_ns ? tms_device_poll(poller->device) : TAMIS_OK;
        poller->next_ns = now + POLL_NS;
    }
    return poller->status != TAMIS_OK;
}

// On a device that is in the process.
static tamis_status execute_all(Run *run, tamis_stream *stream)
{
    const tamis_plan *plan = run->flight.plan;
    tamis_device *device = plan->device;
    uint32_t fault = 0;
    tamis_buffer word;
    word.handle = &fault;
    word.serial = 0;
    run->flight.buffers[SLOT_FAULT] = &word;
    bool is_timed = device->described.facts.is_timed;
    uint64_t start = is_timed ? tms_now_ns() : 0;
    Poller poller = {{poll_if_due}, device, 0, TAMIS_OK};
    Interrupt *interrupt = device->interrupt ? &poller.interrupt : NULL;
    for (int i = 0; i < plan->list.count && !(i > 0 && interrupt && poll_if_due(interrupt)); i++) {
        Dispatch dispatch;
        resolve(run, i, 1, &dispatch);
        backend_of(device)->execute(device->handle, &dispatch, interrupt);
    }
    run->flight.buffers[SLOT_FAULT] = NULL;
    stream->device_ns += is_timed ? tms_now_ns() - start : 0;
    tms_lineage_start(run);
    tms_lineage_end(run, stream, fault != 0);
    return poller.status;
}

static tamis_status run_launches(Run *run, tamis_stream *stream, bool is_paced)
{
    const tamis_plan *plan = run->flight.plan;
    if (plan->list.count == 0)
        return TAMIS_OK;
    bool is_checked = plan->device->checks_scratch && plan->info.scratch_bytes > 0;
    run->offsets[SLOT_SCRATCH] = is_checked ? SCRATCH_GUARD_BYTES : 0;
    TRY(reserve_dispatches(stream, plan->list.count));
    tamis_buffer **scratch = &run->flight.buffers[SLOT_SCRATCH];
    TRY(tms_scratch_reserve(stream, plan, plan->info.scratch_bytes + 2 * run->offsets[SLOT_SCRATCH],
                            scratch));
    if (is_checked)
        TRY(tms_poison_scratch(stream, plan, *scratch));
    run->flight.buffers[SLOT_UNUSED] = stream->stand_in;
    TRY(is_in_process(plan->device) ? execute_all(run, stream) : submit_all(run, stream, is_paced));
    return is_checked ? tms_check_scratch(stream, plan, *scratch) : TAMIS_OK;
}

static tamis_status start(Run *run, tamis_stream *stream, bool is_paced)
{
    if (!is_in_process(stream->device))
        TRY(tms_wait_for_others(stream->device, stream, run));
    tms_lineage_move_on(stream);
    tms_lineage_choose_plan(run);
    const fenv_t callers = enter_default_float_mode();
    return leave_float_mode(&callers, run->flight.plan->is_reference
                                          ? run_reference(run, stream)
                                          : run_launches(run, stream, is_paced));
}

static tamis_status blame(const Run *run, tamis_status status)
{
    return tms_blame(run->flight.plan->problem.operation->info.name, status);
}

tamis_status tms_run_to_end(Run *run, tamis_stream *stream)
{
    TRY(blame(run, start(run, stream, stream->device->interrupt != NULL)));
    TRY(tms_stream_drain(stream, TAMIS_FOREVER));
    tamis_status status = TAMIS_OK;
    for (int slot = SLOT_OUTPUT; slot < SLOT_COUNT && status == TAMIS_OK; slot++) {
        if (run->flight.buffers[slot])
            status = tms_lineage_read(run->flight.buffers[slot], stream,
                                      (Range){run->offsets[slot], run->sizes[slot]});
    }
    tms_lineage_move_on(stream);
    return status;
}

static tamis_status accept_run(Run *run, const tamis_stream *stream, const tamis_tensor *inputs,
                               size_t input_count, const tamis_tensor *outputs, size_t output_count)
{
    return blame(run, stream->device == run->flight.plan->device
                          ? tms_run_accept(run, inputs, input_count, outputs, output_count)
                          : INVALID("the plan and the stream belong to different devices"));
}

tamis_status tamis_plan_run(tamis_plan *plan, tamis_stream *stream, const tamis_tensor *inputs,
                            size_t input_count, const tamis_tensor *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(plan);
    REQUIRE_ARGUMENT(stream);
    Run run = {.flight.plan = plan};
    TRY(accept_run(&run, stream, inputs, input_count, outputs, output_count));
    return blame(&run, start(&run, stream, false));
}

tamis_status tamis_plan_run_and_wait(tamis_plan *plan, tamis_stream *stream,
                                     const tamis_tensor *inputs, size_t input_count,
                                     const tamis_tensor *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(plan);
    REQUIRE_ARGUMENT(stream);
    Run run = {.flight.plan = plan};
    TRY(accept_run(&run, stream, inputs, input_count, outputs, output_count));
    return tms_run_to_end(&run, stream);
}
