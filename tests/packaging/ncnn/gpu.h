// Stands in for the part of ncnn that examples/ncnn.cpp uses: a device whose one queue is in a
// pool.
#pragma once
#include <vulkan/vulkan.h>

#include <cstdlib>

namespace ncnn {

inline void require(bool holds)
{
    if (!holds)
        std::abort();
}

inline VkInstance get_gpu_instance()
{
    static VkInstance instance;
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_1;
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0,
                                       &application};
    require(instance || vkCreateInstance(&info, nullptr, &instance) == VK_SUCCESS);
    return instance;
}

struct VkAllocator;

struct GpuInfo {
    VkPhysicalDevice physical;
    VkPhysicalDevice physicalDevice() const
    {
        return physical;
    }
    uint32_t compute_queue_family_index() const
    {
        return 0;
    }
};

struct VulkanDevice {
    GpuInfo info;
    VkDevice device;
    VkQueue free_queue;

    VulkanDevice()
    {
        uint32_t count = 1;
        require(vkEnumeratePhysicalDevices(get_gpu_instance(), &count, &info.physical) >= 0 &&
                count == 1);
        const float priority = 1;
        const VkDeviceQueueCreateInfo queue = {
            VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
        const VkDeviceCreateInfo wanted = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1,
                                           &queue};
        require(vkCreateDevice(info.physical, &wanted, nullptr, &device) == VK_SUCCESS);
        vkGetDeviceQueue(device, 0, 0, &free_queue);
    }
    VkDevice vkdevice() const
    {
        return device;
    }
    // Where ncnn would wait for ever, this aborts.
    VkQueue acquire_queue(uint32_t)
    {
        VkQueue queue = free_queue;
        require(queue);
        free_queue = nullptr;
        return queue;
    }
    void reclaim_queue(uint32_t, VkQueue queue)
    {
        free_queue = queue;
    }
    VkAllocator *acquire_blob_allocator() const
    {
        return nullptr;
    }
    VkAllocator *acquire_staging_allocator() const
    {
        return nullptr;
    }
    void reclaim_blob_allocator(VkAllocator *) const
    {
    }
    void reclaim_staging_allocator(VkAllocator *) const
    {
    }
};

inline VulkanDevice *get_gpu_device()
{
    static VulkanDevice device;
    return &device;
}

inline void destroy_gpu_instance()
{
    vkDestroyDevice(get_gpu_device()->device, nullptr);
    vkDestroyInstance(get_gpu_instance(), nullptr);
}

} // namespace ncnn
