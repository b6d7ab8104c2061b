// The Vulkan backend's objects, and the functions that its files share.
#ifndef TMS_BACKENDS_VULKAN_H
#define TMS_BACKENDS_VULKAN_H

#include "api/base/error.h"
#include "api/base/platform.h"
#include "backends/backend.h"
#include "backends/vulkan/functions.h"

typedef struct {
    void *library;
    VkInstance instance;
    InstanceFunctions vk;
    VkPhysicalDevice devices[MAX_DRIVER_DEVICES];
    uint32_t queue_families[MAX_DRIVER_DEVICES];
} VulkanDriver;

typedef struct {
    VkDevice handle;
    DeviceFunctions vk;
    VkPhysicalDeviceMemoryProperties memory;
    bool force_staging;
    uint32_t queue_family;
    VkQueue queue;
    Mutex queue_lock;                 // all streams share the one queue
    VkDescriptorSetLayout set_layout; // one layout serves every kernel
    VkPipelineLayout pipeline_layout;
} VulkanDevice;

typedef struct {
    VkBuffer handle;
    VkDeviceMemory memory;
    void *mapped; // NULL if copies go through staging; else coherent
} VulkanBuffer;

typedef struct {
    VkPipeline pipeline;
} VulkanKernel;

// What one submission needs. It is created on first use and then recycled.
typedef struct {
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkDescriptorPool descriptor_pool;
    int descriptor_capacity;
    VkFence done;
} VulkanFlight;

typedef struct {
    VulkanDevice *device;
    VulkanFlight flights[MAX_FLIGHTS];
    VulkanBuffer *staging;
    size_t staging_bytes;
} VulkanQueue;

// As shaders/dialect/glsl/bindings.h declares them.
typedef struct {
    uint32_t remainders[MAX_BINDINGS];
    uint32_t groups;
} PushConstants;

enum { PARAMS_BINDING = MAX_BINDINGS };

tamis_status tms_vk_check(VkResult result, const char *call);

// Calls a function of an object's table and turns its result into a status.
#define VK_CALL(owner, function, ...) tms_vk_check((owner)->vk.function(__VA_ARGS__), #function)

tamis_status tms_vk_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count);
void tms_vk_driver_close(void *driver);
bool tms_vk_has_extension(const VulkanDriver *driver, VkPhysicalDevice device, const char *name);

tamis_status tms_vk_device_open(void *driver, int index, const DeviceFacts *facts, void **device);
void tms_vk_device_close(void *device);

tamis_status tms_vk_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer);
void tms_vk_buffer_destroy(void *device, void *buffer);

tamis_status tms_vk_kernel_create(void *device, const KernelKey *key, void **kernel,
                                  uint32_t *max_group_size);
void tms_vk_kernel_destroy(void *device, void *kernel);

// Records dispatches with the barriers between them, taking one set for each from the pool.
tamis_status tms_vk_record(const VulkanDevice *device, VkCommandBuffer commands,
                           VkDescriptorPool pool, const Dispatch *dispatches, int count);
tamis_status tms_vk_descriptor_pool_create(const VulkanDevice *device, int sets,
                                           VkDescriptorPool *pool);

tamis_status tms_vk_queue_create(void *device, void **queue);
void tms_vk_queue_destroy(void *queue);
tamis_status tms_vk_submit(void *queue, int flight, const Dispatch *dispatches, int count);
tamis_status tms_vk_wait(void *queue, int flight, uint64_t timeout_ns);
// Copies between two buffers and waits, on a queue with nothing in flight.
tamis_status tms_vk_copy(VulkanQueue *queue, VkBuffer from, VkBuffer to, VkBufferCopy region);

tamis_status tms_vk_write(void *queue, void *buffer, uint64_t offset, const void *data,
                          size_t bytes);
tamis_status tms_vk_read(void *queue, void *buffer, uint64_t offset, void *data, size_t bytes);

#endif
