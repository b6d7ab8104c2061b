// A stream's command buffers and fences, over the device's one VkQueue.
#include "backends/vulkan/vulkan.h"

#include "api/base/count_of.h"

#include <stdlib.h>

enum { OUR_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT };

tamis_status tms_vk_queue_create(void *device, void **queue)
{
    VulkanDevice *owner = device;
    if (!owner->queue)
        return INVALID("the device was adopted without a queue, so it has no streams");
    VulkanQueue *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->device = owner;
    *queue = created;
    return TAMIS_OK;
}

void tms_vk_queue_destroy(void *queue)
{
    VulkanQueue *self = queue;
    const VulkanDevice *device = self->device;
    for (VulkanFlight *flight = self->flights; flight < self->flights + MAX_FLIGHTS; flight++) {
        device->vk.vkDestroyFence(device->handle, flight->done, NULL);
        device->vk.vkDestroyQueryPool(device->handle, flight->timestamps, NULL);
        device->vk.vkDestroyCommandPool(device->handle, flight->command_pool, NULL);
        tms_vk_sets_free(device, &flight->sets);
        free(flight->batches);
    }
    tms_vk_buffer_destroy(self->device, self->staging);
    free(self);
}

// Creates whatever the flight still lacks, so that a failure half way is made good next time.
static tamis_status reset_flight(const VulkanDevice *device, VulkanFlight *flight)
{
    if (!flight->command_pool) {
        const VkCommandPoolCreateInfo info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                              VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                              device->queue_family};
        VkCommandPool pool;
        TRY(VK_CALL(device, vkCreateCommandPool, device->handle, &info, NULL, &pool));
        flight->command_pool = pool;
    }
    if (!flight->done) {
        const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        VkFence fence;
        TRY(VK_CALL(device, vkCreateFence, device->handle, &info, NULL, &fence));
        flight->done = fence;
    }
    if (!flight->timestamps && device->timestamp_bits) {
        const VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                            .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                            .queryCount = 2};
        VkQueryPool pool;
        TRY(VK_CALL(device, vkCreateQueryPool, device->handle, &info, NULL, &pool));
        flight->timestamps = pool;
    }
    flight->batch_count = 0;
    TRY(VK_CALL(device, vkResetFences, device->handle, 1, &flight->done));
    return VK_CALL(device, vkResetCommandPool, device->handle, flight->command_pool, 0);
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

static tamis_status begin_batch(const VulkanDevice *device, VulkanFlight *flight,
                                VkCommandBuffer *commands)
{
    if (flight->batch_count == flight->batch_capacity) {
        VkCommandBuffer *longer = realloc(flight->batches, ((size_t)flight->batch_capacity + 1) *
                                                               sizeof(VkCommandBuffer));
        if (!longer)
            return OUT_OF_MEMORY();
        flight->batches = longer;
        const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                  NULL, flight->command_pool,
                                                  VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
        TRY(VK_CALL(device, vkAllocateCommandBuffers, device->handle, &info,
                    &longer[flight->batch_capacity]));
        flight->batch_capacity++;
    }
    const VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
                                           VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, NULL};
    *commands = flight->batches[flight->batch_count++];
    return VK_CALL(device, vkBeginCommandBuffer, *commands, &info);
}

static tamis_status begin_flight(const VulkanDevice *device, VulkanFlight *flight,
                                 VkCommandBuffer *commands)
{
    TRY(reset_flight(device, flight));
    TRY(begin_batch(device, flight, commands));
    // Submission order alone does not order memory accesses.
    barrier_before(device, *commands, OUR_STAGES,
                   VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                       VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    return TAMIS_OK;
}

static tamis_status submit_batch(VulkanDevice *device, const VkSubmitInfo *info, VkFence fence)
{
    const tamis_vulkan_device_desc *application = device->application;
    // One lock or the other: holding both could deadlock with a caller that holds the
    // application's.
    if (application->lock_queue)
        application->lock_queue(application->lock_user);
    else
        tms_mutex_lock(&device->queue_lock);
    tamis_status status = VK_CALL(device, vkQueueSubmit, device->queue, 1, info, fence);
    if (application->unlock_queue)
        application->unlock_queue(application->lock_user);
    else
        tms_mutex_unlock(&device->queue_lock);
    return status;
}

// Puts the fence after the batches that went before one that failed. Waiting for them here could
// deadlock, as they may be behind a semaphore that the caller has yet to signal.
static tamis_status close_flight(VulkanDevice *device, VkFence fence)
{
    const VkSubmitInfo nothing = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO};
    tamis_status status = submit_batch(device, &nothing, fence);
    for (uint64_t since = 0; is_out_of_memory(status) && keeps_trying(&since);)
        status = submit_batch(device, &nothing, fence);
    return status;
}

// `info` may name semaphores. The one fence covers the earlier batches too.
static tamis_status submit_flight(VulkanDevice *device, VulkanFlight *flight, VkSubmitInfo info,
                                  bool *is_running)
{
    // A fence does not make the device's writes visible to the host; this barrier does.
    VkCommandBuffer last = flight->batches[flight->batch_count - 1];
    barrier_before(device, last, VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    TRY(VK_CALL(device, vkEndCommandBuffer, last));
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    info.commandBufferCount = 1;
    for (int i = 0; i < flight->batch_count; i++) {
        info.pCommandBuffers = &flight->batches[i];
        tamis_status status =
            submit_batch(device, &info, flight->batches[i] == last ? flight->done : VK_NULL_HANDLE);
        if (status != TAMIS_OK && i > 0 && close_flight(device, flight->done) != TAMIS_OK)
            return TAMIS_DEVICE_LOST;
        *is_running |= status == TAMIS_OK;
        TRY(status);
    }
    return TAMIS_OK;
}

tamis_status tms_vk_submit(void *queue, int flight, const Submission *work, bool *is_running)
{
    const Dispatch *dispatches = work->dispatches;
    int count = work->count;
    VulkanQueue *self = queue;
    VulkanDevice *device = self->device;
    VulkanFlight *next = &self->flights[flight];
    VkCommandBuffer commands;
    TRY(begin_flight(device, next, &commands));
    TRY(tms_vk_sets_reserve(device, &next->sets, count));
    next->fault = work->fault;
    if (next->timestamps) {
        device->vk.vkCmdResetQueryPool(commands, next->timestamps, 0, 2);
        device->vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                       next->timestamps, 0);
    }
    for (int i = 0; i < count; i++) {
        tms_vk_write_set(device, next->sets.sets[i], &dispatches[i]);
        tms_vk_record(device, commands, next->sets.sets[i], &dispatches[i]);
        if (dispatches[i].ends_batch && i < count - 1) {
            TRY(VK_CALL(device, vkEndCommandBuffer, commands));
            TRY(begin_batch(device, next, &commands));
        }
    }
    if (next->timestamps)
        device->vk.vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                       next->timestamps, 1);
    return submit_flight(device, next, (VkSubmitInfo){0}, is_running);
}

tamis_status tms_vk_submit_semaphore(VulkanQueue *queue, int flight, VkSemaphore semaphore,
                                     uint64_t value, bool signals)
{
    const VkPipelineStageFlags stages = OUR_STAGES;
    const VkTimelineSemaphoreSubmitInfo timeline = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, !signals, &value, signals, &value};
    const VkSubmitInfo info = {
        .pNext = queue->device->application->timeline_semaphores ? &timeline : NULL,
        .waitSemaphoreCount = !signals,
        .pWaitSemaphores = &semaphore,
        .pWaitDstStageMask = &stages,
        .signalSemaphoreCount = signals,
        .pSignalSemaphores = &semaphore,
    };
    VkCommandBuffer commands;
    TRY(begin_flight(queue->device, &queue->flights[flight], &commands));
    return submit_flight(queue->device, &queue->flights[flight], info, &(bool){false});
}

tamis_status tms_vk_wait(void *queue, int flight, uint64_t timeout_ns)
{
    VulkanQueue *self = queue;
    const VulkanDevice *device = self->device;
    for (uint64_t start = tms_now_ns(), left = timeout_ns;;) {
        tamis_status status = VK_CALL(device, vkWaitForFences, device->handle, 1,
                                      &self->flights[flight].done, VK_TRUE, left);
        if (status == TAMIS_OK || status == TAMIS_TIMEOUT || status == TAMIS_DEVICE_LOST) {
            self->failing_since = 0;
            return status;
        }
        if (!keeps_trying(&self->failing_since))
            return status;
        uint64_t spent = timeout_ns == TAMIS_FOREVER ? 0 : tms_now_ns() - start;
        if (spent >= timeout_ns)
            return TAMIS_TIMEOUT;
        left = timeout_ns - spent;
    }
}

bool tms_vk_has_fault(void *queue, int flight)
{
    const VulkanQueue *self = queue;
    return *(const uint32_t *)self->flights[flight].fault->mapped != 0;
}

tamis_status tms_vk_elapsed(void *queue, int flight, uint64_t *nanoseconds)
{
    const VulkanQueue *self = queue;
    const VulkanDevice *device = self->device;
    uint64_t ticks[2];
    if (!device->timestamp_bits ||
        device->vk.vkGetQueryPoolResults(device->handle, self->flights[flight].timestamps, 0, 2,
                                         sizeof ticks, ticks, sizeof ticks[0],
                                         VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
        return TAMIS_UNSUPPORTED;
    uint64_t passed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - device->timestamp_bits);
    *nanoseconds = (uint64_t)((double)passed * device->timestamp_ns);
    return TAMIS_OK;
}

tamis_status tms_vk_copy(VulkanQueue *queue, VkBuffer from, VkBuffer to, VkBufferCopy first,
                         VkBufferCopy step, size_t count)
{
    VkCommandBuffer commands;
    TRY(begin_flight(queue->device, &queue->flights[0], &commands));
    while (count > 0) {
        VkBufferCopy regions[256];
        uint32_t some = 0;
        for (; some < COUNT_OF(regions) && count > 0; count--) {
            regions[some++] = first;
            first.srcOffset += step.srcOffset;
            first.dstOffset += step.dstOffset;
        }
        queue->device->vk.vkCmdCopyBuffer(commands, from, to, some, regions);
    }
    TRY(submit_flight(queue->device, &queue->flights[0], (VkSubmitInfo){0}, &(bool){false}));
    return tms_vk_wait(queue, 0, TAMIS_FOREVER) == TAMIS_OK ? TAMIS_OK : TAMIS_DEVICE_LOST;
}

static tamis_status submit_idle(void *queue, const KernelKey *key, VulkanKernel *kernel,
                                void *storage, void *params)
{
    const Launch launch = {.kernel = *key};
    Dispatch dispatch = {
        .launch = &launch, .kernel = kernel, .groups = 0, .grid = {1, 1}, .params = params};
    for (int i = 0; i < MAX_BINDINGS; i++)
        dispatch.bindings[i] = (Binding){.buffer = storage, .size = PARAMS_BYTES};
    TRY(tms_vk_submit(queue, 0, &(Submission){&dispatch, 1}, &(bool){false}));
    return tms_vk_wait(queue, 0, TAMIS_FOREVER) == TAMIS_OK ? TAMIS_OK : TAMIS_DEVICE_LOST;
}

tamis_status tms_vk_launch_idle(VulkanDevice *device, const KernelKey *key, VulkanKernel *kernel)
{
    static const unsigned char zeros[PARAMS_BYTES];
    void *queue, *storage = NULL, *params = NULL;
    TRY(tms_vk_queue_create(device, &queue));
    tamis_status status =
        tms_vk_buffer_create(device, MEMORY_MAPPED, sizeof zeros, zeros, &storage);
    if (status == TAMIS_OK)
        status = tms_vk_buffer_create(device, MEMORY_PARAMS, sizeof zeros, zeros, &params);
    if (status == TAMIS_OK)
        status = submit_idle(queue, key, kernel, storage, params);
    tms_vk_queue_destroy(queue);
    tms_vk_buffer_destroy(device, params);
    tms_vk_buffer_destroy(device, storage);
    return status;
}
