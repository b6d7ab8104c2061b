// Turns dispatches into descriptor sets and commands.
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>

void tms_vk_sets_free(const VulkanDevice *device, DescriptorSets *sets)
{
    device->vk.vkDestroyDescriptorPool(device->handle, sets->pool, NULL);
    free(sets->sets);
    *sets = (DescriptorSets){0};
}

tamis_status tms_vk_sets_reserve(const VulkanDevice *device, DescriptorSets *sets, int count)
{
    if (sets->count >= count)
        return TAMIS_OK;
    tms_vk_sets_free(device, sets);
    sets->sets = malloc((size_t)count * sizeof(VkDescriptorSet));
    if (!sets->sets)
        return OUT_OF_MEMORY();
    const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, (uint32_t)count * MAX_BINDINGS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, (uint32_t)count},
    };
    const VkDescriptorPoolCreateInfo pool_info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = (uint32_t)count,
        .poolSizeCount = 2,
        .pPoolSizes = sizes,
    };
    VkDescriptorPool pool;
    TRY(VK_CALL(device, vkCreateDescriptorPool, device->handle, &pool_info, NULL, &pool));
    sets->pool = pool;
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &device->set_layout,
    };
    for (; sets->count < count; sets->count++)
        TRY(VK_CALL(device, vkAllocateDescriptorSets, device->handle, &info,
                    &sets->sets[sets->count]));
    return TAMIS_OK;
}

void tms_vk_write_set(const VulkanDevice *device, VkDescriptorSet set, const Dispatch *dispatch)
{
    const Binding params = {dispatch->params, .offset = dispatch->params_offset,
                            .size = PARAMS_BYTES};
    VkDescriptorBufferInfo ranges[MAX_BINDINGS + 1];
    VkWriteDescriptorSet writes[MAX_BINDINGS + 1];
    for (uint32_t i = 0; i <= MAX_BINDINGS; i++) {
        const Binding *binding = i == PARAMS_BINDING ? &params : &dispatch->bindings[i];
        const VulkanBuffer *buffer = binding->buffer;
        ranges[i] = (VkDescriptorBufferInfo){buffer->handle, binding->offset, binding->size};
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = i == PARAMS_BINDING ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                  : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .pBufferInfo = &ranges[i],
        };
    }
    device->vk.vkUpdateDescriptorSets(device->handle, MAX_BINDINGS + 1, writes, 0, NULL);
}

void tms_vk_follow_kernels(const VulkanDevice *device, VkCommandBuffer commands)
{
    const VkMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
    };
    device->vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &barrier, 0, NULL,
                                    0, NULL);
}

void tms_vk_record(const VulkanDevice *device, VkCommandBuffer commands, VkDescriptorSet set,
                   const Dispatch *dispatch)
{
    const DeviceFunctions *vk = &device->vk;
    const VulkanKernel *kernel = dispatch->kernel;
    const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL,
                                        dispatch->launch->kernel.code->name};
    PushConstants push = {.groups = dispatch->groups,
                          .first_group = (uint32_t)dispatch->launch->first_group};
    for (int i = 0; i < MAX_BINDINGS; i++)
        push.remainders[i] = dispatch->bindings[i].remainder;

    if (device->begin_label)
        device->begin_label(commands, &label);
    vk->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    vk->vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, device->pipeline_layout,
                                0, 1, &set, 0, NULL);
    vk->vkCmdPushConstants(commands, device->pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           sizeof push, &push);
    vk->vkCmdDispatch(commands, dispatch->grid[0], dispatch->grid[1], 1);
    if (device->begin_label)
        device->end_label(commands);
}
