// Specializes a kernel's embedded SPIR-V into a pipeline.
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>
#include <string.h>

// The ids are those of shaders/dialect/glsl/prelude.h: the kernel's own constants, then the group
// size twice, as GROUP_SIZE and as the local size; then a workaround.
enum { ID_SPOILS_INLINING = MAX_CONSTANTS + 2, SPECIALIZED };

static tamis_status create_pipeline(const VulkanDevice *device, VkShaderModule module,
                                    VkPipelineCache cache, const KernelKey *key,
                                    VkPipeline *pipeline)
{
    uint32_t values[SPECIALIZED];
    VkSpecializationMapEntry entries[SPECIALIZED];
    for (uint32_t id = 0; id < SPECIALIZED; id++) {
        values[id] = id < MAX_CONSTANTS ? key->constants[id] : key->group_size;
        entries[id] = (VkSpecializationMapEntry){id, id * 4, 4};
    }
    values[ID_SPOILS_INLINING] = device->facts->inlines_params;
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
    return VK_CALL(device, vkCreateComputePipelines, device->handle, cache, 1, &info, NULL,
                   pipeline);
}

static Blob export_cache(const VulkanDevice *device, VkPipelineCache cache)
{
    Blob blob = {0};
    if (device->vk.vkGetPipelineCacheData(device->handle, cache, &blob.size, NULL) != VK_SUCCESS ||
        blob.size == 0)
        return (Blob){0};
    blob.data = malloc(blob.size);
    if (blob.data && device->vk.vkGetPipelineCacheData(device->handle, cache, &blob.size,
                                                       blob.data) == VK_SUCCESS)
        return blob;
    free(blob.data);
    return (Blob){0};
}

// A kernel's binary is a pipeline cache that holds it alone.
static tamis_status create_with_cache(const VulkanDevice *device, VkShaderModule module,
                                      KernelBuild *job, VkPipeline *pipeline)
{
    const VkPipelineCacheCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, NULL, 0,
                                            job->cached.size, job->cached.data};
    VkPipelineCache cache = VK_NULL_HANDLE;
    if (job->cached.data || job->wants_binary)
        TRY(VK_CALL(device, vkCreatePipelineCache, device->handle, &info, NULL, &cache));
    tamis_status status = create_pipeline(device, module, cache, job->key, pipeline);
    if (status == TAMIS_OK && job->wants_binary)
        job->binary = export_cache(device, cache);
    device->vk.vkDestroyPipelineCache(device->handle, cache, NULL);
    return status;
}

static tamis_status create_module(const VulkanDevice *device, const PackedSpirv *spirv,
                                  VkShaderModule *module)
{
    uint32_t *words = malloc(spirv->bytes);
    if (!words)
        return OUT_OF_MEMORY();
    tms_spirv_unpack(spirv, words);
    const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                           spirv->bytes, words};
    tamis_status status =
        VK_CALL(device, vkCreateShaderModule, device->handle, &info, NULL, module);
    free(words);
    return status;
}

tamis_status tms_vk_kernel_create(void *device, KernelBuild *job)
{
    VulkanDevice *owner = device;
    const KernelCode *code = job->key->code;
    VkShaderModule module;
    TRY(create_module(owner, &code->spirv, &module));
    VulkanKernel *created = malloc(sizeof *created);
    tamis_status status =
        created ? create_with_cache(owner, module, job, &created->pipeline) : OUT_OF_MEMORY();
    owner->vk.vkDestroyShaderModule(owner->handle, module, NULL);
    if (status != TAMIS_OK) {
        free(created);
        return tms_blame(code->name, status);
    }
    status = job->warms_up ? tms_vk_launch_idle(owner, job->key, created) : TAMIS_OK;
    if (status != TAMIS_OK) {
        tms_vk_kernel_destroy(owner, created);
        free(job->binary.data);
        return tms_blame(code->name, status);
    }
    job->kernel = created;
    job->max_group_size =
        job->key->group_size; // Vulkan runs any pipeline within the device's limits
    return TAMIS_OK;
}

void tms_vk_kernel_destroy(void *device, void *kernel)
{
    const VulkanDevice *owner = device;
    VulkanKernel *self = kernel;
    owner->vk.vkDestroyPipeline(owner->handle, self->pipeline, NULL);
    free(self);
}
