// Stands in for ncnn's upload: channels packed by four, with gaps between them, inside a larger
// buffer.
#pragma once
#include "gpu.h"

#include <vector>

namespace ncnn {

struct Option {
    VkAllocator *blob_vkallocator, *staging_vkallocator;
};

struct Mat {
    int w, h, c;
    size_t cstep;
    std::vector<float> numbers;
    void *data;

    Mat(int width, int height, int channels)
        : w(width), h(height), c(channels), cstep(size_t(w) * h), numbers(cstep * c),
          data(numbers.data())
    {
    }
    void fill(float value)
    {
        numbers.assign(numbers.size(), value);
    }
};

struct VkMat {
    int w, h, c, elempack = 4;
    size_t cstep;
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;

    ~VkMat()
    {
        vkDestroyBuffer(get_gpu_device()->device, handle, nullptr);
        vkFreeMemory(get_gpu_device()->device, memory, nullptr);
    }
    VkBuffer buffer() const
    {
        return handle;
    }
    size_t buffer_offset() const
    {
        return 272;
    }
    size_t buffer_capacity() const
    {
        return cstep * c * 16;
    }
    int elembits() const
    {
        return 32;
    }
};

struct VkCompute {
    VulkanDevice *gpu;
    explicit VkCompute(VulkanDevice *device) : gpu(device)
    {
    }

    void record_upload(const Mat &from, VkMat &to, const Option &) const
    {
        to.w = from.w;
        to.h = from.h;
        to.c = from.c / 4;
        to.cstep = from.cstep + 3;
        float *packed = allocate(to) + to.buffer_offset() / sizeof(float);
        for (int channel = 0; channel < from.c; channel++) {
            for (size_t cell = 0; cell < from.cstep; cell++)
                packed[(channel / 4 * to.cstep + cell) * 4 + channel % 4] =
                    from.numbers[channel * from.cstep + cell];
        }
    }

    int submit_and_wait() const
    {
        gpu->reclaim_queue(0, gpu->acquire_queue(0));
        return 0;
    }

    float *allocate(VkMat &mat) const
    {
        const VkBufferCreateInfo buffer = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0,
                                           mat.buffer_offset() + mat.buffer_capacity(),
                                           VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
        require(vkCreateBuffer(gpu->device, &buffer, nullptr, &mat.handle) == VK_SUCCESS);
        VkMemoryRequirements needs;
        VkPhysicalDeviceMemoryProperties memory;
        vkGetBufferMemoryRequirements(gpu->device, mat.handle, &needs);
        vkGetPhysicalDeviceMemoryProperties(gpu->info.physical, &memory);
        VkMemoryAllocateInfo wanted = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
                                       0};
        while (!(needs.memoryTypeBits >> wanted.memoryTypeIndex & 1) ||
               !(memory.memoryTypes[wanted.memoryTypeIndex].propertyFlags &
                 VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
            wanted.memoryTypeIndex++;
        void *mapped = nullptr;
        require(vkAllocateMemory(gpu->device, &wanted, nullptr, &mat.memory) == VK_SUCCESS &&
                vkBindBufferMemory(gpu->device, mat.handle, mat.memory, 0) == VK_SUCCESS &&
                vkMapMemory(gpu->device, mat.memory, 0, VK_WHOLE_SIZE, 0, &mapped) == VK_SUCCESS);
        return static_cast<float *>(mapped);
    }
};

} // namespace ncnn
