// tamis/vulkan.h: the application's own device, buffers and semaphores.
#include "backends/vulkan/vulkan.h"

#include "api/base/import.h"
#include "api/core/objects.h"

#include <stdlib.h>
#include <string.h>

tamis_status tamis_vulkan_device_adopt(const tamis_vulkan_device_desc *desc,
                                       const tamis_device_desc *settings, tamis_device **device)
{
    REQUIRE_ARGUMENT(device);
    *device = NULL;
    tamis_vulkan_device_desc ours;
    TRY(tms_import(&ours, sizeof ours, SIZE_THROUGH(tamis_vulkan_device_desc, lock_user), desc));
    if (!ours.get_instance_proc_addr || !ours.instance || !ours.physical_device || !ours.device)
        return INVALID("get_instance_proc_addr, instance, physical_device and device must be set");
    if (!ours.lock_queue != !ours.unlock_queue)
        return INVALID("lock_queue and unlock_queue must both be set, or neither");
    if (!ours.acquire_queue != !ours.release_queue)
        return INVALID("acquire_queue and release_queue must both be set, or neither");
    if (ours.acquire_queue && (ours.queue || ours.lock_queue))
        return INVALID("acquire_queue is set, which excludes queue and lock_queue");
    Driver driver = {&tms_vulkan_backend, NULL};
    DeviceFacts facts;
    TRY(tms_require_drivers());
    TRY(tms_vk_driver_adopt(&ours, &driver.handle, &facts));
    return tms_device_create(driver, &facts, settings, device);
}

tamis_status tamis_vulkan_buffer_wrap(tamis_device *device, VkBuffer handle, VkDeviceSize bytes,
                                      tamis_buffer **buffer)
{
    REQUIRE_ARGUMENT(buffer);
    *buffer = NULL;
    REQUIRE_ARGUMENT(handle);
    TRY(tms_require_backend(device, &tms_vulkan_backend));
    const VulkanDevice *owner = device->handle;
    VkMemoryRequirements needs;
    owner->vk.vkGetBufferMemoryRequirements(owner->handle, handle, &needs);
    if (bytes > needs.size)
        return INVALID("bytes is %" PRIu64 ", but the buffer has at most %" PRIu64, (uint64_t)bytes,
                       (uint64_t)needs.size);
    VulkanBuffer *wrapper = calloc(1, sizeof *wrapper);
    if (!wrapper)
        return OUT_OF_MEMORY();
    wrapper->handle = handle;
    wrapper->is_borrowed = true;
    uint64_t identity; // a VkBuffer is a pointer or an integer, of 64 bits either way
    memcpy(&identity, &handle, sizeof identity);
    return tms_buffer_wrap(device, wrapper, identity, bytes, buffer);
}

// A flight of its own, so that waiting for the stream covers it.
static tamis_status submit_semaphore(tamis_stream *stream, VkSemaphore semaphore, uint64_t value,
                                     bool signals)
{
    if (!stream || !semaphore)
        return INVALID("the stream or the semaphore is NULL");
    TRY(tms_require_backend(stream->device, &tms_vulkan_backend));
    VulkanQueue *queue = stream->queue;
    if (value && !queue->device->application->timeline_semaphores)
        return INVALID(
            "value is %" PRIu64 ", but the device was adopted without timeline_semaphores", value);
    if (!signals)
        tms_device_follow_application(stream->device);
    int flight;
    TRY(tms_stream_begin_flight(stream, &flight));
    tamis_status status = tms_vk_submit_semaphore(queue, flight, semaphore, value, signals);
    tms_stream_end_flight(stream, status == TAMIS_OK ? &(Run){0} : NULL);
    return tms_device_note(stream->device, status);
}

tamis_status tamis_vulkan_stream_wait_for(tamis_stream *stream, VkSemaphore semaphore,
                                          uint64_t value)
{
    return submit_semaphore(stream, semaphore, value, false);
}

tamis_status tamis_vulkan_stream_signal(tamis_stream *stream, VkSemaphore semaphore, uint64_t value)
{
    return submit_semaphore(stream, semaphore, value, true);
}
