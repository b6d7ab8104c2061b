// A logical device: the application's, or our own. The only optional feature that it enables is
// f64.
#include "backends/vulkan/vulkan.h"

#include <stdlib.h>

// Queues of one family share buffers with no transfer of ownership.
static uint32_t count_queues(const VulkanDriver *driver, VkPhysicalDevice physical,
                             const VulkanDevice *device)
{
    return tms_vk_queue_family(driver, physical, device->queue_family).queueCount > 1 ? 2 : 1;
}

static tamis_status create_handle(const VulkanDriver *driver, VkPhysicalDevice physical,
                                  VulkanDevice *device)
{
    const float priorities[] = {1, 1};
    const VkDeviceQueueCreateInfo queue = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
        .queueFamilyIndex = device->queue_family,
        .queueCount = count_queues(driver, physical, device),
        .pQueuePriorities = priorities,
    };
    // A device that has this extension requires it to be enabled.
    const char *const subset = "VK_KHR_portability_subset";
    bool has_subset;
    TRY(tms_vk_find_extension(driver, physical, subset, &has_subset));
    const VkPhysicalDeviceFeatures features = {.shaderFloat64 = device->facts->limits.has_f64};
    const VkDeviceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = has_subset,
        .ppEnabledExtensionNames = &subset,
        .pEnabledFeatures = &features,
    };
    VkDevice handle;
    TRY(VK_CALL(driver, vkCreateDevice, physical, &info, NULL, &handle));
    device->handle = handle;
    return TAMIS_OK;
}

static void load_functions(const VulkanDriver *driver, VulkanDevice *device)
{
#define LOAD(name) \
    device->vk.name = (PFN_##name)driver->vk.vkGetDeviceProcAddr(device->handle, #name);
    DEVICE_FUNCTIONS(LOAD)
#undef LOAD
    const tamis_vulkan_device_desc *application = &driver->application;
    if (!application->debug_utils)
        return;
    PFN_vkGetInstanceProcAddr find = application->get_instance_proc_addr;
    device->end_label =
        (PFN_vkCmdEndDebugUtilsLabelEXT)find(application->instance, "vkCmdEndDebugUtilsLabelEXT");
    if (device->end_label)
        device->begin_label = (PFN_vkCmdBeginDebugUtilsLabelEXT)find(
            application->instance, "vkCmdBeginDebugUtilsLabelEXT");
}

static tamis_status create_layouts(VulkanDevice *device)
{
    VkDescriptorSetLayoutBinding bindings[MAX_BINDINGS + 1];
    for (uint32_t i = 0; i <= MAX_BINDINGS; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){
            .binding = i,
            .descriptorType = i == PARAMS_BINDING ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                  : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
            .descriptorCount = 1,
            .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
        };
    const VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = MAX_BINDINGS + 1,
        .pBindings = bindings,
    };
    VkDescriptorSetLayout set_layout;
    TRY(VK_CALL(device, vkCreateDescriptorSetLayout, device->handle, &set, NULL, &set_layout));
    device->set_layout = set_layout;

    const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)};
    const VkPipelineLayoutCreateInfo pipeline = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
        .setLayoutCount = 1,
        .pSetLayouts = &set_layout,
        .pushConstantRangeCount = 1,
        .pPushConstantRanges = &push,
    };
    VkPipelineLayout pipeline_layout;
    TRY(VK_CALL(device, vkCreatePipelineLayout, device->handle, &pipeline, NULL, &pipeline_layout));
    device->pipeline_layout = pipeline_layout;
    return TAMIS_OK;
}

static tamis_status start(const VulkanDriver *driver, VkPhysicalDevice physical,
                          VulkanDevice *device)
{
    driver->vk.vkGetPhysicalDeviceMemoryProperties(physical, &device->memory);
    VkPhysicalDeviceProperties properties;
    driver->vk.vkGetPhysicalDeviceProperties(physical, &properties);
    device->blocks_left = properties.limits.maxMemoryAllocationCount;
    if (device->facts->is_timed) {
        device->timestamp_ns = properties.limits.timestampPeriod;
        device->timestamp_bits =
            tms_vk_queue_family(driver, physical, device->queue_family).timestampValidBits;
    }
    device->handle = driver->application.device;
    device->queue = device->copy_queue = driver->application.queue;
    if (!driver->application.device)
        TRY(create_handle(driver, physical, device));
    load_functions(driver, device);
    if (!driver->application.device) {
        device->vk.vkGetDeviceQueue(device->handle, device->queue_family, 0, &device->queue);
        device->vk.vkGetDeviceQueue(device->handle, device->queue_family,
                                    count_queues(driver, physical, device) - 1,
                                    &device->copy_queue);
    }
    return create_layouts(device);
}

tamis_status tms_vk_device_open(void *driver, const DeviceFacts *facts, void **device)
{
    const VulkanDriver *from = driver;
    VulkanDevice *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tms_mutex_init(&opened->queue_lock);
    tms_mutex_init(&opened->blocks_lock);
    opened->application = &from->application;
    opened->facts = facts;
    opened->queue_family = from->queue_families[facts->place];
    tamis_status status = start(from, from->devices[facts->place], opened);
    if (status != TAMIS_OK) {
        tms_vk_device_close(opened);
        return status;
    }
    *device = opened;
    return TAMIS_OK;
}

void tms_vk_device_close(void *device)
{
    VulkanDevice *self = device;
    if (self->handle) {
        self->vk.vkDestroyPipelineLayout(self->handle, self->pipeline_layout, NULL);
        self->vk.vkDestroyDescriptorSetLayout(self->handle, self->set_layout, NULL);
        if (!self->application->device)
            self->vk.vkDestroyDevice(self->handle, NULL);
    }
    tms_mutex_destroy(&self->blocks_lock);
    tms_mutex_destroy(&self->queue_lock);
    free(self);
}
