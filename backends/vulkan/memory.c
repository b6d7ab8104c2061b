// Device memory. A device may allow only 4,096 allocations, so small requests share blocks, each
// cut into equal slots of a power of two. That wastes at most half, and never fragments.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <stdlib.h>

enum { MIN_SLOT_BYTES = 256, MAX_SLOT_BYTES = 1 << 20, BLOCK_BYTES = 4 << 20, MAX_SLOTS = 1024 };

struct MemoryBlock {
    MemoryBlock *next;
    VkDeviceMemory memory;
    void *mapped; // all of it, if its type is visible to the host
    uint32_t type;
    VkDeviceSize slot_bytes;
    int slots, free_count;
    uint16_t free_slots[];
};

static void destroy_block(const VulkanDevice *device, MemoryBlock *block)
{
    device->vk.vkFreeMemory(device->handle, block->memory, NULL);
    free(block);
}

static tamis_status create_block(const VulkanDevice *device, uint32_t type, VkDeviceSize slot_bytes,
                                 MemoryBlock **block)
{
    int slots =
        slot_bytes > MAX_SLOT_BYTES ? 1 : (int)min64(BLOCK_BYTES / (int64_t)slot_bytes, MAX_SLOTS);
    MemoryBlock *created =
        calloc(1, sizeof *created + (size_t)slots * sizeof created->free_slots[0]);
    if (!created)
        return OUT_OF_MEMORY();
    created->type = type;
    created->slot_bytes = slot_bytes;
    created->slots = slots;
    for (; created->free_count < slots; created->free_count++)
        created->free_slots[created->free_count] = (uint16_t)created->free_count;

    const VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL,
                                       slot_bytes * (VkDeviceSize)slots, type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    tamis_status status = VK_CALL(device, vkAllocateMemory, device->handle, &info, NULL, &memory);
    created->memory = status == TAMIS_OK ? memory : VK_NULL_HANDLE;
    if (status == TAMIS_OK &&
        (device->memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
        status = VK_CALL(device, vkMapMemory, device->handle, memory, 0, VK_WHOLE_SIZE, 0,
                         &created->mapped);
    if (status == TAMIS_OK)
        *block = created;
    else
        destroy_block(device, created);
    return status;
}

static tamis_status take_slot(VulkanDevice *device, uint32_t type, VkDeviceSize slot_bytes,
                              Allocation *allocation)
{
    MemoryBlock *block = device->blocks;
    while (block &&
           !(block->type == type && block->slot_bytes == slot_bytes && block->free_count > 0))
        block = block->next;
    if (!block) {
        if (device->blocks_left == 0)
            return FAIL(TAMIS_OUT_OF_DEVICE_MEMORY, "the device allows no more allocations");
        TRY(create_block(device, type, slot_bytes, &block));
        device->blocks_left--;
        block->next = device->blocks;
        device->blocks = block;
    }
    VkDeviceSize offset = block->free_slots[--block->free_count] * slot_bytes;
    *allocation = (Allocation){block, block->memory, offset,
                               block->mapped ? (char *)block->mapped + offset : NULL};
    return TAMIS_OK;
}

tamis_status tms_vk_allocate(VulkanDevice *device, uint32_t type, const VkMemoryRequirements *needs,
                             Allocation *allocation)
{
    // An alignment is a power of two, so a slot at least that large is aligned.
    int64_t bytes = max64(max64((int64_t)needs->size, (int64_t)needs->alignment), MIN_SLOT_BYTES);
    bytes = bytes > MAX_SLOT_BYTES ? bytes : power_of_two_above(bytes);
    tms_mutex_lock(&device->blocks_lock);
    tamis_status status = take_slot(device, type, (VkDeviceSize)bytes, allocation);
    tms_mutex_unlock(&device->blocks_lock);
    return status;
}

void tms_vk_free(VulkanDevice *device, const Allocation *allocation)
{
    MemoryBlock *block = allocation->block;
    if (!block)
        return;
    tms_mutex_lock(&device->blocks_lock);
    block->free_slots[block->free_count++] = (uint16_t)(allocation->offset / block->slot_bytes);
    if (block->free_count == block->slots) {
        MemoryBlock **link = &device->blocks;
        while (*link != block)
            link = &(*link)->next;
        *link = block->next;
        device->blocks_left++;
        destroy_block(device, block);
    }
    tms_mutex_unlock(&device->blocks_lock);
}
