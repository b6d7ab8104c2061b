#include "tests/support/disguise.h"

#include "backends/vulkan/functions.h"
#include "tests/support/faults.h"

#include <string.h>

Disguise disguise;

static _Atomic PFN_vkGetPhysicalDeviceProperties real_vkGetPhysicalDeviceProperties;
static _Atomic PFN_vkGetPhysicalDeviceProperties2 real_vkGetPhysicalDeviceProperties2;

static void dress(VkPhysicalDeviceProperties *properties)
{
    if (disguise.has_old_device)
        properties->apiVersion = VK_API_VERSION_1_0;
    if (disguise.is_discrete)
        properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    if (disguise.vendor_id)
        properties->vendorID = disguise.vendor_id;
}

static void fake_vkGetPhysicalDeviceProperties(VkPhysicalDevice device,
                                               VkPhysicalDeviceProperties *properties)
{
    real_vkGetPhysicalDeviceProperties(device, properties);
    dress(properties);
}

static void fake_vkGetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                                VkPhysicalDeviceProperties2 *all)
{
    real_vkGetPhysicalDeviceProperties2(device, all);
    dress(&all->properties);
    for (VkBaseOutStructure *answer = all->pNext; answer; answer = answer->pNext) {
        VkPhysicalDeviceDriverProperties *identity = (void *)answer;
        VkPhysicalDeviceFloatControlsProperties *floats = (void *)answer;
        if (answer->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES &&
            disguise.driver_name) {
            snprintf(identity->driverName, sizeof identity->driverName, "%s", disguise.driver_name);
            snprintf(identity->driverInfo, sizeof identity->driverInfo, "%s", disguise.driver_info);
        }
        if (answer->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES &&
            disguise.rounds_towards_zero) {
            floats->shaderRoundingModeRTEFloat32 = VK_FALSE;
            floats->shaderRoundingModeRTZFloat32 = VK_TRUE;
        }
    }
}

static _Atomic PFN_vkGetPhysicalDeviceQueueFamilyProperties
    real_vkGetPhysicalDeviceQueueFamilyProperties;
static _Atomic PFN_vkCreateDevice real_vkCreateDevice;
static _Atomic PFN_vkGetDeviceQueue real_vkGetDeviceQueue;
static _Atomic PFN_vkQueueSubmit real_vkQueueSubmit;
static VkQueue queues[2]; // the library gets the address of each

static void fake_vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice device, uint32_t *count,
                                                          VkQueueFamilyProperties *families)
{
    real_vkGetPhysicalDeviceQueueFamilyProperties(device, count, families);
    families[0].queueCount = 2;
}

static VkResult fake_vkCreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *given,
                                    const VkAllocationCallbacks *callbacks, VkDevice *device)
{
    VkDeviceCreateInfo info = *given;
    VkDeviceQueueCreateInfo queue = info.pQueueCreateInfos[0];
    queue.queueCount--;
    info.pQueueCreateInfos = &queue;
    return real_vkCreateDevice(physical, &info, callbacks, device);
}

static void fake_vkGetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
    real_vkGetDeviceQueue(device, family, 0, &queues[index]);
    *queue = (VkQueue)&queues[index];
}

static VkResult fake_vkQueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *infos,
                                   VkFence fence)
{
    disguise.submissions[(VkQueue *)queue - queues]++;
    return real_vkQueueSubmit(queues[0], count, infos, fence);
}

static AnyFunction with_two_queues(const char *name, AnyFunction real)
{
    INTERCEPT(vkGetPhysicalDeviceQueueFamilyProperties, )
    INTERCEPT(vkCreateDevice, )
    INTERCEPT(vkGetDeviceQueue, )
    INTERCEPT(vkQueueSubmit, )
    return real;
}

AnyFunction disguised(const char *name, AnyFunction real)
{
    bool is_of_1_1 = strcmp(name, "vkGetPhysicalDeviceProperties2") == 0 ||
                     strcmp(name, "vkTrimCommandPool") == 0;
    bool is_of_new_loader = strcmp(name, "vkEnumerateInstanceVersion") == 0 ||
                            strcmp(name, "vkGetPhysicalDeviceProperties2KHR") == 0;
    if (!real || (disguise.has_old_device && is_of_1_1) ||
        (disguise.has_old_loader && (is_of_1_1 || is_of_new_loader)))
        return NULL;
    INTERCEPT(vkGetPhysicalDeviceProperties, )
    INTERCEPT(vkGetPhysicalDeviceProperties2, )
    return disguise.is_discrete ? with_two_queues(name, real) : real;
}

static void *pixel_library;
static AnyFunction (*find_in_pixel_library)(void *library, const char *name);
static bool is_switched_on;

static void switch_on(void)
{
    is_switched_on = true;
}

static AnyFunction hand_out(const char *name)
{
    return is_switched_on ? find_in_pixel_library(pixel_library, name) : NULL;
}

AnyFunction disguised_export(void *library, const char *name,
                             AnyFunction (*find)(void *library, const char *name))
{
    if (!disguise.is_pixel)
        return find(library, name);
    pixel_library = library;
    find_in_pixel_library = find;
    if (strcmp(name, "enableOpenCL") == 0)
        return switch_on;
    return strcmp(name, "loadOpenCLPointer") == 0 ? (AnyFunction)hand_out : NULL;
}
