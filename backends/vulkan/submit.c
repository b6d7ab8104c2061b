// One vkQueueSubmit: on a queue that is ours, one that the application locks, or one from its pool.
#include "backends/vulkan/vulkan.h"

static tamis_status submit_locked(VulkanDevice *device, VkQueue target, const VkSubmitInfo *info,
                                  VkFence fence)
{
    const tamis_vulkan_device_desc *application = device->application;
    // One lock or the other: holding both could deadlock with a caller that holds the
    // application's.
    if (application->lock_queue)
        application->lock_queue(application->lock_user);
    else
        tms_mutex_lock(&device->queue_lock);
    tamis_status status = VK_CALL(device, vkQueueSubmit, target, 1, info, fence);
    if (application->unlock_queue)
        application->unlock_queue(application->lock_user);
    else
        tms_mutex_unlock(&device->queue_lock);
    return status;
}

static tamis_status submit_borrowed(VulkanDevice *device, const VkSubmitInfo *info, VkFence fence)
{
    const tamis_vulkan_device_desc *application = device->application;
    VkQueue borrowed = application->acquire_queue(application->queue_user);
    if (!borrowed)
        return FAIL(TAMIS_DRIVER_ERROR, "acquire_queue gave no queue");
    tamis_status status = VK_CALL(device, vkQueueSubmit, borrowed, 1, info, fence);
    application->release_queue(application->queue_user, borrowed);
    return status;
}

// A pool may lend another queue each time, and no barrier reaches across queues. So each submit
// waits for a semaphore that the one before it signals. `info` has at most one semaphore on either
// side.
static tamis_status submit_in_relay(VulkanQueue *queue, VkSubmitInfo info, VkFence fence)
{
    VulkanDevice *device = queue->device;
    if (!queue->baton) {
        const VkSemaphoreCreateInfo binary = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
        VkSemaphore created;
        TRY(VK_CALL(device, vkCreateSemaphore, device->handle, &binary, NULL, &created));
        queue->baton = created;
    }
    const VkPipelineStageFlags stages[] = {VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT};
    const VkSemaphore waits[] = {info.waitSemaphoreCount ? *info.pWaitSemaphores : queue->baton,
                                 queue->baton};
    const VkSemaphore signals[] = {
        info.signalSemaphoreCount ? *info.pSignalSemaphores : queue->baton, queue->baton};
    info.waitSemaphoreCount += queue->has_passed_baton;
    info.signalSemaphoreCount++;
    info.pWaitSemaphores = waits;
    info.pWaitDstStageMask = stages;
    info.pSignalSemaphores = signals;

    const VkTimelineSemaphoreSubmitInfo *given = info.pNext;
    const uint64_t values[] = {given ? *given->pWaitSemaphoreValues : 0, 0};
    const VkTimelineSemaphoreSubmitInfo timeline = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
        NULL,
        info.waitSemaphoreCount,
        values,
        info.signalSemaphoreCount,
        values};
    info.pNext = given ? &timeline : NULL;
    TRY(submit_borrowed(device, &info, fence));
    queue->has_passed_baton = true;
    return TAMIS_OK;
}

tamis_status tms_vk_submit_batch(VulkanQueue *queue, VkQueue target, VkSubmitInfo info,
                                 VkFence fence)
{
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    return queue->device->application->acquire_queue
               ? submit_in_relay(queue, info, fence)
               : submit_locked(queue->device, target, &info, fence);
}
