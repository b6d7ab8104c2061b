// Specializes a kernel's embedded SPIR-V into a pipeline.
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>
#include <string.h>

// The ids are those of shaders/dialect/glsl/prelude.h: the kernel's own constants, then the group
// size twice, as GROUP_SIZE and as the local size.
enum { SPECIALIZED = MAX_CONSTANTS + 2 };

static tamis_status create_pipeline(const VulkanDevice *device, VkShaderModule module,
                                    const KernelKey *key, VkPipeline *pipeline)
{
    uint32_t values[SPECIALIZED];
    VkSpecializationMapEntry entries[SPECIALIZED];
    for (uint32_t id = 0; id < SPECIALIZED; id++) {
        values[id] = id < MAX_CONSTANTS ? key->constants[id] : key->group_size;
        entries[id] = (VkSpecializationMapEntry){id, id * 4, 4};
    }
    const VkSpecializationInfo specialization = {SPECIALIZED, entries, sizeof values, values};
    const VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage =
            {
                .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &specialization,
            },
        .layout = device->pipeline_layout,
    };
    return VK_CALL(device, vkCreateComputePipelines, device->handle, VK_NULL_HANDLE, 1, &info, NULL,
                   pipeline);
}

tamis_status tms_vk_kernel_create(void *device, const KernelKey *key, void **kernel,
                                  uint32_t *max_group_size)
{
    const VulkanDevice *owner = device;
    const VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
        .codeSize = key->code->spirv_bytes,
        .pCode = key->code->spirv,
    };
    VkShaderModule module;
    TRY(VK_CALL(owner, vkCreateShaderModule, owner->handle, &code, NULL, &module));
    VulkanKernel *created = malloc(sizeof *created);
    tamis_status status =
        created ? create_pipeline(owner, module, key, &created->pipeline) : OUT_OF_MEMORY();
    owner->vk.vkDestroyShaderModule(owner->handle, module, NULL);
    if (status != TAMIS_OK) {
        free(created);
        return tms_blame(key->code->name, status);
    }
    *kernel = created;
    *max_group_size = key->group_size; // Vulkan runs any pipeline within the device's limits
    return TAMIS_OK;
}

void tms_vk_kernel_destroy(void *device, void *kernel)
{
    const VulkanDevice *owner = device;
    VulkanKernel *self = kernel;
    owner->vk.vkDestroyPipeline(owner->handle, self->pipeline, NULL);
    free(self);
}
