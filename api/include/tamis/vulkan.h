/* tamis inside an application that has its own Vulkan device, buffers and command buffers.
 *
 * It includes no header of Vulkan's, and spells the handles out as those do. So it may come before
 * or after vulkan.h, volk.h, or a runtime's own declarations.
 * The application keeps what it lends alive until it has destroyed every tamis object made from
 * it. The library never waits for a whole queue or device. */
#ifndef TAMIS_VULKAN_H
#define TAMIS_VULKAN_H

#include <tamis/tamis.h>

#ifdef __cplusplus
extern "C" {
#endif

struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkQueue_T;
struct VkCommandBuffer_T;

/* VkBuffer and VkSemaphore. */
#if UINTPTR_MAX > UINT32_MAX
typedef struct VkBuffer_T *tamis_vk_buffer;
typedef struct VkSemaphore_T *tamis_vk_semaphore;
#else
typedef uint64_t tamis_vk_buffer;
typedef uint64_t tamis_vk_semaphore;
#endif

/* PFN_vkGetInstanceProcAddr. */
#if defined(_WIN32)
#define TAMIS_VK_CALL_ __stdcall
#elif defined(__ANDROID__) && defined(__arm__)
#define TAMIS_VK_CALL_ __attribute__((pcs("aapcs-vfp")))
#else
#define TAMIS_VK_CALL_
#endif
typedef void(TAMIS_VK_CALL_ *tamis_vk_function)(void);
typedef tamis_vk_function(TAMIS_VK_CALL_ *tamis_vk_loader)(struct VkInstance_T *instance,
                                                           const char *name);

/* The instance and the device are for Vulkan 1.0 or later. No feature or extension has to be
 * enabled, and none is used unless a field here says that it is enabled. */
typedef struct tamis_vulkan_device_desc {
    uint32_t struct_size;
    uint32_t debug_utils;         /* the instance has VK_EXT_debug_utils: label each launch */
    uint32_t queue_family_index;  /* one with compute */
    uint32_t timeline_semaphores; /* the device has that feature */
    tamis_vk_loader get_instance_proc_addr;
    struct VkInstance_T *instance;
    struct VkPhysicalDevice_T *physical_device;
    struct VkDevice_T *device;
    struct VkQueue_T *queue; /* for streams; may be null if plans are only recorded */
    /* If the application submits to the queue from other threads too: called round each submit. */
    void (*lock_queue)(void *user);
    void (*unlock_queue)(void *user);
    void *lock_user;
    uint64_t api_version;    /* that the instance was created with; needed only if that is 1.0 */
    uint64_t shader_float64; /* the device has that feature: for boxes and averages in f64 */
    /* In place of a queue and its lock, for a runtime that keeps its queues in a pool: called round
     * each submit. acquire_queue gives any of the family, and may block; NULL fails the call. */
    struct VkQueue_T *(*acquire_queue)(void *user);
    void (*release_queue)(void *user, struct VkQueue_T *queue);
    void *queue_user;
#if UINTPTR_MAX == UINT32_MAX
    uint32_t reserved; /* 0 */
#endif
} tamis_vulkan_device_desc;

/* settings may be NULL, and has no selector. */
TAMIS_API tamis_status tamis_vulkan_device_adopt(const tamis_vulkan_device_desc *desc,
                                                 const tamis_device_desc *settings,
                                                 tamis_device **device);

/* The first `bytes` of a buffer that has memory bound and VK_BUFFER_USAGE_STORAGE_BUFFER_BIT.
 * Writes, reads and downloads also need its transfer usages. Kernels access whole words, so a
 * tensor may not end in a word that is only partly within `bytes`. */
TAMIS_API tamis_status tamis_vulkan_buffer_wrap(tamis_device *device, tamis_vk_buffer handle,
                                                uint64_t bytes, tamis_buffer **buffer);

/* Later work on the stream waits for the semaphore, or the semaphore is signalled after all earlier
 * work on it. value is 0 for a binary semaphore; a timeline semaphore needs timeline_semaphores.
 * Each call counts as one of the runs that a stream can have in flight. Streams may share a
 * queue, so a wait can hold back the later work of them all. From the first wait on, the
 * application's semaphores order the device's streams, and no call waits for another stream. */
TAMIS_API tamis_status tamis_vulkan_stream_wait_for(tamis_stream *stream,
                                                    tamis_vk_semaphore semaphore, uint64_t value);
TAMIS_API tamis_status tamis_vulkan_stream_signal(tamis_stream *stream,
                                                  tamis_vk_semaphore semaphore, uint64_t value);

/* What one use of a plan needs in a command buffer: descriptor sets and scratch. It belongs to one
 * thread at a time. Make one for each frame in flight, and destroy it only once the command buffers
 * that it recorded have finished. */
typedef struct tamis_vulkan_recorder tamis_vulkan_recorder;

/* With scratch NULL, the recorder allocates its own. Otherwise it uses the plan's scratch_bytes
 * from scratch_offset, a multiple of 16. The contents never matter, so recorders whose work runs on
 * one queue may share it. */
TAMIS_API tamis_status tamis_vulkan_recorder_create(tamis_plan *plan, tamis_buffer *scratch,
                                                    uint64_t scratch_offset,
                                                    tamis_vulkan_recorder **recorder);
TAMIS_API void tamis_vulkan_recorder_destroy(tamis_vulkan_recorder *recorder);

/* Records the plan, outside a render pass, into a command buffer of the adopted queue family. It
 * does not submit, wait, allocate or compile, and the command buffer may be submitted any number of
 * times.
 *
 * Tensors: as for tamis_plan_run. Recording with other tensors than the last time rewrites the
 *   descriptor sets, so what this recorder recorded before must have finished, and is now invalid.
 * status: a u32 scalar. A gather that meets an index out of range sets its lowest bit, and nothing
 *   here clears it. It may be NULL unless the plan is a gather whose out_of_range is error.
 * Barriers: the recording starts with one after earlier compute shaders. Order any other access
 *   before it, and all access after it, against VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT.
 * State: it changes the compute pipeline, its descriptor set 0 and the push constants. */
TAMIS_API tamis_status tamis_vulkan_record(tamis_vulkan_recorder *recorder,
                                           struct VkCommandBuffer_T *commands,
                                           const tamis_tensor *inputs, size_t input_count,
                                           const tamis_tensor *outputs, size_t output_count,
                                           const tamis_tensor *status);

#ifdef __cplusplus
}
#endif

#endif
