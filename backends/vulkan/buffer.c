// Buffers, and the choice of memory for them.
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>
#include <string.h>

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    // Every device has such memory, and it needs no flush or invalidation.
    MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    // Types for images, or that need a feature which we do not enable.
    BARRED = VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT | VK_MEMORY_PROPERTY_PROTECTED_BIT |
             VK_MEMORY_PROPERTY_DEVICE_COHERENT_BIT_AMD,
    CHOICES = 4,
};

// Best first. A discrete GPU's tensors skip the choices that are mapped: its window onto the bus is
// small, and is the application's.
static const VkMemoryPropertyFlags preferences[][CHOICES] = {
    [MEMORY_TENSORS] = {LOCAL | MAPPED | CACHED, LOCAL | MAPPED, LOCAL, 0},
    [MEMORY_MAPPED] = {MAPPED | CACHED, MAPPED, MAPPED, MAPPED},
    [MEMORY_PARAMS] = {LOCAL | MAPPED, MAPPED, MAPPED, MAPPED},
};

// Drivers list memory types in their order of preference.
static bool find_memory_type(const VulkanDevice *device, const VkMemoryRequirements *needs,
                             VkMemoryPropertyFlags wanted, uint32_t *index)
{
    for (*index = 0; *index < device->memory.memoryTypeCount; ++*index) {
        const VkMemoryType *type = &device->memory.memoryTypes[*index];
        if ((needs->memoryTypeBits >> *index & 1) &&
            (type->propertyFlags & (wanted | BARRED)) == wanted &&
            device->memory.memoryHeaps[type->heapIndex].size >= needs->size)
            return true;
    }
    return false;
}

static tamis_status attach_memory(VulkanDevice *device, MemoryUse use, VulkanBuffer *buffer)
{
    VkMemoryRequirements needs;
    device->vk.vkGetBufferMemoryRequirements(device->handle, buffer->handle, &needs);
    bool is_apart =
        use == MEMORY_TENSORS && (device->facts->discrete || device->facts->forces_staging);
    for (int choice = 0; choice < CHOICES; choice++) {
        VkMemoryPropertyFlags wanted = preferences[use][choice];
        uint32_t type;
        if ((is_apart && (wanted & MAPPED)) || !find_memory_type(device, &needs, wanted, &type))
            continue;
        tamis_status status = tms_vk_allocate(device, type, &needs, &buffer->allocation);
        if (status == TAMIS_OUT_OF_DEVICE_MEMORY)
            continue;
        TRY(status);
        buffer->mapped = wanted & MAPPED ? buffer->allocation.mapped : NULL;
        // Reading a tensor from uncached memory is far slower than a copy through staging.
        buffer->reads_fast = use == MEMORY_MAPPED || (wanted & CACHED);
        return VK_CALL(device, vkBindBufferMemory, device->handle, buffer->handle,
                       buffer->allocation.memory, buffer->allocation.offset);
    }
    return FAIL(TAMIS_OUT_OF_DEVICE_MEMORY, "the device has no room for %" PRIu64 " bytes",
                (uint64_t)needs.size);
}

tamis_status tms_vk_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer)
{
    VulkanDevice *owner = device;
    VulkanBuffer *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    const VkBufferCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = bytes,
        .usage = use == MEMORY_PARAMS
                     ? VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT
                     : VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                           VK_BUFFER_USAGE_TRANSFER_DST_BIT,
    };
    VkBuffer handle;
    tamis_status status = VK_CALL(owner, vkCreateBuffer, owner->handle, &info, NULL, &handle);
    if (status == TAMIS_OK) {
        created->handle = handle;
        status = attach_memory(owner, use, created);
    }
    if (status != TAMIS_OK) {
        tms_vk_buffer_destroy(device, created);
        return status;
    }
    if (contents && created->mapped)
        memcpy(created->mapped, contents, (size_t)bytes);
    *buffer = created;
    return TAMIS_OK;
}

void tms_vk_buffer_destroy(void *device, void *buffer)
{
    VulkanDevice *owner = device;
    VulkanBuffer *self = buffer;
    if (!self)
        return;
    if (!self->is_borrowed)
        owner->vk.vkDestroyBuffer(owner->handle, self->handle, NULL);
    tms_vk_free(owner, &self->allocation);
    free(self);
}

tamis_status tms_vk_landing_create(void *device, size_t bytes, Landing *landing)
{
    TRY(tms_vk_buffer_create(device, MEMORY_MAPPED, bytes, NULL, &landing->handle));
    landing->data = ((const VulkanBuffer *)landing->handle)->mapped;
    return TAMIS_OK;
}
