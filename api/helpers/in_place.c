// Runs a plan on the caller's memory: in place where the device can, and else through buffers.
#include "api/helpers/arrays.h"

#include "api/core/objects.h"

// Addresses, with the first rounded down as a buffer's must be.
typedef struct {
    uintptr_t begin, end;
} Span;

typedef struct {
    Run run;
    tamis_device *device;
    Workspace *workspace;
    char *data[SLOT_COUNT];
    bool is_imported[SLOT_COUNT];
    uintptr_t import_begins[SLOT_COUNT];
    int import_count;
} Call;

static Span span_of(const Call *call, int slot)
{
    uintptr_t begin = (uintptr_t)call->data[slot];
    if (!begin || call->run.sizes[slot] == 0)
        return (Span){0};
    // In the process there are no buffers, whose memory could be another's too.
    return (Span){is_in_process(call->device) ? begin : begin - begin % IMPORT_ALIGNMENT,
                  begin + (uintptr_t)call->run.sizes[slot]};
}

static bool meet(Span a, Span b)
{
    return a.begin < b.end && b.begin < a.end;
}

static tamis_status take_pointers(Call *call, int first_slot, const tamis_layout *layouts,
                                  const tamis_tensor_info *infos, const void *const *pointers,
                                  size_t count)
{
    const size_t room = first_slot == SLOT_INPUT ? MAX_INPUTS : MAX_OUTPUTS;
    if (count > MAX_INPUTS || (count > 0 && !pointers))
        return INVALID("a list of %zu arrays is too long, or NULL", count);
    for (size_t i = room; i < count; i++) {
        if (pointers[i])
            return INVALID("a surplus array is given, but the plan has none");
    }
    for (size_t i = 0; i < room; i++) {
        int slot = first_slot + (int)i;
        call->data[slot] = i < count ? (char *)pointers[i] : NULL;
        if (layouts[i].dtype != TAMIS_NONE)
            call->run.sizes[slot] = (uint64_t)tms_layout_span_bytes(&layouts[i]);
        else if (call->data[slot])
            return INVALID("%s is given, but the plan has none",
                           infos[i].name ? infos[i].name : "a surplus array");
        if (slot < SLOT_OUTPUT && call->run.sizes[slot] > 0 && !call->data[slot])
            return INVALID("%s has no data", infos[i].name);
        for (int other = SLOT_OUTPUT; call->data[slot] && other < slot; other++) {
            if (call->data[other] &&
                ranges_overlap((uintptr_t)call->data[slot], call->run.sizes[slot],
                               (uintptr_t)call->data[other], call->run.sizes[other]))
                return INVALID("output %s overlaps %s", infos[i].name,
                               infos[other - SLOT_OUTPUT].name);
        }
    }
    return TAMIS_OK;
}

// OpenCL allows no two buffers on the same memory, so inputs that meet share one.
static Span joined_with_inputs(const Call *call, Span span)
{
    for (int slot = SLOT_INPUT; slot < SLOT_OUTPUT && !is_in_process(call->device); slot++) {
        const Span other = span_of(call, slot);
        if (meet(span, other) && (other.begin < span.begin || other.end > span.end)) {
            span = (Span){other.begin < span.begin ? other.begin : span.begin,
                          other.end > span.end ? other.end : span.end};
            slot = SLOT_INPUT - 1;
        }
    }
    return span;
}

static bool may_import(const Call *call, int slot, tamis_dtype dtype, Span span)
{
    uintptr_t address = (uintptr_t)call->data[slot];
    if (!call->device->described.facts.imports_memory || span.end == 0 ||
        address % tamis_dtype_size(dtype) != 0 ||
        span.end - span.begin > (uint64_t)call->device->limits.buffer_bytes)
        return false;
    // An output may not take in bytes that are not its own.
    bool is_apart = slot < SLOT_OUTPUT || span.begin == address;
    for (int input = SLOT_INPUT; slot >= SLOT_OUTPUT && input < SLOT_OUTPUT; input++)
        is_apart &= !meet(span, span_of(call, input));
    return is_apart;
}

static tamis_status import(Call *call, int slot, Span span)
{
    tamis_device *device = call->device;
    uintptr_t begin = span.begin - span.begin % IMPORT_ALIGNMENT;
    int i = is_in_process(device) ? call->import_count : 0;
    while (i < call->import_count && call->import_begins[i] != begin)
        i++;
    tamis_buffer *buffer = &call->workspace->imports[i];
    call->run.offsets[slot] = (uintptr_t)call->data[slot] - begin;
    if (i == call->import_count) {
        void *handle = call->data[slot] - call->run.offsets[slot];
        if (!is_in_process(device))
            TRY(tms_device_note(
                device, backend_of(device)->buffer_import(device->handle, handle, span.end - begin,
                                                          slot >= SLOT_OUTPUT, &handle)));
        *buffer = (tamis_buffer){.references = 1,
                                 .device = device,
                                 .bytes = span.end - begin,
                                 .handle = handle,
                                 .serial = is_in_process(device) ? 0 : tms_new_serial(device)};
        call->import_begins[call->import_count++] = begin;
    }
    call->run.flight.buffers[slot] = buffer;
    call->is_imported[slot] = true;
    return TAMIS_OK;
}

// One copy of an input with its gaps is faster than one for each row.
static tamis_status stage(Call *call, int slot)
{
    tamis_buffer **buffer = &call->workspace->staging[slot];
    uint64_t bytes = call->run.sizes[slot];
    if (!*buffer || (*buffer)->bytes < bytes) {
        tamis_buffer_destroy(*buffer);
        TRY(tamis_buffer_create(call->device, bytes, buffer));
    }
    call->run.flight.buffers[slot] = *buffer;
    return slot < SLOT_OUTPUT ? tamis_buffer_write(*buffer, call->workspace->stream, 0,
                                                   call->data[slot], (size_t)bytes)
                              : TAMIS_OK;
}

static tamis_status place_arrays(Call *call)
{
    const Problem *problem = &call->run.flight.plan->problem;
    for (int slot = SLOT_INPUT; slot < SLOT_COUNT; slot++) {
        tamis_dtype dtype = slot < SLOT_OUTPUT ? problem->inputs[slot - SLOT_INPUT].dtype
                                               : problem->outputs[slot - SLOT_OUTPUT].dtype;
        if (dtype == TAMIS_NONE)
            continue;
        const Span span = slot < SLOT_OUTPUT ? joined_with_inputs(call, span_of(call, slot))
                                             : span_of(call, slot);
        TRY(may_import(call, slot, dtype, span) ? import(call, slot, span) : stage(call, slot));
    }
    return TAMIS_OK;
}

static tamis_status run_and_deliver(Call *call)
{
    tamis_stream *stream = call->workspace->stream;
    TRY(place_arrays(call));
    tamis_status status = tms_run_to_end(&call->run, stream);
    for (int slot = SLOT_OUTPUT; slot < SLOT_COUNT && has_outputs(status); slot++) {
        if (call->data[slot] && !(call->is_imported[slot] && is_in_process(call->device)))
            status = later_failure(status, tamis_buffer_read(call->run.flight.buffers[slot], stream,
                                                             0, call->data[slot],
                                                             (size_t)call->run.sizes[slot]));
    }
    return status;
}

// No work may go on in the caller's memory after the call, however that ends. False if the driver
// will not say whether any does.
static bool release_imports(const Call *call)
{
    tamis_device *device = call->device;
    if (is_in_process(device) || call->import_count == 0)
        return true;
    if (!tms_stream_land_all(call->workspace->stream))
        return false;
    for (int i = 0; i < call->import_count; i++)
        backend_of(device)->buffer_destroy(device->handle, call->workspace->imports[i].handle);
    return true;
}

tamis_status tamis_plan_compute(tamis_plan *plan, const void *const *inputs, size_t input_count,
                                void *const *outputs, size_t output_count)
{
    REQUIRE_ARGUMENT(plan);
    const Problem *problem = &plan->problem;
    const Operation *operation = problem->operation;
    Call call = {.run.flight.plan = plan, .device = plan->device};
    TRY(tms_blame(operation->info.name, take_pointers(&call, SLOT_INPUT, problem->inputs,
                                                      operation->inputs, inputs, input_count)));
    TRY(tms_blame(operation->info.name,
                  take_pointers(&call, SLOT_OUTPUT, problem->outputs, operation->outputs,
                                (const void *const *)outputs, output_count)));
    TRY(tms_device_check(call.device));
    TRY(tms_take_workspace(call.device, &call.workspace));
    tamis_status status = run_and_deliver(&call);
    // A leak is better than freeing what the device may be using.
    if (release_imports(&call))
        tms_return_workspace(call.device, call.workspace);
    return status;
}
