// Opens the loader, creates an instance and describes its devices.
#include "backends/vulkan/vulkan.h"

#include "api/base/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const loader_names[] = {"libvulkan.so.1", "libvulkan.so", NULL};

static tamis_status create_instance(VulkanDriver *driver, PFN_vkGetInstanceProcAddr find)
{
    // A 1.0 loader lacks this function.
    if (!find(NULL, "vkEnumerateInstanceVersion"))
        return FAIL(TAMIS_NO_DEVICE, "the Vulkan loader is older than 1.1");
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pEngineName = "tamis",
        .apiVersion = VK_API_VERSION_1_1,
    };
    // Layered drivers such as MoltenVK are listed only on request, which older loaders refuse.
    const char *const portability = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME;
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .flags = VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR,
        .pApplicationInfo = &application,
        .enabledExtensionCount = 1,
        .ppEnabledExtensionNames = &portability,
    };
    PFN_vkCreateInstance create = (PFN_vkCreateInstance)find(NULL, "vkCreateInstance");
    VkInstance instance;
    VkResult result = create(&info, NULL, &instance);
    if (result == VK_ERROR_EXTENSION_NOT_PRESENT) {
        info.flags = 0;
        info.enabledExtensionCount = 0;
        result = create(&info, NULL, &instance);
    }
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        return FAIL(TAMIS_NO_DEVICE, "the Vulkan loader found no driver");
    TRY(tms_vk_check(result, "vkCreateInstance"));
    driver->instance = instance;
#define LOAD(name) driver->vk.name = (PFN_##name)find(instance, #name);
    INSTANCE_FUNCTIONS(LOAD)
#undef LOAD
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

bool tms_vk_has_extension(const VulkanDriver *driver, VkPhysicalDevice device, const char *name)
{
    uint32_t count = 0;
    driver->vk.vkEnumerateDeviceExtensionProperties(device, NULL, &count, NULL);
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    bool found = false;
    if (extensions &&
        driver->vk.vkEnumerateDeviceExtensionProperties(device, NULL, &count, extensions) >= 0) {
        for (uint32_t i = 0; i < count && !found; i++)
            found = strcmp(extensions[i].extensionName, name) == 0;
    }
    free(extensions);
    return found;
}

static bool find_compute_family(const VulkanDriver *driver, VkPhysicalDevice device,
                                uint32_t *family)
{
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    driver->vk.vkGetPhysicalDeviceQueueFamilyProperties(device, &count, families);
    for (*family = 0; *family < count; ++*family) {
        if (families[*family].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return true;
    }
    return false;
}

static void describe(const VulkanDriver *driver, VkPhysicalDevice device, DeviceFacts *facts)
{
    VkPhysicalDeviceDriverProperties identity = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceMaintenance3Properties allocation = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = &allocation};
    if (tms_vk_has_extension(driver, device, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME))
        allocation.pNext = &identity;
    driver->vk.vkGetPhysicalDeviceProperties2(device, &all);

    const VkPhysicalDeviceLimits *limits = &all.properties.limits;
    bool software = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    *facts = (DeviceFacts){
        .type = software ? TAMIS_DEVICE_CPU : TAMIS_DEVICE_GPU,
        .discrete = all.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
        .emulated = software,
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
            },
    };
    snprintf(facts->name, sizeof facts->name, "%s", all.properties.deviceName);
    if (allocation.pNext)
        snprintf(facts->driver, sizeof facts->driver, "%.120s%s%.120s", identity.driverName,
                 identity.driverInfo[0] ? " " : "", identity.driverInfo);
    else
        snprintf(facts->driver, sizeof facts->driver, "vendor 0x%" PRIx32 " version 0x%" PRIx32,
                 all.properties.vendorID, all.properties.driverVersion);
}

static int list_devices(VulkanDriver *driver, DeviceFacts facts[MAX_DRIVER_DEVICES])
{
    VkPhysicalDevice devices[MAX_DRIVER_DEVICES];
    uint32_t device_count = MAX_DRIVER_DEVICES;
    if (driver->vk.vkEnumeratePhysicalDevices(driver->instance, &device_count, devices) < 0)
        return 0;
    int count = 0;
    for (uint32_t i = 0; i < device_count; i++) {
        VkPhysicalDeviceProperties properties;
        driver->vk.vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (properties.apiVersion < VK_API_VERSION_1_1 ||
            !find_compute_family(driver, devices[i], &driver->queue_families[count]))
            continue;
        driver->devices[count] = devices[i];
        describe(driver, devices[i], &facts[count++]);
    }
    return count;
}

tamis_status tms_vk_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    VulkanDriver *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tamis_status status = open_loader(opened);
    if (status == TAMIS_OK) {
        *count = list_devices(opened, facts);
        if (*count == 0)
            status = FAIL(TAMIS_NO_DEVICE, "no driver offers a Vulkan 1.1 device");
    }
    if (status != TAMIS_OK) {
        tms_vk_driver_close(opened);
        return status;
    }
    *driver = opened;
    return TAMIS_OK;
}

void tms_vk_driver_close(void *driver)
{
    VulkanDriver *self = driver;
    if (self->instance)
        self->vk.vkDestroyInstance(self->instance, NULL);
    tms_library_close(self->library);
    free(self);
}
