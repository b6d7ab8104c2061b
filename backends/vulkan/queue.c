// A stream's command buffers and fences, over the device's one VkQueue.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <stdlib.h>

tamis_status tms_vk_queue_create(void *device, void **queue)
{
    VulkanQueue *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    created->device = device;
    *queue = created;
    return TAMIS_OK;
}

void tms_vk_queue_destroy(void *queue)
{
    VulkanQueue *self = queue;
    const VulkanDevice *device = self->device;
    for (int i = 0; i < MAX_FLIGHTS; i++) {
        device->vk.vkDestroyFence(device->handle, self->flights[i].done, NULL);
        device->vk.vkDestroyCommandPool(device->handle, self->flights[i].command_pool, NULL);
        device->vk.vkDestroyDescriptorPool(device->handle, self->flights[i].descriptor_pool, NULL);
    }
    tms_vk_buffer_destroy(self->device, self->staging);
    free(self);
}

// Creates whatever the flight still lacks, so that a failure half way is made good next time.
static tamis_status equip_flight(const VulkanDevice *device, VulkanFlight *flight)
{
    if (!flight->command_pool) {
        const VkCommandPoolCreateInfo info = {
            .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
            .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
            .queueFamilyIndex = device->queue_family,
        };
        VkCommandPool pool;
        TRY(VK_CALL(device, vkCreateCommandPool, device->handle, &info, NULL, &pool));
        flight->command_pool = pool;
    }
    if (!flight->commands) {
        const VkCommandBufferAllocateInfo info = {
            .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
            .commandPool = flight->command_pool,
            .commandBufferCount = 1,
        };
        TRY(VK_CALL(device, vkAllocateCommandBuffers, device->handle, &info, &flight->commands));
    }
    if (!flight->done) {
        const VkFenceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
        VkFence fence;
        TRY(VK_CALL(device, vkCreateFence, device->handle, &info, NULL, &fence));
        flight->done = fence;
    }
    return TAMIS_OK;
}

static tamis_status reserve_descriptors(const VulkanDevice *device, VulkanFlight *flight, int sets)
{
    if (flight->descriptor_capacity >= sets)
        return VK_CALL(device, vkResetDescriptorPool, device->handle, flight->descriptor_pool, 0);
    int capacity = (int)power_of_two_above(max64(sets, 16));
    VkDescriptorPool larger;
    TRY(tms_vk_descriptor_pool_create(device, capacity, &larger));
    device->vk.vkDestroyDescriptorPool(device->handle, flight->descriptor_pool, NULL);
    flight->descriptor_pool = larger;
    flight->descriptor_capacity = capacity;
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
    device->vk.vkCmdPipelineBarrier(
        commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, stages, 0,
        1, &barrier, 0, NULL, 0, NULL);
}

static tamis_status begin_flight(const VulkanDevice *device, VulkanFlight *flight)
{
    const VkCommandBufferBeginInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
        .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
    };
    TRY(equip_flight(device, flight));
    TRY(VK_CALL(device, vkResetCommandPool, device->handle, flight->command_pool, 0));
    TRY(VK_CALL(device, vkBeginCommandBuffer, flight->commands, &info));
    // Submission order alone does not order memory accesses.
    barrier_before(device, flight->commands,
                   VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT,
                   VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT |
                       VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT);
    return TAMIS_OK;
}

static tamis_status submit_flight(VulkanDevice *device, VulkanFlight *flight)
{
    // A fence does not make the device's writes visible to the host; this barrier does.
    barrier_before(device, flight->commands, VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
    TRY(VK_CALL(device, vkEndCommandBuffer, flight->commands));
    TRY(VK_CALL(device, vkResetFences, device->handle, 1, &flight->done));
    const VkSubmitInfo info = {
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
        .commandBufferCount = 1,
        .pCommandBuffers = &flight->commands,
    };
    tms_mutex_lock(&device->queue_lock);
    tamis_status status = VK_CALL(device, vkQueueSubmit, device->queue, 1, &info, flight->done);
    tms_mutex_unlock(&device->queue_lock);
    return status;
}

tamis_status tms_vk_submit(void *queue, int flight, const Dispatch *dispatches, int count)
{
    VulkanQueue *self = queue;
    VulkanFlight *next = &self->flights[flight];
    TRY(reserve_descriptors(self->device, next, count));
    TRY(begin_flight(self->device, next));
    TRY(tms_vk_record(self->device, next->commands, next->descriptor_pool, dispatches, count));
    return submit_flight(self->device, next);
}

tamis_status tms_vk_wait(void *queue, int flight, uint64_t timeout_ns)
{
    const VulkanQueue *self = queue;
    return VK_CALL(self->device, vkWaitForFences, self->device->handle, 1,
                   &self->flights[flight].done, VK_TRUE, timeout_ns);
}

tamis_status tms_vk_copy(VulkanQueue *queue, VkBuffer from, VkBuffer to, VkBufferCopy region)
{
    VulkanFlight *flight = &queue->flights[0];
    TRY(begin_flight(queue->device, flight));
    queue->device->vk.vkCmdCopyBuffer(flight->commands, from, to, 1, &region);
    TRY(submit_flight(queue->device, flight));
    return tms_vk_wait(queue, 0, TAMIS_FOREVER);
}
