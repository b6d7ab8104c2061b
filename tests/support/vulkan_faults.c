// Every Vulkan function that the library calls and that can fail, and a count of the objects held.
#include "tests/support/faults.h"

#include "backends/vulkan/functions.h"
#include "tests/support/disguise.h"

#include <string.h>

static VkResult error(void)
{
    static const VkResult errors[FAULT_KINDS] = {
        [FAULT_HOST_MEMORY] = VK_ERROR_OUT_OF_HOST_MEMORY,
        [FAULT_DEVICE_MEMORY] = VK_ERROR_OUT_OF_DEVICE_MEMORY,
        [FAULT_UNKNOWN] = VK_ERROR_UNKNOWN,
        [FAULT_DEVICE_LOST] = VK_ERROR_DEVICE_LOST,
    };
    return errors[faults.kind];
}

// clang-format off
#define CALLBACKS const VkAllocationCallbacks *callbacks
#define CREATOR(X, type) \
    X(vkCreate##type, (VkDevice a, const Vk##type##CreateInfo *b, CALLBACKS, Vk##type *c), (a, b, callbacks, c), 1)

// X(name, parameters, arguments, objects that a success adds)
#define CALLS(X) \
    X(vkEnumerateInstanceExtensionProperties, (const char *a, uint32_t *b, VkExtensionProperties *c), (a, b, c), 0) \
    X(vkEnumerateDeviceExtensionProperties, (VkPhysicalDevice a, const char *b, uint32_t *c, VkExtensionProperties *d), (a, b, c, d), 0) \
    X(vkEnumeratePhysicalDevices, (VkInstance a, uint32_t *b, VkPhysicalDevice *c), (a, b, c), 0) \
    X(vkCreateInstance, (const VkInstanceCreateInfo *a, CALLBACKS, VkInstance *b), (a, callbacks, b), 1) \
    X(vkCreateDevice, (VkPhysicalDevice a, const VkDeviceCreateInfo *b, CALLBACKS, VkDevice *c), (a, b, callbacks, c), 1) \
    X(vkAllocateMemory, (VkDevice a, const VkMemoryAllocateInfo *b, CALLBACKS, VkDeviceMemory *c), (a, b, callbacks, c), 1) \
    X(vkCreateComputePipelines, (VkDevice a, VkPipelineCache b, uint32_t c, const VkComputePipelineCreateInfo *d, CALLBACKS, VkPipeline *e), (a, b, c, d, callbacks, e), 1) \
    CREATOR(X, Buffer) CREATOR(X, ShaderModule) CREATOR(X, DescriptorSetLayout) \
    CREATOR(X, PipelineLayout) CREATOR(X, DescriptorPool) CREATOR(X, PipelineCache) \
    CREATOR(X, QueryPool) CREATOR(X, CommandPool) CREATOR(X, Fence) CREATOR(X, Semaphore) \
    X(vkMapMemory, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkFlags e, void **f), (a, b, c, d, e, f), 0) \
    X(vkBindBufferMemory, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d), 0) \
    X(vkGetPipelineCacheData, (VkDevice a, VkPipelineCache b, size_t *c, void *d), (a, b, c, d), 0) \
    X(vkGetQueryPoolResults, (VkDevice a, VkQueryPool b, uint32_t c, uint32_t d, size_t e, void *f, VkDeviceSize g, VkFlags h), (a, b, c, d, e, f, g, h), 0) \
    X(vkAllocateDescriptorSets, (VkDevice a, const VkDescriptorSetAllocateInfo *b, VkDescriptorSet *c), (a, b, c), 0) \
    X(vkAllocateCommandBuffers, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c), 0) \
    X(vkBeginCommandBuffer, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b), 0) \
    X(vkEndCommandBuffer, (VkCommandBuffer a), (a), 0) \
    X(vkResetFences, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c), 0) \
    X(vkQueueSubmit, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d), 0)

#define DESTROYER(X, type) X(vkDestroy##type, (VkDevice a, Vk##type object, CALLBACKS), (a, object, callbacks))

#define DESTROYERS(X) \
    X(vkDestroyInstance, (VkInstance object, CALLBACKS), (object, callbacks)) \
    X(vkDestroyDevice, (VkDevice object, CALLBACKS), (object, callbacks)) \
    X(vkFreeMemory, (VkDevice a, VkDeviceMemory object, CALLBACKS), (a, object, callbacks)) \
    DESTROYER(X, Buffer) DESTROYER(X, ShaderModule) DESTROYER(X, DescriptorSetLayout) \
    DESTROYER(X, PipelineLayout) DESTROYER(X, DescriptorPool) DESTROYER(X, PipelineCache) \
    DESTROYER(X, QueryPool) DESTROYER(X, CommandPool) DESTROYER(X, Fence) \
    DESTROYER(X, Semaphore) DESTROYER(X, Pipeline)
// clang-format on

#define DEFINE_CALL(name, parameters, arguments, added)                             \
    static _Atomic PFN_##name real_##name;                                          \
    static VkResult fake_##name parameters                                          \
    {                                                                               \
        bool fails = driver_call_fails(#name, strcmp(#name, "vkQueueSubmit") == 0); \
        VkResult result = fails ? error() : real_##name arguments;                  \
        faults.objects_held += result == VK_SUCCESS ? (added) : 0;                  \
        return result;                                                              \
    }

#define DEFINE_DESTROYER(name, parameters, arguments)    \
    static _Atomic PFN_##name real_##name;               \
    static void fake_##name parameters                   \
    {                                                    \
        faults.objects_held -= object != VK_NULL_HANDLE; \
        real_##name arguments;                           \
    }

CALLS(DEFINE_CALL)
DESTROYERS(DEFINE_DESTROYER)

static _Atomic PFN_vkWaitForFences real_vkWaitForFences;
static _Atomic PFN_vkGetInstanceProcAddr real_vkGetInstanceProcAddr;
static _Atomic PFN_vkGetDeviceProcAddr real_vkGetDeviceProcAddr;

// The work of a lost device has ended. After any other error it may still be running.
static VkResult fake_vkWaitForFences(VkDevice device, uint32_t count, const VkFence *fences,
                                     VkBool32 all, uint64_t timeout)
{
    bool fails = driver_call_fails("vkWaitForFences", true);
    if (fails && faults.kind != FAULT_DEVICE_LOST)
        return error();
    if (faults.is_stalled && timeout != UINT64_MAX)
        return VK_TIMEOUT;
    VkResult result =
        real_vkWaitForFences(device, count, fences, all, fails ? UINT64_MAX : timeout);
    return fails ? error() : result;
}

static _Atomic PFN_vkUpdateDescriptorSets real_vkUpdateDescriptorSets;

static void fake_vkUpdateDescriptorSets(VkDevice device, uint32_t count,
                                        const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                        const VkCopyDescriptorSet *copies)
{
    note_driver_call("vkUpdateDescriptorSets");
    real_vkUpdateDescriptorSets(device, count, writes, copy_count, copies);
}

static PFN_vkVoidFunction fake_vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    PFN_vkVoidFunction real = disguised(name, real_vkGetInstanceProcAddr(instance, name));
    return real ? intercept_vulkan(name, real) : NULL;
}

// A test uses one Vulkan driver, so all its devices have the same functions.
static PFN_vkVoidFunction fake_vkGetDeviceProcAddr(VkDevice device, const char *name)
{
    PFN_vkVoidFunction real = disguised(name, real_vkGetDeviceProcAddr(device, name));
    return real ? intercept_vulkan(name, real) : NULL;
}

AnyFunction intercept_vulkan(const char *name, AnyFunction real)
{
    CALLS(INTERCEPT)
    DESTROYERS(INTERCEPT)
    INTERCEPT(vkWaitForFences, )
    INTERCEPT(vkUpdateDescriptorSets, )
    INTERCEPT(vkGetInstanceProcAddr, )
    INTERCEPT(vkGetDeviceProcAddr, )
    return real;
}
