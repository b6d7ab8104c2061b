// Opens the loader, creates an instance and lists its devices.
#include "backends/vulkan/vulkan.h"

#include "api/base/count_of.h"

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
    enum { LAYERED, LABELS, PROPERTIES };
    // Layered drivers such as MoltenVK are listed only on request.
    const char *const wanted[] = {
        [LAYERED] = VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME,
        [LABELS] = VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
        [PROPERTIES] = VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME,
    };
    driver->application.get_instance_proc_addr = find;
    // A 1.0 loader lacks this function, and refuses any later version.
    driver->application.api_version =
        find(NULL, "vkEnumerateInstanceVersion") ? VK_API_VERSION_1_1 : VK_API_VERSION_1_0;
    const VkApplicationInfo application = {
        .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
        .pEngineName = "tamis",
        .apiVersion = driver->application.api_version,
    };
    const char *extensions[COUNT_OF(wanted)];
    VkInstanceCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
        .pApplicationInfo = &application,
        .ppEnabledExtensionNames = extensions,
    };
    bool has[COUNT_OF(wanted)];
    for (int i = 0; i < COUNT_OF(wanted); i++) {
        TRY(tms_vk_find_extension(driver, NULL, wanted[i], &has[i]));
        if (has[i])
            extensions[info.enabledExtensionCount++] = wanted[i];
    }
    info.flags = has[LAYERED] ? VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR : 0;
    driver->application.debug_utils = has[LABELS];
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
    return tms_vk_queue_family(driver, device, family).queueFlags & VK_QUEUE_COMPUTE_BIT;
}

static tamis_status list_devices(void *opened, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    VulkanDriver *driver = opened;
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
        driver->queue_families[*count] = family;
        driver->devices[*count] = devices[i];
        tamis_status status = tms_vk_describe(driver, devices[i], &facts[*count]);
        if (family == MAX_QUEUE_FAMILIES)
            facts[*count].refusal = "it has no queue for compute";
        shortage = is_out_of_memory(status) ? status : shortage;
        *count += status == TAMIS_OK;
    }
    return shortage;
}

tamis_status tms_vk_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    VulkanDriver *opened = calloc(1, sizeof *opened);
    if (!opened)
        return OUT_OF_MEMORY();
    tamis_status status = open_loader(opened);
    if (status == TAMIS_OK)
        status = list_persistently(list_devices, "a Vulkan device", opened, facts, count);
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
    if (!can_compute(&adopted, desc->physical_device, desc->queue_family_index))
        return UNSUPPORTED("queue family %" PRIu32 " must have compute", desc->queue_family_index);
    // Most drivers give no function of a later version than the instance's.
    if (!desc->api_version && adopted.vk.vkGetDeviceProcAddr(desc->device, "vkTrimCommandPool"))
        adopted.application.api_version = VK_API_VERSION_1_1;
    TRY(tms_vk_describe(&adopted, desc->physical_device, facts));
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
