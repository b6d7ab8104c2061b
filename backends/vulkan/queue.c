// A stream's flights, which reach the device in order.
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>

tamis_status tms_vk_queue_create(void *device, void **queue)
{
    VulkanDevice *owner = device;
    if (!owner->queue && !owner->application->acquire_queue)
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
    for (int i = 0; i < MAX_FLIGHTS; i++)
        self->device->vk.vkDestroyFence(self->device->handle, self->flights[i].fence, NULL);
    self->device->vk.vkDestroySemaphore(self->device->handle, self->baton, NULL);
    tms_vk_free_recordings(self);
    tms_vk_buffer_destroy(self->device, self->staging);
    free(self);
}

static tamis_status reset_fence(const VulkanDevice *device, VulkanFlight *flight)
{
    if (flight->fence)
        return VK_CALL(device, vkResetFences, device->handle, 1, &flight->fence);
    const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence fence;
    TRY(VK_CALL(device, vkCreateFence, device->handle, &info, NULL, &fence));
    flight->fence = fence;
    return TAMIS_OK;
}

// The last one's fence serves all. It is not reset before that flight, and so each, is over.
tamis_status tms_vk_flush(void *queue)
{
    VulkanQueue *self = queue;
    if (self->held_count == 0)
        return TAMIS_OK;
    VkCommandBuffer commands[MAX_FLIGHTS];
    for (int i = 0; i < self->held_count; i++)
        commands[i] = self->held[i]->recording->batches[0];
    VulkanFlight *last = self->held[self->held_count - 1];
    const VkSubmitInfo info = {.commandBufferCount = (uint32_t)self->held_count,
                               .pCommandBuffers = commands};
    TRY(reset_fence(self->device, last));
    tamis_status status = tms_vk_submit_batch(self, self->device->queue, info, last->fence);
    for (; self->held_count > 0 && (status == TAMIS_OK || status == TAMIS_DEVICE_LOST);
         self->held_count--) {
        self->held[self->held_count - 1]->state =
            status == TAMIS_OK ? FLIGHT_SUBMITTED : FLIGHT_LOST;
        self->held[self->held_count - 1]->done = last->fence;
    }
    return status;
}

// Puts the fence after the batches that went before one that failed. Waiting for them here could
// deadlock, as they may be behind a semaphore that the caller has yet to signal.
static tamis_status close_flight(VulkanQueue *queue, VkFence fence)
{
    tamis_status status =
        tms_vk_submit_batch(queue, queue->device->queue, (VkSubmitInfo){0}, fence);
    for (uint64_t since = 0; is_out_of_memory(status) && keeps_trying(&since);)
        status = tms_vk_submit_batch(queue, queue->device->queue, (VkSubmitInfo){0}, fence);
    return status;
}

// After all that is held, and by itself. `info` may name semaphores.
static tamis_status submit_alone(VulkanQueue *self, VkQueue queue, VulkanFlight *flight,
                                 VkSubmitInfo info)
{
    const Recording *recording = flight->recording;
    TRY(tms_vk_flush(self));
    TRY(reset_fence(self->device, flight));
    flight->done = flight->fence;
    info.commandBufferCount = 1;
    for (int i = 0; i < recording->batch_count; i++) {
        info.pCommandBuffers = &recording->batches[i];
        tamis_status status = tms_vk_submit_batch(
            self, queue, info, i == recording->batch_count - 1 ? flight->fence : VK_NULL_HANDLE);
        if (status != TAMIS_OK && i > 0 && close_flight(self, flight->fence) != TAMIS_OK) {
            flight->state = FLIGHT_LOST;
            return TAMIS_DEVICE_LOST;
        }
        TRY(status);
        flight->state = FLIGHT_SUBMITTED;
    }
    return TAMIS_OK;
}

static tamis_status submit_with_held(VulkanQueue *queue, VulkanFlight *flight, bool is_held)
{
    queue->held[queue->held_count++] = flight;
    flight->state = FLIGHT_HELD;
    tamis_status status = is_held ? TAMIS_OK : tms_vk_flush(queue);
    if (status != TAMIS_OK) {
        queue->held_count -= flight->state == FLIGHT_HELD;
        flight->state = FLIGHT_OVER;
    }
    return status;
}

tamis_status tms_vk_submit(void *queue, int flight, const Submission *work, bool *is_running)
{
    VulkanQueue *self = queue;
    VulkanFlight *next = &self->flights[flight];
    TRY(tms_vk_find_or_record(self, work, &next->recording));
    next->fault = work->fault;
    tamis_status status = next->recording->batch_count == 1
                              ? submit_with_held(self, next, work->is_held)
                              : submit_alone(self, self->device->queue, next, (VkSubmitInfo){0});
    *is_running = next->state != FLIGHT_OVER;
    return status;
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
    TRY(tms_vk_record_copy(queue, &(Copy){0}, &queue->flights[flight].recording));
    return submit_alone(queue, queue->device->queue, &queue->flights[flight], info);
}

tamis_status tms_vk_start_copy(VulkanQueue *queue, int flight, const Copy *copy)
{
    TRY(tms_vk_record_copy(queue, copy, &queue->flights[flight].recording));
    return submit_alone(queue, queue->device->copy_queue, &queue->flights[flight],
                        (VkSubmitInfo){0});
}

static tamis_status try_to_wait(VulkanQueue *queue, const VulkanFlight *flight, uint64_t timeout_ns)
{
    if (flight->state == FLIGHT_HELD)
        TRY(tms_vk_flush(queue));
    if (flight->state == FLIGHT_LOST)
        return tms_vk_check(VK_ERROR_DEVICE_LOST, "vkQueueSubmit");
    const VulkanDevice *device = queue->device;
    VkResult result =
        device->vk.vkWaitForFences(device->handle, 1, &flight->done, VK_TRUE, timeout_ns);
    return result == VK_TIMEOUT ? TAMIS_TIMEOUT : tms_vk_check(result, "vkWaitForFences");
}

tamis_status tms_vk_wait(void *queue, int flight, uint64_t timeout_ns)
{
    VulkanQueue *self = queue;
    for (uint64_t start = tms_now_ns(), spent = 0;;) {
        bool spins = spent < spin_ns(self->device->facts);
        uint64_t left = timeout_ns == TAMIS_FOREVER ? timeout_ns : timeout_ns - spent;
        tamis_status status = try_to_wait(self, &self->flights[flight], spins ? 0 : left);
        bool is_over = status == TAMIS_OK || status == TAMIS_DEVICE_LOST;
        if (is_over)
            self->flights[flight].state = FLIGHT_OVER;
        if (is_over || status == TAMIS_TIMEOUT)
            self->failing_since = 0;
        if (is_over || (status == TAMIS_TIMEOUT ? !spins : !keeps_trying(&self->failing_since)))
            return status;
        spent = tms_now_ns() - start;
        if (spent >= timeout_ns)
            return TAMIS_TIMEOUT;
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
        device->vk.vkGetQueryPoolResults(
            device->handle, self->flights[flight].recording->timestamps, 0, 2, sizeof ticks, ticks,
            sizeof ticks[0], VK_QUERY_RESULT_64_BIT) != VK_SUCCESS)
        return TAMIS_UNSUPPORTED;
    uint64_t passed = (ticks[1] - ticks[0]) & UINT64_MAX >> (64 - device->timestamp_bits);
    *nanoseconds = (uint64_t)((double)passed * device->timestamp_ns);
    return TAMIS_OK;
}

static tamis_status submit_idle(void *queue, const KernelKey *key, VulkanKernel *kernel,
                                void *storage, void *params)
{
    const Launch launch = {.kernel = *key};
    Dispatch dispatch = {
        .launch = &launch, .kernel = kernel, .groups = 0, .grid = {1, 1}, .params = params};
    for (int i = 0; i < MAX_BINDINGS; i++)
        dispatch.bindings[i] = (Binding){.buffer = storage, .size = PARAMS_BYTES};
    TRY(tms_vk_submit(queue, 0, &(Submission){&(Identity){1}, &dispatch, 1}, &(bool){false}));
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
