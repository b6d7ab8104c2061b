// Asks a device what it is and what it can do. Vulkan 1.0 answers only some of the questions.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <stdio.h>

// A struct that was not asked for is all zeros.
typedef struct {
    VkPhysicalDeviceProperties2 all;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceMaintenance3Properties allocation;
    VkPhysicalDeviceDriverProperties identity;
    VkPhysicalDeviceFloatControlsProperties floats;
} Answers;

static void add_question(Answers *answers, void *question, VkStructureType type)
{
    const VkBaseOutStructure head = {type, answers->all.pNext};
    memcpy(question, &head, sizeof head);
    answers->all.pNext = question;
}

static tamis_status ask(const VulkanDriver *driver, VkPhysicalDevice device, Answers *answers)
{
    const tamis_vulkan_device_desc *application = &driver->application;
    *answers = (Answers){.all.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    driver->vk.vkGetPhysicalDeviceProperties(device, &answers->all.properties);
    bool is_1_1 = application->api_version >= VK_API_VERSION_1_1 &&
                  answers->all.properties.apiVersion >= VK_API_VERSION_1_1;
    PFN_vkVoidFunction ask_more = application->get_instance_proc_addr(
        application->instance,
        is_1_1 ? "vkGetPhysicalDeviceProperties2" : "vkGetPhysicalDeviceProperties2KHR");
    if (!ask_more)
        return TAMIS_OK;
    if (is_1_1) {
        add_question(answers, &answers->subgroups,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
        add_question(answers, &answers->allocation,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES);
    }
    bool found;
    TRY(tms_vk_find_extension(driver, device, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME, &found));
    if (found)
        add_question(answers, &answers->identity,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
    TRY(tms_vk_find_extension(driver, device, VK_KHR_SHADER_FLOAT_CONTROLS_EXTENSION_NAME, &found));
    if (found)
        add_question(answers, &answers->floats,
                     VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES);
    ((PFN_vkGetPhysicalDeviceProperties2)ask_more)(device, &answers->all);
    return TAMIS_OK;
}

static VkDeviceSize largest_heap(const VulkanDriver *driver, VkPhysicalDevice device)
{
    VkPhysicalDeviceMemoryProperties memory;
    driver->vk.vkGetPhysicalDeviceMemoryProperties(device, &memory);
    VkDeviceSize largest = 0;
    for (uint32_t i = 0; i < memory.memoryHeapCount; i++)
        largest = memory.memoryHeaps[i].size > largest ? memory.memoryHeaps[i].size : largest;
    return largest;
}

// The application's device has only the features that it has enabled.
static bool has_f64(const VulkanDriver *driver, VkPhysicalDevice device)
{
    VkPhysicalDeviceFeatures features;
    driver->vk.vkGetPhysicalDeviceFeatures(device, &features);
    return features.shaderFloat64 &&
           (!driver->application.device || driver->application.shader_float64);
}

static Limits limits_in(const Answers *answers, VkDeviceSize heap_bytes)
{
    const VkPhysicalDeviceLimits *limits = &answers->all.properties.limits;
    VkDeviceSize allocation = answers->allocation.maxMemoryAllocationSize;
    allocation = allocation ? allocation : heap_bytes;
    return (Limits){
        .buffer_bytes = allocation > PTRDIFF_MAX ? PTRDIFF_MAX : (int64_t)allocation,
        .binding_bytes = limits->maxStorageBufferRange,
        .shared_bytes = limits->maxComputeSharedMemorySize,
        .group_size =
            min64(limits->maxComputeWorkGroupInvocations, limits->maxComputeWorkGroupSize[0]),
        .groups_per_axis =
            min64(limits->maxComputeWorkGroupCount[0], limits->maxComputeWorkGroupCount[1]),
        .subgroup_size = answers->subgroups.subgroupSize,
        .has_subgroups =
            (answers->subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
            (answers->subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
        .truncates = answers->floats.shaderRoundingModeRTZFloat32 &&
                     !answers->floats.shaderRoundingModeRTEFloat32,
    };
}

tamis_status tms_vk_describe(const VulkanDriver *driver, VkPhysicalDevice device,
                             DeviceFacts *facts)
{
    Answers answers;
    TRY(ask(driver, device, &answers));
    const VkPhysicalDeviceProperties *properties = &answers.all.properties;
    const VkPhysicalDeviceDriverProperties *identity = &answers.identity;
    bool software = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    *facts = (DeviceFacts){
        .type = software ? TAMIS_DEVICE_CPU : TAMIS_DEVICE_GPU,
        .discrete = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .emulated = software,
        .vendor_id = properties->vendorID,
        .params_blocks = MAX_PARAMS_BLOCKS,
        // Kernels find 16-byte boundaries from the remainder alone.
        .binding_alignment =
            (uint32_t)max64((int64_t)properties->limits.minStorageBufferOffsetAlignment, 16),
        .limits = limits_in(&answers, largest_heap(driver, device)),
    };
    facts->limits.has_f64 = has_f64(driver, device);
    snprintf(facts->name, sizeof facts->name, "%s", properties->deviceName);
    for (size_t i = 0; i < VK_UUID_SIZE; i++)
        snprintf(facts->build + 2 * i, 3, "%02x", properties->pipelineCacheUUID[i]);
    if (identity->driverName[0])
        snprintf(facts->driver, sizeof facts->driver, "%.120s%s%.120s", identity->driverName,
                 identity->driverInfo[0] ? " " : "", identity->driverInfo);
    else
        snprintf(facts->driver, sizeof facts->driver, "vendor 0x%" PRIx32 " version 0x%" PRIx32,
                 properties->vendorID, properties->driverVersion);
    return TAMIS_OK;
}
