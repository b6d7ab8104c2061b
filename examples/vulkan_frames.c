// An application that owns its Vulkan device. It records tamis's work into its own command buffers
// once, then submits them for 1,000 frames with two in flight. It loads Vulkan with volk.
#define VOLK_IMPLEMENTATION
#include <volk.h>

#include <tamis/vulkan.h>

#include "frames.h"

typedef struct {
    tamis_vulkan_device_desc lent;
    VkCommandPool pool;
    tamis_device *device;
    tamis_plan *plans[2];
} Engine;

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    FrameData *data;
    VkCommandBuffer commands;
    VkFence done;
    tamis_buffer *wrapped;
    tamis_vulkan_recorder *recorders[2];
} Frame;

static void create_device(tamis_vulkan_device_desc *lent)
{
    CHECK(volkInitialize());
    const VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                           .pApplicationInfo = &application};
    CHECK(vkCreateInstance(&instance, NULL, &lent->instance));
    volkLoadInstance(lent->instance);
    lent->get_instance_proc_addr = vkGetInstanceProcAddr;

    uint32_t count = 1;
    require(vkEnumeratePhysicalDevices(lent->instance, &count, &lent->physical_device) >= 0 &&
                count == 1,
            "finding a Vulkan device");
    VkQueueFamilyProperties families[16];
    count = 16;
    vkGetPhysicalDeviceQueueFamilyProperties(lent->physical_device, &count, families);
    while (lent->queue_family_index + 1 < count &&
           !(families[lent->queue_family_index].queueFlags & VK_QUEUE_COMPUTE_BIT))
        lent->queue_family_index++;

    const VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           .queueFamilyIndex = lent->queue_family_index,
                                           .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                       .queueCreateInfoCount = 1,
                                       .pQueueCreateInfos = &queue};
    CHECK(vkCreateDevice(lent->physical_device, &device, NULL, &lent->device));
    vkGetDeviceQueue(lent->device, lent->queue_family_index, 0, &lent->queue);
}

static void create_buffer(const Engine *engine, Frame *frame)
{
    VkDevice device = engine->lent.device;
    const VkBufferCreateInfo buffer = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                       .size = sizeof(FrameData),
                                       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    CHECK(vkCreateBuffer(device, &buffer, NULL, &frame->buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties memory;
    vkGetBufferMemoryRequirements(device, frame->buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(engine->lent.physical_device, &memory);
    const VkMemoryPropertyFlags mapped =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                 .allocationSize = needs.size};
    while (!(needs.memoryTypeBits >> info.memoryTypeIndex & 1) ||
           (memory.memoryTypes[info.memoryTypeIndex].propertyFlags & mapped) != mapped)
        info.memoryTypeIndex++;
    CHECK(vkAllocateMemory(device, &info, NULL, &frame->memory));
    CHECK(vkBindBufferMemory(device, frame->buffer, frame->memory, 0));
    CHECK(vkMapMemory(device, frame->memory, 0, VK_WHOLE_SIZE, 0, (void **)&frame->data));
}

static void record_frame(const Frame *frame)
{
    const FrameTensors t = tensors_in(frame->wrapped);
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    CHECK(vkBeginCommandBuffer(frame->commands, &begin));
    // Each recording follows the compute shaders before it, and a submit follows the host's writes.
    CHECK(tamis_vulkan_record(frame->recorders[0], frame->commands, &t.scores, 1, t.best, 2, NULL));
    CHECK(tamis_vulkan_record(frame->recorders[1], frame->commands, t.gather_inputs, 2,
                              &t.best_boxes, 1, &t.status));
    // The barrier after it is the application's, as only that knows who reads the results.
    const VkMemoryBarrier to_host = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(frame->commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host, 0, NULL, 0, NULL);
    CHECK(vkEndCommandBuffer(frame->commands));
}

static void create_frame(const Engine *engine, Frame *frame)
{
    const VkCommandBufferAllocateInfo commands = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool = engine->pool,
        .commandBufferCount = 1};
    const VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    CHECK(vkAllocateCommandBuffers(engine->lent.device, &commands, &frame->commands));
    CHECK(vkCreateFence(engine->lent.device, &fence, NULL, &frame->done));
    create_buffer(engine, frame);
    CHECK(tamis_vulkan_buffer_wrap(engine->device, frame->buffer, sizeof(FrameData),
                                   &frame->wrapped));
    for (int i = 0; i < 2; i++)
        CHECK(tamis_vulkan_recorder_create(engine->plans[i], NULL, 0, &frame->recorders[i]));
    record_frame(frame);
}

static void run_frames(const Engine *engine, Frame frames[IN_FLIGHT])
{
    tamis_device *host = open_host();
    for (int number = 0; number < FRAMES + IN_FLIGHT; number++) {
        Frame *frame = &frames[number % IN_FLIGHT];
        if (number >= IN_FLIGHT) {
            CHECK(vkWaitForFences(engine->lent.device, 1, &frame->done, VK_TRUE, UINT64_MAX));
            CHECK(vkResetFences(engine->lent.device, 1, &frame->done));
            check_results(host, frame->data, &frame->data->results);
        }
        if (number < FRAMES) {
            make_inputs(frame->data, number);
            const VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                         .commandBufferCount = 1,
                                         .pCommandBuffers = &frame->commands};
            CHECK(vkQueueSubmit(engine->lent.queue, 1, &submit, frame->done));
        }
    }
    tamis_device_close(host);
}

int main(void)
{
    Engine engine = {.lent.struct_size = sizeof engine.lent};
    create_device(&engine.lent);
    VkDevice device = engine.lent.device;
    const VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                          .queueFamilyIndex = engine.lent.queue_family_index};
    CHECK(vkCreateCommandPool(device, &pool, NULL, &engine.pool));
    CHECK(tamis_vulkan_device_adopt(&engine.lent, NULL, &engine.device));
    create_plans(engine.device, engine.plans);
    Frame frames[IN_FLIGHT];
    for (int i = 0; i < IN_FLIGHT; i++)
        create_frame(&engine, &frames[i]);

    run_frames(&engine, frames);
    printf("%d frames on %s, all equal to the host's\n", FRAMES,
           tamis_device_get_info(engine.device)->name);

    // Everything of tamis's goes before what it was made from.
    for (Frame *frame = frames; frame < frames + IN_FLIGHT; frame++) {
        tamis_vulkan_recorder_destroy(frame->recorders[0]);
        tamis_vulkan_recorder_destroy(frame->recorders[1]);
        tamis_buffer_destroy(frame->wrapped);
        vkDestroyFence(device, frame->done, NULL);
        vkDestroyBuffer(device, frame->buffer, NULL);
        vkFreeMemory(device, frame->memory, NULL);
    }
    tamis_plan_destroy(engine.plans[0]);
    tamis_plan_destroy(engine.plans[1]);
    tamis_device_close(engine.device);
    vkDestroyCommandPool(device, engine.pool, NULL);
    vkDestroyDevice(device, NULL);
    vkDestroyInstance(engine.lent.instance, NULL);
    return EXIT_SUCCESS;
}
