#include "conformance/export/templates/types.h"

#include <vulkan/vulkan.h>

// It makes its objects once and leaves them to the end of the process.
enum { MOST = 32 };

static VkPhysicalDevice physical;
static VkDevice device;
static uint32_t family;
static VkDescriptorSetLayout set_layout;
static VkPipelineLayout pipeline_layout;

typedef struct {
    uint32_t remainders[BINDINGS], groups, first_group;
} Push;

static void find_device(const char *wanted)
{
    const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                           .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                       .pApplicationInfo = &application};
    VkInstance instance;
    CHECK(vkCreateInstance(&info, NULL, &instance));
    VkPhysicalDevice devices[MOST];
    uint32_t count = MOST;
    CHECK(vkEnumeratePhysicalDevices(instance, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(physical = devices[i], &properties);
        if (strstr(properties.deviceName, wanted)) {
            printf("on %s\n", properties.deviceName);
            return;
        }
    }
    fprintf(stderr, "no device has \"%s\" in its name: give a part of one as the argument\n",
            wanted);
    exit(2);
}

static VkDescriptorType type_of(uint32_t binding)
{
    return binding < BINDINGS ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                              : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
}

static void open_device(void)
{
    VkQueueFamilyProperties families[MOST];
    uint32_t count = MOST;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    while (family + 1 < count && !(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
        family++;
    const VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, family, 1, &(float){1}};
    VkPhysicalDeviceFeatures offered;
    vkGetPhysicalDeviceFeatures(physical, &offered);
    const VkPhysicalDeviceFeatures features = {.shaderFloat64 = offered.shaderFloat64};
    const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                     .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
                                     .pEnabledFeatures = &features};
    CHECK(vkCreateDevice(physical, &info, NULL, &device));

    VkDescriptorSetLayoutBinding bindings[BINDINGS + 1];
    for (uint32_t i = 0; i <= BINDINGS; i++)
        bindings[i] =
            (VkDescriptorSetLayoutBinding){i, type_of(i), 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
    const VkDescriptorSetLayoutCreateInfo set = {
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, NULL, 0, BINDINGS + 1, bindings};
    CHECK(vkCreateDescriptorSetLayout(device, &set, NULL, &set_layout));
    const VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Push)};
    const VkPipelineLayoutCreateInfo layout = {
        VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0, 1, &set_layout, 1, &push};
    CHECK(vkCreatePipelineLayout(device, &layout, NULL, &pipeline_layout));
}

static VkBuffer create_buffer(size_t bytes, VkBufferUsageFlags usage, void **data)
{
    VkBuffer buffer;
    CHECK(vkCreateBuffer(
        device, &(VkBufferCreateInfo){VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, NULL, 0, bytes, usage},
        NULL, &buffer));
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties offered;
    vkGetBufferMemoryRequirements(device, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(physical, &offered);
    const VkMemoryPropertyFlags mapped =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    uint32_t type = 0;
    while (!(needs.memoryTypeBits >> type & 1) ||
           (offered.memoryTypes[type].propertyFlags & mapped) != mapped)
        type++;
    VkDeviceMemory memory;
    CHECK(vkAllocateMemory(
        device,
        &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type},
        NULL, &memory));
    CHECK(vkBindBufferMemory(device, buffer, memory, 0));
    CHECK(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, data));
    return buffer;
}

static VkPipeline create_pipeline(const Kernel *kernel)
{
    uint32_t values[CONSTANTS + 2];
    VkSpecializationMapEntry entries[CONSTANTS + 2];
    for (uint32_t id = 0; id < CONSTANTS + 2; id++) {
        values[id] = id < CONSTANTS ? kernel->constants[id] : kernel->group_size;
        entries[id] = (VkSpecializationMapEntry){id, 4 * id, 4};
    }
    const VkSpecializationInfo constants = {CONSTANTS + 2, entries, sizeof values, values};
    const VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                           kernel->spirv_bytes, kernel->spirv};
    VkShaderModule module;
    CHECK(vkCreateShaderModule(device, &code, NULL, &module));
    const VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                              NULL,
                                              0,
                                              {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               NULL, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, "main",
                                               &constants},
                                              pipeline_layout};
    VkPipeline pipeline;
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    return pipeline;
}

static VkDescriptorSet create_set(const Launch *launch, const VkBuffer *handles)
{
    const VkDescriptorPoolSize sizes[] = {{type_of(0), BINDINGS}, {type_of(BINDINGS), 1}};
    VkDescriptorPool pool;
    VkDescriptorSet set;
    CHECK(vkCreateDescriptorPool(
        device,
        &(VkDescriptorPoolCreateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, NULL, 0, 1, 2,
                                      sizes},
        NULL, &pool));
    CHECK(vkAllocateDescriptorSets(
        device,
        &(VkDescriptorSetAllocateInfo){VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, pool,
                                       1, &set_layout},
        &set));
    void *params;
    VkDescriptorBufferInfo range = {
        create_buffer(PARAMS_BYTES, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, &params), 0, PARAMS_BYTES};
    memcpy(params, launch->params, PARAMS_BYTES);
    for (uint32_t i = BINDINGS + 1; i-- > 0;) {
        if (i < BINDINGS)
            range = (VkDescriptorBufferInfo){handles[launch->bindings[i].buffer],
                                             launch->bindings[i].offset, launch->bindings[i].size};
        const VkWriteDescriptorSet write = {
            VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, NULL, set, i, 0, 1, type_of(i), NULL, &range};
        vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
    }
    return set;
}

static void record(VkCommandBuffer commands, const Launch *launch, const VkBuffer *handles)
{
    VkDescriptorSet set = create_set(launch, handles);
    Push push = {.groups = launch->groups, .first_group = launch->first_group};
    for (int i = 0; i < BINDINGS; i++)
        push.remainders[i] = launch->bindings[i].remainder;
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, create_pipeline(launch->kernel));
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_layout, 0, 1, &set,
                            0, NULL);
    vkCmdPushConstants(commands, pipeline_layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof push,
                       &push);
    vkCmdDispatch(commands, launch->grid[0], launch->grid[1], 1);
    const VkMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_SHADER_WRITE_BIT,
        VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &barrier, 0, NULL, 0, NULL);
}

int main(int argc, char **argv)
{
    find_device(argc > 1 ? argv[1] : device_name);
    open_device();
    VkBuffer handles[MOST] = {0};
    void *data[MOST] = {0};
    const int count = buffer_count;
    for (int i = 0; i < count; i++) {
        handles[i] = create_buffer(buffers[i].bytes, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, &data[i]);
        fill_buffer(&buffers[i], data[i]);
    }

    VkCommandPool pool;
    VkCommandBuffer commands;
    CHECK(vkCreateCommandPool(
        device,
        &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL, 0, family},
        NULL, &pool));
    const VkCommandBufferAllocateInfo wanted = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                NULL, pool, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    CHECK(vkAllocateCommandBuffers(device, &wanted, &commands));
    CHECK(vkBeginCommandBuffer(
        commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    for (int i = 0; i < launch_count; i++)
        record(commands, &launches[i], handles);
    CHECK(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(device, family, 0, &queue);
    const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                                 .pCommandBuffers = &commands};
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));

    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong |= judge_buffer(&buffers[i], data[i]);
    puts(wrong ? "failed" : "passed");
    return wrong;
}
