// Opens the loader, creates an instance and describes its devices.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const loader_names[] = {
#if defined(_WIN32)
    "vulkan-1.dll",
#elif defined(__APPLE__)
    "libvulkan.1.dylib",
    "/usr/local/lib/libvulkan.1.dylib",
    "/opt/homebrew/lib/libvulkan.1.dylib",
    "libMoltenVK.dylib",
#elif defined(__ANDROID__)
    "libvulkan.so",
#else
    "libvulkan.so.1",
    "libvulkan.so",
#endif
    NULL,
};

static VkResult list_extensions(const VulkanDriver *driver, VkPhysicalDevice device,
                                uint32_t *count, VkExtensionProperties *extensions)
{
    if (device)
        return driver->vk.vkEnumerateDeviceExtensionProperties(device, NULL, count, extensions);
    PFN_vkVoidFunction list =
        driver->application.get_instance_proc_addr(NULL, "vkEnumerateInstanceExtensionProperties");
    return ((PFN_vkEnumerateInstanceExtensionProperties)list)(NULL, count, extensions);
}

// With no device, an extension of the instance.
tamis_status tms_vk_find_extension(const VulkanDriver *driver, VkPhysicalDevice device,
                                   const char *name, bool *found)
{
    const char *const call = "listing the extensions";
    uint32_t count = 0;
    TRY(tms_vk_check(list_extensions(driver, device, &count, NULL), call));
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    if (!extensions)
        return OUT_OF_MEMORY();
    VkResult result = list_extensions(driver, device, &count, extensions);
    *found = false;
    for (uint32_t i = 0; result >= VK_SUCCESS && i < count; i++)
        *found |= strcmp(extensions[i].extensionName, name) == 0;
    free(extensions);
    return tms_vk_check(result == VK_INCOMPLETE ? VK_SUCCESS : result, call);
}

static void load_functions(VulkanDriver *driver)
{
    const tamis_vulkan_device_desc *application = &driver->application;
#define LOAD(name) \
    driver->vk.name = (PFN_##name)application->get_instance_proc_addr(application->instance, #name);
    INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
}

static tamis_status create_instance(VulkanDriver *driver, PFN_vkGetInstanceProcAddr find)
{
    // A 1.0 loader lacks this function.
    if (!find(NULL, "vkEnumerateInstanceVersion"))
        return FAIL(TAMIS_NO_DEVICE, "the Vulkan loader is older than 1.1");
    driver->application.get_instance_proc_addr = find;
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pEngineName = "tamis",
        .apiVersion = VK_API_VERSION_1_1,
    };
    const char *extensions[2];
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .ppEnabledExtensionNames = extensions,
    };
    // Layered drivers such as MoltenVK are listed only on request.
    bool has_layered, has_labels;
    TRY(tms_vk_find_extension(driver, NULL, VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME,
                              &has_layered));
    if (has_layered) {
        extensions[info.enabledExtensionCount++] = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
        info.flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
    }
    TRY(tms_vk_find_extension(driver, NULL, VK_EXT_DEBUG_UTILS_EXTENSION_NAME, &has_labels));
    driver->application.debug_utils = has_labels;
    if (has_labels)
        extensions[info.enabledExtensionCount++] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkInstance instance;
    VkResult result =
        ((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return FAIL(TAMIS_NO_DEVICE, "the Vulkan loader found no driver");
    TRY(tms_vk_check(result, "vkCreateInstance"));
    driver->application.instance = instance;
    load_functions(driver);
    return TAMIS_OK;
}

static tamis_status open_loader(VulkanDriver *driver)
{
    // The process's own symbols are not tried: with volk, each is a variable and not a function.
    driver->library = tms_library_open(loader_names, NULL);
    AnyFunction find =
        driver->library ? tms_library_function(driver->library, "vkGetInstanceProcAddr") : NULL;
    if (!find)
        return FAIL(TAMIS_NO_DEVICE, "the Vulkan loader (%s) is not installed", loader_names[0]);
    return create_instance(driver, (PFN_vkGetInstanceProcAddr)find);
}

enum { MAX_QUEUE_FAMILIES = 16 };

// All zero if there is no such family.
VkQueueFamilyProperties tms_vk_queue_family(const VulkanDriver *driver, VkPhysicalDevice device,
                                            uint32_t index)
{
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;
    driver->vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    return index < count ? families[index] : (VkQueueFamilyProperties){0};
}

static bool can_compute(const VulkanDriver *driver, VkPhysicalDevice device, uint32_t family)
{
    VkPhysicalDeviceProperties properties;
    driver->vk.vkGetPhysicalDeviceProperties(device, &properties);
    return properties.apiVersion >= VK_API_VERSION_1_1 &&
           (tms_vk_queue_family(driver, device, family).queueFlags & VK_QUEUE_COMPUTE_BIT);
}

static tamis_status describe(const VulkanDriver *driver, VkPhysicalDevice device,
                             DeviceFacts *facts)
{
    VkPhysicalDeviceDriverProperties identity = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceMaintenance3Properties allocation = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceSubgroupProperties subgroups = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, .pNext = &allocation};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &subgroups};
    bool has_identity;
    TRY(tms_vk_find_extension(driver, device, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME,
                              &has_identity));
    if (has_identity)
        allocation.pNext = &identity;
    driver->vk.vkGetPhysicalDeviceProperties2(device, &all);

    const VkPhysicalDeviceLimits *limits = &all.properties.limits;
    bool software = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    *facts = (DeviceFacts){
        .type = software ? TAMIS_DEVICE_CPU : TAMIS_DEVICE_GPU,
        .discrete = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .emulated = software,
        .vendor_id = all.properties.vendorID,
        .params_blocks = MAX_PARAMS_BLOCKS,
        // Kernels find 16-byte boundaries from the remainder alone.
        .binding_alignment = (uint32_t)max64((int64_t)limits->minStorageBufferOffsetAlignment, 16),
        .limits =
            {
                .buffer_bytes = allocation.maxMemoryAllocationSize > PTRDIFF_MAX
                                    ? PTRDIFF_MAX
                                    : (int64_t)allocation.maxMemoryAllocationSize,
                .binding_bytes = limits->maxStorageBufferRange,
                .shared_bytes = limits->maxComputeSharedMemorySize,
                .group_size = min64(limits->maxComputeWorkGroupInvocations,
                                    limits->maxComputeWorkGroupSize[0]),
                .groups_per_axis =
                    min64(limits->maxComputeWorkGroupCount[0], limits->maxComputeWorkGroupCount[1]),
                .has_subgroups =
                    (subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
                    (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT),
            },
    };
    snprintf(facts->name, sizeof facts->name, "%s", all.properties.deviceName);
    for (size_t i = 0; i < VK_UUID_SIZE; i++)
        snprintf(facts->build + 2 * i, 3, "%02x", all.properties.pipelineCacheUUID[i]);
    if (allocation.pNext)
        snprintf(facts->driver, sizeof facts->driver, "%.120s%s%.120s", identity.driverName,
                 identity.driverInfo[0] ? " " : "", identity.driverInfo);
    else
        snprintf(facts->driver, sizeof facts->driver, "vendor 0x%" PRIx32 " version 0x%" PRIx32,
                 all.properties.vendorID, all.properties.driverVersion);
    return TAMIS_OK;
}

// Lists all that it can. It fails if a device was left out for want of memory.
static tamis_status list_once(VulkanDriver *driver, DeviceFacts facts[MAX_DRIVER_DEVICES],
                              int *count)
{
    VkPhysicalDevice devices[MAX_DRIVER_DEVICES];
    uint32_t found = MAX_DRIVER_DEVICES;
    VkResult result =
        driver->vk.vkEnumeratePhysicalDevices(driver->application.instance, &found, devices);
    *count = 0;
    if (result != VK_INCOMPLETE)
        TRY(tms_vk_check(result, "vkEnumeratePhysicalDevices"));
    tamis_status shortage = TAMIS_OK;
    for (uint32_t i = 0; i < found; i++) {
        uint32_t family = 0;
        while (family < MAX_QUEUE_FAMILIES && !can_compute(driver, devices[i], family))
            family++;
        if (family == MAX_QUEUE_FAMILIES)
            continue;
        driver->queue_families[*count] = family;
        driver->devices[*count] = devices[i];
        tamis_status status = describe(driver, devices[i], &facts[*count]);
        shortage = is_out_of_memory(status) ? status : shortage;
        *count += status == TAMIS_OK;
    }
    return shortage;
}

static tamis_status list_devices(VulkanDriver *driver, DeviceFacts facts[MAX_DRIVER_DEVICES],
                                 int *count)
{
    tamis_status status = TAMIS_OUT_OF_HOST_MEMORY;
    for (int i = 0; i < LISTING_TRIES && is_out_of_memory(status); i++)
        status = list_once(driver, facts, count);
    return *count > 0 ? TAMIS_OK
                      : FAIL(TAMIS_NO_DEVICE, "no driver offers a Vulkan 1.1 device%s",
                             is_out_of_memory(status) ? ", but one is out of memory" : "");
}

tamis_status tms_vk_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    VulkanDriver *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tamis_status status = open_loader(opened);
    if (status == TAMIS_OK)
        status = list_devices(opened, facts, count);
    if (status != TAMIS_OK) {
        tms_vk_driver_close(opened);
        return status;
    }
    *driver = opened;
    return TAMIS_OK;
}

tamis_status tms_vk_driver_adopt(const tamis_vulkan_device_desc *desc, void **driver,
                                 DeviceFacts *facts)
{
    VulkanDriver adopted = {.application = *desc,
                            .devices = {desc->physical_device},
                            .queue_families = {desc->queue_family_index}};
    load_functions(&adopted);
    if (!adopted.vk.vkGetPhysicalDeviceProperties2 ||
        !can_compute(&adopted, desc->physical_device, desc->queue_family_index))
        return UNSUPPORTED(
            "the instance and the device must be for Vulkan 1.1, and queue family %" PRIu32
            " must have compute",
            desc->queue_family_index);
    TRY(describe(&adopted, desc->physical_device, facts));
    *driver = malloc(sizeof adopted);
    if (!*driver)
        return OUT_OF_MEMORY();
    memcpy(*driver, &adopted, sizeof adopted);
    return TAMIS_OK;
}

void tms_vk_driver_close(void *driver)
{
    VulkanDriver *self = driver;
    if (self->library && self->application.instance)
        self->vk.vkDestroyInstance(self->application.instance, NULL);
    tms_library_close(self->library);
    free(self);
}
