// Turns dispatches into commands.
#include "backends/vulkan/vulkan.h"

tamis_status tms_vk_descriptor_pool_create(const VulkanDevice *device, int sets,
                                           VkDescriptorPool *pool)
{
    const VkDescriptorPoolSize sizes[] = {
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, (uint32_t)sets * MAX_BINDINGS},
        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, (uint32_t)sets},
    };
    const VkDescriptorPoolCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
        .maxSets = (uint32_t)sets,
        .poolSizeCount = 2,
        .pPoolSizes = sizes,
    };
    return VK_CALL(device, vkCreateDescriptorPool, device->handle, &info, NULL, pool);
}

static tamis_status describe_bindings(const VulkanDevice *device, VkDescriptorPool pool,
                                      const Dispatch *dispatch, VkDescriptorSet *set)
{
    const VkDescriptorSetAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = pool,
        .descriptorSetCount = 1,
        .pSetLayouts = &device->set_layout,
    };
    TRY(VK_CALL(device, vkAllocateDescriptorSets, device->handle, &info, set));

    const Binding params = {dispatch->params, dispatch->params_offset, PARAMS_BYTES, 0};
    VkDescriptorBufferInfo ranges[MAX_BINDINGS + 1];
    VkWriteDescriptorSet writes[MAX_BINDINGS + 1];
    for (uint32_t i = 0; i <= MAX_BINDINGS; i++) {
        const Binding *binding = i == PARAMS_BINDING ? &params : &dispatch->bindings[i];
        const VulkanBuffer *buffer = binding->buffer;
        ranges[i] = (VkDescriptorBufferInfo){buffer->handle, binding->offset, binding->size};
        writes[i] = (VkWriteDescriptorSet){
            .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
            .dstSet = *set,
            .dstBinding = i,
            .descriptorCount = 1,
            .descriptorType = i == PARAMS_BINDING ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                  : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .pBufferInfo = &ranges[i],
        };
    }
    device->vk.vkUpdateDescriptorSets(device->handle, MAX_BINDINGS + 1, writes, 0, NULL);
    return TAMIS_OK;
}

static tamis_status record_dispatch(const VulkanDevice *device, VkCommandBuffer commands,
                                    VkDescriptorPool pool, const Dispatch *dispatch)
{
    VkDescriptorSet set;
    TRY(describe_bindings(device, pool, dispatch, &set));
    PushConstants push = {.groups = dispatch->groups};
    for (int i = 0; i < MAX_BINDINGS; i++)
        push.remainders[i] = dispatch->bindings[i].remainder;
    const VulkanKernel *kernel = dispatch->kernel;
    const DeviceFunctions *vk = &device->vk;
    vk->vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    vk->vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, device->pipeline_layout,
                                0, 1, &set, 0, NULL);
    vk->vkCmdPushConstants(commands, device->pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           sizeof push, &push);
    vk->vkCmdDispatch(commands, dispatch->grid[0], dispatch->grid[1], 1);
    return TAMIS_OK;
}

tamis_status tms_vk_record(const VulkanDevice *device, VkCommandBuffer commands,
                           VkDescriptorPool pool, const Dispatch *dispatches, int count)
{
    const VkMemoryBarrier between = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
    };
    for (int i = 0; i < count; i++) {
        if (i > 0)
            device->vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                            VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 1, &between, 0,
                                            NULL, 0, NULL);
        TRY(record_dispatch(device, commands, pool, &dispatches[i]));
    }
    return TAMIS_OK;
}
