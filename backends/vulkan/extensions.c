#include "backends/vulkan/vulkan.h"

#include <stdlib.h>
#include <string.h>

static VkResult list_extensions(const VulkanDriver *driver, VkPhysicalDevice device,
                                uint32_t *count, VkExtensionProperties *extensions)
{
    if (device)
        return driver->vk.vkEnumerateDeviceExtensionProperties(device, NULL, count, extensions);
    PFN_vkVoidFunction list =
        driver->application.get_instance_proc_addr(NULL, "vkEnumerateInstanceExtensionProperties");
    return ((PFN_vkEnumerateInstanceExtensionProperties)list)(NULL, count, extensions);
}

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
