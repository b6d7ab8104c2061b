// tamis/vulkan.h: recording a plan into the application's command buffer.
#include "backends/vulkan/vulkan.h"

#include "api/core/objects.h"

#include <stdlib.h>
#include <string.h>

struct tamis_vulkan_recorder {
    Flight own; // the plan, the scratch, and a word that stands in for any missing buffer
    uint64_t scratch_offset;
    Run recorded; // what the sets describe, and keep alive
    DescriptorSets sets;
    Dispatch *dispatches;
};

static tamis_status accept_scratch(Run *run, tamis_buffer *scratch, uint64_t offset)
{
    const tamis_tensor tensor = {
        TAMIS_LAYOUT(TAMIS_U8, (int64_t)run->flight.plan->info.scratch_bytes), offset, scratch};
    tamis_layout normal;
    TRY(tms_layout_import(&normal, &tensor.layout, "the scratch"));
    return tms_run_accept_extra(run, SLOT_SCRATCH, &tensor, &normal, "the scratch");
}

static tamis_status equip(tamis_vulkan_recorder *recorder)
{
    const tamis_plan *plan = recorder->own.plan;
    tamis_buffer **buffers = recorder->own.buffers;
    if (recorder->scratch_offset % 16 != 0 || (recorder->scratch_offset && !buffers[SLOT_SCRATCH]))
        return INVALID("scratch_offset is %" PRIu64 ", but must be a multiple of 16 within scratch",
                       recorder->scratch_offset);
    if (!buffers[SLOT_SCRATCH])
        TRY(tamis_buffer_create(plan->device, plan->info.scratch_bytes, &buffers[SLOT_SCRATCH]));
    TRY(accept_scratch(&(Run){.flight.plan = recorder->own.plan}, buffers[SLOT_SCRATCH],
                       recorder->scratch_offset));
    TRY(tamis_buffer_create(plan->device, 4, &buffers[SLOT_UNUSED]));
    recorder->dispatches = calloc((size_t)plan->list.count + 1, sizeof *recorder->dispatches);
    if (!recorder->dispatches)
        return OUT_OF_MEMORY();
    return tms_vk_sets_reserve(plan->device->handle, &recorder->sets, plan->list.count);
}

static void free_recorder(tamis_vulkan_recorder *recorder)
{
    tms_vk_sets_free(recorder->own.plan->device->handle, &recorder->sets);
    tms_flight_release(&recorder->recorded.flight);
    tms_flight_release(&recorder->own);
    free(recorder->dispatches);
    free(recorder);
}

tamis_status tamis_vulkan_recorder_create(tamis_plan *plan, tamis_buffer *scratch,
                                          uint64_t scratch_offset, tamis_vulkan_recorder **recorder)
{
    REQUIRE_ARGUMENT(recorder);
    *recorder = NULL;
    REQUIRE_ARGUMENT(plan);
    TRY(tms_require_backend(plan->device, &tms_vulkan_backend));
    tamis_vulkan_recorder *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->own = (Flight){plan, {[SLOT_SCRATCH] = scratch}};
    created->scratch_offset = scratch_offset;
    tms_flight_retain(&created->own);
    tamis_status status = equip(created);
    if (status == TAMIS_OK)
        *recorder = created;
    else
        free_recorder(created);
    return status;
}

void tamis_vulkan_recorder_destroy(tamis_vulkan_recorder *recorder)
{
    if (recorder && !tms_is_inherited(recorder->own.plan->device))
        free_recorder(recorder);
}

static tamis_status accept_status(Run *run, const tamis_tensor *status)
{
    const tamis_layout word = {TAMIS_U32, .flags = TAMIS_LAYOUT_STRIDED};
    return tms_run_accept_extra(run, SLOT_FAULT, status, &word, "status");
}

// Sets that are right already stay untouched, so command buffers that use them stay valid.
static void describe(tamis_vulkan_recorder *recorder, const Run *run)
{
    const tamis_plan *plan = run->flight.plan;
    Run *recorded = &recorder->recorded;
    if (plan == recorded->flight.plan &&
        memcmp(run->flight.buffers, recorded->flight.buffers, sizeof run->flight.buffers) == 0 &&
        memcmp(run->offsets, recorded->offsets, sizeof run->offsets) == 0)
        return;
    tms_run_resolve(run, recorder->dispatches);
    for (int i = 0; i < plan->list.count; i++)
        tms_vk_write_set(plan->device->handle, recorder->sets.sets[i], &recorder->dispatches[i]);
    tms_flight_retain(&run->flight);
    tms_flight_release(&recorded->flight);
    *recorded = *run;
}

tamis_status tamis_vulkan_record(tamis_vulkan_recorder *recorder, VkCommandBuffer commands,
                                 const tamis_tensor *inputs, size_t input_count,
                                 const tamis_tensor *outputs, size_t output_count,
                                 const tamis_tensor *status)
{
    REQUIRE_ARGUMENT(recorder);
    REQUIRE_ARGUMENT(commands);
    const tamis_plan *plan = recorder->own.plan;
    const char *name = plan->problem.operation->info.name;
    Run run = {.flight = recorder->own};
    run.flight.buffers[SLOT_FAULT] = run.flight.buffers[SLOT_UNUSED];
    TRY(tms_blame(name, tms_run_accept(&run, inputs, input_count, outputs, output_count)));
    TRY(tms_blame(
        name, accept_scratch(&run, run.flight.buffers[SLOT_SCRATCH], recorder->scratch_offset)));
    if (status)
        TRY(tms_blame(name, accept_status(&run, status)));
    else if (plan->can_fault)
        return INVALID("%s: status is NULL, so an index out of range could not be reported: give "
                       "status, or plan with out_of_range as clamp or fill",
                       name);
    tms_lineage_choose_plan(&run);
    tms_lineage_start(&run);
    // No stream sees this run end, so its status word alone speaks for it.
    tms_lineage_end(&run, NULL, false);
    describe(recorder, &run);
    for (int i = 0; i < plan->list.count; i++) {
        tms_vk_follow_kernels(plan->device->handle, commands);
        tms_vk_record(plan->device->handle, commands, recorder->sets.sets[i],
                      &recorder->dispatches[i]);
    }
    return TAMIS_OK;
}
