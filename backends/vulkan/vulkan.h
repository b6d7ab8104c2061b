// The Vulkan backend's objects, and the functions that its files share.
#ifndef TMS_BACKENDS_VULKAN_H
#define TMS_BACKENDS_VULKAN_H

#include "api/base/error.h"
#include "api/base/platform.h"
#include "backends/backend.h"
#include "backends/vulkan/functions.h"

#include <tamis/vulkan.h>

typedef struct {
    void *library; // NULL if the instance is the application's
    // The instance and how to call it; and, if `device` is set, all else that the application lent.
    tamis_vulkan_device_desc application;
    InstanceFunctions vk;
    VkPhysicalDevice devices[MAX_DRIVER_DEVICES];
    uint32_t queue_families[MAX_DRIVER_DEVICES];
} VulkanDriver;

typedef struct MemoryBlock MemoryBlock;

typedef struct {
    VkDevice handle;
    DeviceFunctions vk;
    const tamis_vulkan_device_desc *application; // the driver's
    const DeviceFacts *facts;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label; // NULL without VK_EXT_debug_utils
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
    uint32_t timestamp_bits; // 0 unless runs are timed
    double timestamp_ns;

    VkPhysicalDeviceMemoryProperties memory;
    Mutex blocks_lock;
    MemoryBlock *blocks;
    uint32_t blocks_left; // of the allocations that the device allows

    uint32_t queue_family;
    VkQueue queue;
    VkQueue copy_queue; // another, where copies need not wait behind work; or else the same
    Mutex queue_lock;   // all streams share those
    VkDescriptorSetLayout set_layout; // one layout serves every kernel
    VkPipelineLayout pipeline_layout;
} VulkanDevice;

typedef struct {
    MemoryBlock *block;
    VkDeviceMemory memory;
    VkDeviceSize offset;
    void *mapped;
} Allocation;

typedef struct {
    VkBuffer handle;
    bool is_borrowed;
    Allocation allocation;
    void *mapped;    // NULL unless the host can use it with no flush
    bool reads_fast; // through `mapped`
} VulkanBuffer;

typedef struct {
    VkPipeline pipeline;
} VulkanKernel;

// One for each dispatch.
typedef struct {
    VkDescriptorPool pool;
    VkDescriptorSet *sets;
    int count;
} DescriptorSets;

// Commands that can be submitted again and again.
typedef struct {
    Identity identity; // all zero if they are of no further use
    uint64_t last_use;
    VkCommandBuffer *batches; // each is submitted on its own
    int batch_count, batch_capacity;
    DescriptorSets sets;
    VkQueryPool timestamps;
} Recording;

typedef struct {
    VkFence fence; // created on first use
    enum { FLIGHT_OVER, FLIGHT_HELD, FLIGHT_SUBMITTED, FLIGHT_LOST } state;
    VkFence done; // its own fence, or that of a later flight which was submitted with it
    const Recording *recording;
    const VulkanBuffer *fault;
} VulkanFlight;

enum { MAX_RECORDINGS = 64 };

typedef struct {
    VulkanDevice *device;
    VkCommandPool command_pool;
    Recording *recordings[MAX_RECORDINGS]; // and then NULL
    uint64_t uses;
    VulkanFlight flights[MAX_FLIGHTS];
    VulkanFlight *held[MAX_FLIGHTS];
    int held_count;
    VulkanBuffer *staging;
    size_t staging_bytes;
    VkSemaphore baton; // on borrowed queues, each submit passes it to the next
    bool has_passed_baton;
    uint64_t failing_since; // see keeps_trying()
} VulkanQueue;

// As shaders/dialect/glsl/bindings.h declares them.
typedef struct {
    uint32_t remainders[MAX_BINDINGS];
    uint32_t groups, first_group;
} PushConstants;

enum { PARAMS_BINDING = MAX_BINDINGS };
enum { OUR_STAGES = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT };

tamis_status tms_vk_check(VkResult result, const char *call);

// Calls a function of an object's table and turns its result into a status.
#define VK_CALL(owner, function, ...) tms_vk_check((owner)->vk.function(__VA_ARGS__), #function)

tamis_status tms_vk_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count);
void tms_vk_driver_close(void *driver);
// A driver whose one device is the application's.
tamis_status tms_vk_driver_adopt(const tamis_vulkan_device_desc *desc, void **driver,
                                 DeviceFacts *facts);
VkQueueFamilyProperties tms_vk_queue_family(const VulkanDriver *driver, VkPhysicalDevice device,
                                            uint32_t index);
// With no device, an extension of the instance.
tamis_status tms_vk_find_extension(const VulkanDriver *driver, VkPhysicalDevice device,
                                   const char *name, bool *found);
tamis_status tms_vk_describe(const VulkanDriver *driver, VkPhysicalDevice device,
                             DeviceFacts *facts);

tamis_status tms_vk_device_open(void *driver, const DeviceFacts *facts, void **device);
void tms_vk_device_close(void *device);

tamis_status tms_vk_allocate(VulkanDevice *device, uint32_t type, const VkMemoryRequirements *needs,
                             Allocation *allocation);
void tms_vk_free(VulkanDevice *device, const Allocation *allocation);

tamis_status tms_vk_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer);
void tms_vk_buffer_destroy(void *device, void *buffer);
tamis_status tms_vk_landing_create(void *device, size_t bytes, Landing *landing);

tamis_status tms_vk_kernel_create(void *device, KernelBuild *job);
void tms_vk_kernel_destroy(void *device, void *kernel);

// The sets may be new ones afterwards.
tamis_status tms_vk_sets_reserve(const VulkanDevice *device, DescriptorSets *sets, int count);
void tms_vk_sets_free(const VulkanDevice *device, DescriptorSets *sets);
void tms_vk_write_set(const VulkanDevice *device, VkDescriptorSet set, const Dispatch *dispatch);
// Orders all earlier compute shaders before the next.
void tms_vk_follow_kernels(const VulkanDevice *device, VkCommandBuffer commands);
void tms_vk_record(const VulkanDevice *device, VkCommandBuffer commands, VkDescriptorSet set,
                   const Dispatch *dispatch);

// `count` regions, each `step`'s two offsets further on than the one before.
typedef struct {
    VkBuffer from, to;
    VkBufferCopy first, step;
    size_t count;
} Copy;

// Each gives commands that no other call changes until their flight is over.
tamis_status tms_vk_find_or_record(VulkanQueue *queue, const Submission *work,
                                   const Recording **recording);
tamis_status tms_vk_record_copy(VulkanQueue *queue, const Copy *copy, const Recording **recording);
void tms_vk_free_recordings(VulkanQueue *queue);

tamis_status tms_vk_queue_create(void *device, void **queue);
void tms_vk_queue_destroy(void *queue);
tamis_status tms_vk_submit(void *queue, int flight, const Submission *work, bool *is_running);
// `target` is one of the device's queues, unless it borrows them.
tamis_status tms_vk_submit_batch(VulkanQueue *queue, VkQueue target, VkSubmitInfo info,
                                 VkFence fence);
tamis_status tms_vk_flush(void *queue);
// Dispatches a kernel with nothing to do, and waits.
tamis_status tms_vk_launch_idle(VulkanDevice *device, const KernelKey *key, VulkanKernel *kernel);
tamis_status tms_vk_wait(void *queue, int flight, uint64_t timeout_ns);
bool tms_vk_has_fault(void *queue, int flight);
tamis_status tms_vk_elapsed(void *queue, int flight, uint64_t *nanoseconds);
tamis_status tms_vk_submit_semaphore(VulkanQueue *queue, int flight, VkSemaphore semaphore,
                                     uint64_t value, bool signals);
// As a flight, on a queue whose own work has ended.
tamis_status tms_vk_start_copy(VulkanQueue *queue, int flight, const Copy *copy);

tamis_status tms_vk_write(void *queue, void *buffer, Rows rows, const void *data);
tamis_status tms_vk_read(void *queue, void *buffer, Rows rows, void *data);

tamis_status tms_vk_map(void *queue, void *buffer, size_t bytes, void **data);

#endif
