// Copies between the host and a buffer: directly if it is mapped, else through staging memory.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <string.h>

enum { MIN_STAGING_BYTES = 64 << 10, MAX_STAGING_BYTES = 16 << 20 };

static tamis_status reserve_staging(VulkanQueue *queue, size_t bytes)
{
    size_t wanted =
        (size_t)clamp64(power_of_two_above((int64_t)bytes), MIN_STAGING_BYTES, MAX_STAGING_BYTES);
    if (queue->staging_bytes >= wanted)
        return TAMIS_OK;
    void *larger;
    TRY(tms_vk_buffer_create(queue->device, MEMORY_MAPPED, wanted, NULL, &larger));
    tms_vk_buffer_destroy(queue->device, queue->staging);
    queue->staging = larger;
    queue->staging_bytes = wanted;
    return TAMIS_OK;
}

tamis_status tms_vk_write(void *queue, void *buffer, uint64_t offset, const void *data,
                          size_t bytes)
{
    VulkanQueue *on = queue;
    const VulkanBuffer *to = buffer;
    if (to->mapped) {
        memcpy((char *)to->mapped + offset, data, bytes);
        return TAMIS_OK;
    }
    TRY(reserve_staging(on, bytes));
    for (size_t done = 0, step; done < bytes; done += step) {
        step = (size_t)min64((int64_t)(bytes - done), (int64_t)on->staging_bytes);
        memcpy(on->staging->mapped, (const char *)data + done, step);
        TRY(tms_vk_copy(on, on->staging->handle, to->handle,
                        (VkBufferCopy){.dstOffset = offset + done, .size = step}));
    }
    return TAMIS_OK;
}

tamis_status tms_vk_read(void *queue, void *buffer, uint64_t offset, void *data, size_t bytes)
{
    VulkanQueue *on = queue;
    const VulkanBuffer *from = buffer;
    if (from->reads_fast) {
        memcpy(data, (const char *)from->mapped + offset, bytes);
        return TAMIS_OK;
    }
    TRY(reserve_staging(on, bytes));
    for (size_t done = 0, step; done < bytes; done += step) {
        step = (size_t)min64((int64_t)(bytes - done), (int64_t)on->staging_bytes);
        TRY(tms_vk_copy(on, from->handle, on->staging->handle,
                        (VkBufferCopy){.srcOffset = offset + done, .size = step}));
        memcpy((char *)data + done, on->staging->mapped, step);
    }
    return TAMIS_OK;
}

tamis_status tms_vk_map(void *queue, void *buffer, size_t bytes, void **data)
{
    (void)queue;
    (void)bytes;
    const VulkanBuffer *self = buffer;
    *data = self->mapped;
    return *data ? TAMIS_OK
                 : UNSUPPORTED("the buffer is %s, so it cannot be mapped",
                               self->is_borrowed ? "the application's"
                                                 : "in the device's own memory");
}
