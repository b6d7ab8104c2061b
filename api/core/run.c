// Runs a plan: checks the caller's tensors against it, then binds them to its launches.
#include "api/core/objects.h"

#include "host_ref/reference.h"

#include <stdlib.h>
#include <string.h>

static const char *slot_name(const Problem *problem, int slot)
{
    return slot < SLOT_OUTPUT ? problem->operation->inputs[slot - SLOT_INPUT]
                              : problem->operation->outputs[slot - SLOT_OUTPUT];
}

tamis_status tms_run_place(Run *run, const tamis_device *device, int slot,
                           const tamis_tensor *tensor, const char *name)
{
    TRY(tms_tensor_locate(tensor, name, &run->offsets[slot], &run->sizes[slot]));
    tamis_buffer *buffer = tensor->buffer;
    if (buffer->device != device)
        return INVALID("%s belongs to another device", name);
    if (buffer->is_read_only && slot >= SLOT_OUTPUT)
        return INVALID("%s is an output, but its buffer is read-only", name);
    // Our own buffers are rounded up to whole words.
    uint64_t end = run->offsets[slot] + run->sizes[slot];
    if (buffer->wrapped && run->sizes[slot] > 0 && (end + 3) / 4 * 4 > buffer->bytes)
        return INVALID("%s ends in the last %" PRIu64
                       " bytes of a wrapped buffer, but kernels need whole words of 4",
                       name, buffer->bytes % 4);
    run->flight.buffers[slot] = buffer;
    return tms_require_unmapped(buffer, name);
}

static tamis_status accept_tensors(Run *run, int first_slot, const tamis_layout *layouts,
                                   const tamis_tensor *tensors, size_t count)
{
    const tamis_plan *plan = run->flight.plan;
    if (count > MAX_TENSORS || (count > 0 && !tensors))
        return INVALID("a list of %zu tensors is too long, or NULL", count);
    for (int i = 0; i < MAX_TENSORS; i++) {
        int slot = first_slot + i;
        const char *name = slot_name(&plan->problem, slot);
        bool given = (size_t)i < count && tensors[i].layout.dtype != TAMIS_NONE;
        if (given != (layouts[i].dtype != TAMIS_NONE))
            return INVALID("%s is %s", name ? name : "a surplus tensor",
                           given ? "given, but the plan has none" : "missing");
        if (!given)
            continue;
        TRY(tms_layout_expect(&tensors[i].layout, &layouts[i], name));
        TRY(tms_run_place(run, plan->device, slot, &tensors[i], name));
    }
    return TAMIS_OK;
}

// The application may have wrapped the same memory twice.
bool tms_run_overlap(const Run *run, int a, int b)
{
    const tamis_buffer *first = run->flight.buffers[a], *second = run->flight.buffers[b];
    if (!first || !second ||
        (first != second && (!first->wrapped || first->wrapped != second->wrapped)))
        return false;
    return ranges_overlap(first->wrapped_offset + run->offsets[a], run->sizes[a],
                          second->wrapped_offset + run->offsets[b], run->sizes[b]);
}

tamis_status tms_run_accept(Run *run, const tamis_tensor *inputs, size_t input_count,
                            const tamis_tensor *outputs, size_t output_count)
{
    const Problem *problem = &run->flight.plan->problem;
    TRY(accept_tensors(run, SLOT_INPUT, problem->inputs, inputs, input_count));
    TRY(accept_tensors(run, SLOT_OUTPUT, problem->outputs, outputs, output_count));
    for (int out = SLOT_OUTPUT; out < SLOT_COUNT; out++) {
        for (int other = SLOT_INPUT; other < out; other++) {
            if (tms_run_overlap(run, out, other))
                return INVALID("output %s overlaps %s", slot_name(problem, out),
                               slot_name(problem, other));
        }
    }
    return tms_device_check(run->flight.plan->device);
}

tamis_status tms_run_accept_extra(Run *run, int slot, const tamis_tensor *tensor, const char *name)
{
    TRY(tms_run_place(run, run->flight.plan->device, slot, tensor, name));
    for (int other = 0; other < SLOT_COUNT; other++) {
        if (other != slot && tms_run_overlap(run, slot, other))
            return INVALID("%s overlaps %s", name,
                           other < SLOT_INPUT ? "the scratch"
                                              : slot_name(&run->flight.plan->problem, other));
    }
    return TAMIS_OK;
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
    ReferenceResult result =
        tms_reference(problem->op, &problem->desc, &arrays[SLOT_INPUT], &arrays[SLOT_OUTPUT]);
    stream->device_ns += tms_now_ns() - start;
    switch (result) {
    case REFERENCE_DONE:
        return TAMIS_OK;
    case REFERENCE_BAD_INDEX:
        // The wait reports it, as on any other device.
        *(uint32_t *)stream->fault->handle = 1;
        stream->may_have_fault = true;
        return TAMIS_OK;
    case REFERENCE_NO_MEMORY:
        return OUT_OF_MEMORY();
    default:
        return FAIL(TAMIS_DRIVER_ERROR,
                    "the reference expects another output shape: a bug in tamis");
    }
}

// Both only grow, so a stream in a steady state allocates nothing.
static tamis_status reserve(tamis_stream *stream, const tamis_plan *plan, uint64_t scratch_bytes)
{
    if (stream->dispatch_capacity < plan->list.count) {
        Dispatch *larger = realloc(stream->dispatches, (size_t)plan->list.count * sizeof *larger);
        if (!larger)
            return OUT_OF_MEMORY();
        stream->dispatches = larger;
        stream->dispatch_capacity = plan->list.count;
    }
    if (scratch_bytes > (stream->scratch ? stream->scratch->bytes : 0)) {
        tamis_buffer_destroy(stream->scratch);
        return tamis_buffer_create(stream->device, scratch_bytes, &stream->scratch);
    }
    return TAMIS_OK;
}

// Binds the aligned part of the offset, and leaves the rest for the kernel to add.
static Binding bind_region(const Run *run, Region region, uint64_t alignment)
{
    if (region.slot == SLOT_UNUSED || region.size == 0)
        region = (Region){SLOT_UNUSED, 0, 4};
    uint64_t start = run->offsets[region.slot] + (uint64_t)region.offset;
    uint64_t remainder = start % alignment;
    return (Binding){run->flight.buffers[region.slot]->handle, start - remainder,
                     (remainder + (uint64_t)region.size + 3) / 4 * 4, (uint32_t)remainder};
}

void tms_run_resolve(const Run *run, Dispatch *dispatches)
{
    const tamis_plan *plan = run->flight.plan;
    for (int i = 0; i < plan->list.count; i++) {
        dispatches[i] = plan->dispatches[i];
        for (int binding = 0; binding < MAX_BINDINGS; binding++)
            dispatches[i].bindings[binding] =
                bind_region(run, plan->list.launches[i].bindings[binding],
                            plan->device->described.facts.binding_alignment);
    }
}

static tamis_status run_launches(Run *run, tamis_stream *stream)
{
    const tamis_plan *plan = run->flight.plan;
    if (plan->list.count == 0)
        return TAMIS_OK;
    bool is_checked = plan->device->checks_scratch && plan->info.scratch_bytes > 0;
    run->offsets[SLOT_SCRATCH] = is_checked ? SCRATCH_GUARD_BYTES : 0;
    TRY(reserve(stream, plan, plan->info.scratch_bytes + 2 * run->offsets[SLOT_SCRATCH]));
    if (is_checked)
        TRY(tms_poison_scratch(stream, plan));
    run->flight.buffers[SLOT_SCRATCH] = stream->scratch;
    // A binding that a launch never touches needs some buffer all the same.
    run->flight.buffers[SLOT_FAULT] = run->flight.buffers[SLOT_UNUSED] = stream->fault;
    tms_run_resolve(run, stream->dispatches);
    int flight;
    TRY(tms_stream_free_flight(stream, &flight));
    stream->may_have_fault |= plan->can_fault; // a submit that fails may have run some launches
    bool is_running = false;
    tamis_status status =
        backend_of(plan->device)
            ->submit(stream->queue, flight, stream->dispatches, plan->list.count, &is_running);
    if (is_running)
        tms_stream_took_off(stream, &run->flight);
    TRY(tms_device_note(plan->device, status));
    return is_checked ? tms_check_scratch(stream, plan) : TAMIS_OK;
}

static tamis_status check_and_run(tamis_plan *plan, tamis_stream *stream,
                                  const tamis_tensor *inputs, size_t input_count,
                                  const tamis_tensor *outputs, size_t output_count)
{
    if (stream->device != plan->device)
        return INVALID("the plan and the stream belong to different devices");
    Run run = {.flight.plan = plan};
    TRY(tms_run_accept(&run, inputs, input_count, outputs, output_count));
    return is_host(plan->device) ? run_reference(&run, stream) : run_launches(&run, stream);
}

tamis_status tamis_plan_run(tamis_plan *plan, tamis_stream *stream, const tamis_tensor *inputs,
                            size_t input_count, const tamis_tensor *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(plan);
    REQUIRE_ARGUMENT(stream);
    return tms_blame(plan->problem.operation->name,
                     check_and_run(plan, stream, inputs, input_count, outputs, output_count));
}
