// Checks the caller's tensors, and puts them in the slots of a run.
#include "api/core/objects.h"

static const char *slot_name(const Problem *problem, int slot)
{
    return slot < SLOT_OUTPUT ? problem->operation->inputs[slot - SLOT_INPUT].name
                              : problem->operation->outputs[slot - SLOT_OUTPUT].name;
}

tamis_status tms_run_place(Run *run, const tamis_device *device, int slot,
                           const tamis_tensor *tensor, const tamis_layout *wanted, const char *name)
{
    Range bytes;
    TRY(tms_layout_expect(&tensor->layout, wanted, name));
    TRY(tms_tensor_locate(tensor, wanted, name, &bytes));
    run->offsets[slot] = bytes.offset;
    run->sizes[slot] = bytes.size;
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
    const size_t room = first_slot == SLOT_INPUT ? MAX_INPUTS : MAX_OUTPUTS;
    if (count > MAX_INPUTS || (count > 0 && !tensors))
        return INVALID("a list of %zu tensors is too long, or NULL", count);
    for (size_t i = room; i < count; i++) {
        if (tensors[i].layout.dtype != TAMIS_NONE)
            return INVALID("a surplus tensor is given, but the plan has none");
    }
    for (size_t i = 0; i < room; i++) {
        int slot = first_slot + (int)i;
        const char *name = slot_name(&plan->problem, slot);
        bool given = i < count && tensors[i].layout.dtype != TAMIS_NONE;
        if (given != (layouts[i].dtype != TAMIS_NONE))
            return INVALID("%s is %s", name ? name : "a surplus tensor",
                           given ? "given, but the plan has none" : "missing");
        if (given)
            TRY(tms_run_place(run, plan->device, slot, &tensors[i], &layouts[i], name));
    }
    return TAMIS_OK;
}

// The application may have wrapped the same memory twice.
bool tms_runs_overlap(const Run *first, int first_slot, const Run *second, int second_slot)
{
    const tamis_buffer *a = first->flight.buffers[first_slot],
                       *b = second->flight.buffers[second_slot];
    if (!a || !b || (a != b && (!a->wrapped || a->wrapped != b->wrapped)))
        return false;
    return ranges_overlap(a->wrapped_offset + first->offsets[first_slot], first->sizes[first_slot],
                          b->wrapped_offset + second->offsets[second_slot],
                          second->sizes[second_slot]);
}

tamis_status tms_run_accept(Run *run, const tamis_tensor *inputs, size_t input_count,
                            const tamis_tensor *outputs, size_t output_count)
{
    const Problem *problem = &run->flight.plan->problem;
    TRY(accept_tensors(run, SLOT_INPUT, problem->inputs, inputs, input_count));
    TRY(accept_tensors(run, SLOT_OUTPUT, problem->outputs, outputs, output_count));
    for (int out = SLOT_OUTPUT; out < SLOT_COUNT; out++) {
        for (int other = SLOT_INPUT; run->flight.buffers[out] && other < out; other++) {
            if (tms_runs_overlap(run, out, run, other))
                return INVALID("output %s overlaps %s", slot_name(problem, out),
                               slot_name(problem, other));
        }
    }
    return tms_device_check(run->flight.plan->device);
}

tamis_status tms_run_accept_extra(Run *run, int slot, const tamis_tensor *tensor,
                                  const tamis_layout *wanted, const char *name)
{
    TRY(tms_run_place(run, run->flight.plan->device, slot, tensor, wanted, name));
    for (int other = 0; other < SLOT_COUNT; other++) {
        if (other != slot && tms_runs_overlap(run, slot, run, other))
            return INVALID("%s overlaps %s", name,
                           other < SLOT_INPUT ? "the scratch"
                                              : slot_name(&run->flight.plan->problem, other));
    }
    return TAMIS_OK;
}
