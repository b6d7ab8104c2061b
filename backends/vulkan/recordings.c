// A stream keeps the command buffers of its latest runs, so that one which recurs is only
// submitted. Those of a plan or a buffer that has gone are invalid, but no later run has their
// identity.
#include "backends/vulkan/vulkan.h"

#include "api/base/count_of.h"

#include <stdlib.h>

enum { MOST_KEPT_DISPATCHES = 4096 };

static bool is_in_flight(const VulkanQueue *queue, const Recording *recording)
{
    for (const VulkanFlight *flight = queue->flights; flight < queue->flights + MAX_FLIGHTS;
         flight++) {
        if (flight->state != FLIGHT_OVER && flight->recording == recording)
            return true;
    }
    return false;
}

static void empty(const VulkanQueue *queue, Recording *recording)
{
    const VulkanDevice *device = queue->device;
    if (recording->batch_capacity > 0)
        device->vk.vkFreeCommandBuffers(device->handle, queue->command_pool,
                                        (uint32_t)recording->batch_capacity, recording->batches);
    device->vk.vkDestroyQueryPool(device->handle, recording->timestamps, NULL);
    tms_vk_sets_free(device, &recording->sets);
    free(recording->batches);
    *recording = (Recording){0};
}

void tms_vk_free_recordings(VulkanQueue *queue)
{
    for (int i = 0; i < MAX_RECORDINGS && queue->recordings[i]; i++) {
        empty(queue, queue->recordings[i]);
        free(queue->recordings[i]);
    }
    queue->device->vk.vkDestroyCommandPool(queue->device->handle, queue->command_pool, NULL);
}

// Of those that are not in flight, and have at least so many sets. It may be NULL.
static Recording *find_stalest(const VulkanQueue *queue, int least_sets)
{
    Recording *stalest = NULL;
    for (int i = 0; i < MAX_RECORDINGS && queue->recordings[i]; i++) {
        Recording *each = queue->recordings[i];
        if ((!stalest || each->last_use < stalest->last_use) && each->sets.count >= least_sets &&
            !is_in_flight(queue, each))
            stalest = each;
    }
    return stalest;
}

// Gives one that is blank, for so many dispatches.
static tamis_status make_room(VulkanQueue *queue, int dispatches, Recording **room)
{
    int count = 0;
    int64_t kept = dispatches;
    for (; count < MAX_RECORDINGS && queue->recordings[count]; count++)
        kept += queue->recordings[count]->sets.count;
    for (Recording *stale;
         kept > MOST_KEPT_DISPATCHES && (stale = find_stalest(queue, 1)) != NULL;) {
        kept -= stale->sets.count;
        empty(queue, stale);
    }
    *room = find_stalest(queue, 0);
    if (count < MAX_RECORDINGS && (!*room || (*room)->last_use > 0))
        *room = queue->recordings[count] = calloc(1, sizeof **room);
    if (!*room)
        return OUT_OF_MEMORY();
    (*room)->identity = (Identity){0};
    (*room)->last_use = 0;
    (*room)->batch_count = 0;
    return TAMIS_OK;
}

static tamis_status add_command_buffer(VulkanQueue *queue, Recording *recording)
{
    const VulkanDevice *device = queue->device;
    if (!queue->command_pool) {
        const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                              VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                              device->queue_family};
        VkCommandPool pool;
        TRY(VK_CALL(device, vkCreateCommandPool, device->handle, &info, NULL, &pool));
        queue->command_pool = pool;
    }
    VkCommandBuffer *longer = realloc(recording->batches, ((size_t)recording->batch_capacity + 1) *
                                                              sizeof(VkCommandBuffer));
    if (!longer)
        return OUT_OF_MEMORY();
    recording->batches = longer;
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                              queue->command_pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                              1};
    TRY(VK_CALL(device, vkAllocateCommandBuffers, device->handle, &info,
                &longer[recording->batch_capacity]));
    recording->batch_capacity++;
    return TAMIS_OK;
}

// Orders our earlier kernels and copies before the given stages.
static void barrier_before(const VulkanDevice *device, VkCommandBuffer commands,
                           VkPipelineStageFlags stages, VkAccessFlags access)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT,
        .dstAccessMask = access,
    };
    device->vk.vkCmdPipelineBarrier(commands, OUR_STAGES, stages, 0, 1, &barrier, 0, NULL, 0, NULL);
}

static tamis_status begin_batch(VulkanQueue *queue, Recording *recording, VkCommandBuffer *commands)
{
    if (recording->batch_count == recording->batch_capacity)
        TRY(add_command_buffer(queue, recording));
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                           VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, NULL};
    *commands = recording->batches[recording->batch_count++];
    TRY(VK_CALL(queue->device, vkBeginCommandBuffer, *commands, &info));
    // Submission order alone does not order memory accesses.
    barrier_before(queue->device, *commands, OUR_STAGES,
                   VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                       VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    return TAMIS_OK;
}

// A fence does not make the device's writes visible to the host; this barrier does.
static tamis_status end_last_batch(const VulkanDevice *device, VkCommandBuffer commands)
{
    barrier_before(device, commands, VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    return VK_CALL(device, vkEndCommandBuffer, commands);
}

static tamis_status record_copy(VulkanQueue *queue, Copy copy, Recording *recording)
{
    VkCommandBuffer commands;
    TRY(begin_batch(queue, recording, &commands));
    while (copy.count > 0) {
        VkBufferCopy regions[256];
        uint32_t some = 0;
        for (; some < COUNT_OF(regions) && copy.count > 0; copy.count--) {
            regions[some++] = copy.first;
            copy.first.srcOffset += copy.step.srcOffset;
            copy.first.dstOffset += copy.step.dstOffset;
        }
        queue->device->vk.vkCmdCopyBuffer(commands, copy.from, copy.to, some, regions);
    }
    return end_last_batch(queue->device, commands);
}

static tamis_status record_download(VulkanQueue *queue, const Download *download,
                                    Recording *recording)
{
    const VulkanBuffer *from = download->buffer, *to = download->to.handle;
    const Copy copy = {
        from->handle, to->handle, {download->offset, 0, download->bytes}, .count = 1};
    return record_copy(queue, copy, recording);
}

static tamis_status record_dispatches(VulkanQueue *queue, const Submission *work,
                                      Recording *recording)
{
    const VulkanDevice *device = queue->device;
    if (!recording->timestamps && device->timestamp_bits) {
        const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                            .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                            .queryCount = 2};
        VkQueryPool pool;
        TRY(VK_CALL(device, vkCreateQueryPool, device->handle, &info, NULL, &pool));
        recording->timestamps = pool;
    }
    TRY(tms_vk_sets_reserve(device, &recording->sets, work->count));
    VkCommandBuffer commands;
    TRY(begin_batch(queue, recording, &commands));
    if (recording->timestamps) {
        device->vk.vkCmdResetQueryPool(commands, recording->timestamps, 0, 2);
        device->vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                       recording->timestamps, 0);
    }
    for (int i = 0; i < work->count; i++) {
        if (i > 0 && work->dispatches[i - 1].ends_batch) {
            TRY(VK_CALL(device, vkEndCommandBuffer, commands));
            TRY(begin_batch(queue, recording, &commands));
        } else if (i > 0) {
            tms_vk_follow_kernels(device, commands);
        }
        tms_vk_write_set(device, recording->sets.sets[i], &work->dispatches[i]);
        tms_vk_record(device, commands, recording->sets.sets[i], &work->dispatches[i]);
    }
    if (recording->timestamps)
        device->vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                       recording->timestamps, 1);
    return end_last_batch(device, commands);
}

// Two flights cannot share timestamps.
static Recording *find(const VulkanQueue *queue, const Identity *identity)
{
    for (int i = 0; i < MAX_RECORDINGS && queue->recordings[i]; i++) {
        Recording *each = queue->recordings[i];
        if (each->identity.serial == identity->serial &&
            memcmp(&each->identity, identity, sizeof *identity) == 0 &&
            !(each->timestamps && is_in_flight(queue, each)))
            return each;
    }
    return NULL;
}

// After a failure, a command buffer may be in a state from which it cannot be begun.
static tamis_status unless_failed(const VulkanQueue *queue, Recording *recording,
                                  tamis_status status)
{
    if (status != TAMIS_OK)
        empty(queue, recording);
    return status;
}

tamis_status tms_vk_find_or_record(VulkanQueue *queue, const Submission *work,
                                   const Recording **recording)
{
    Recording *found = find(queue, work->identity);
    if (!found) {
        TRY(make_room(queue, work->count, &found));
        TRY(unless_failed(queue, found,
                          work->download ? record_download(queue, work->download, found)
                                         : record_dispatches(queue, work, found)));
        found->identity = *work->identity;
    }
    found->last_use = ++queue->uses;
    *recording = found;
    return TAMIS_OK;
}

tamis_status tms_vk_record_copy(VulkanQueue *queue, const Copy *copy, const Recording **recording)
{
    Recording *room;
    TRY(make_room(queue, 0, &room));
    *recording = room;
    return unless_failed(queue, room, record_copy(queue, *copy, room));
}
