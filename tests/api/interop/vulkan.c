// tamis/vulkan.h. One tamis device plays the application, and lends its handles to another.
#include "tests/support/sweep.h"

#include "api/core/objects.h"
#include "backends/vulkan/vulkan.h"
#include "tests/support/lending.h"

static Target application, guest;
static VulkanDevice *lender;
static tamis_vulkan_device_desc lent;
static int locks, unlocks;

static void count_lock(void *user)
{
    cr_expect(user == &locks && locks++ == unlocks);
}

static void count_unlock(void *user)
{
    cr_expect(user == &locks && locks == ++unlocks);
}

static void adopt(void)
{
    application = open_plain(ON_VULKAN);
    lender = application.device->handle;
    lent = describe_as_lent(application.device);
    lent.lock_queue = count_lock;
    lent.unlock_queue = count_unlock;
    lent.lock_user = &locks;
    ASSERT_OK(tamis_vulkan_device_adopt(&lent, NULL, &guest.device));
    ASSERT_OK(tamis_stream_create(guest.device, &guest.stream));
}

static void give_back(void)
{
    target_close(&guest);
    target_close(&application);
}

TestSuite(vulkan, .init = adopt, .fini = give_back);

#define DEVICE_FUNCTION(name) ((PFN_##name)lent.get_instance_proc_addr(lent.instance, #name))

static VkCommandPool pool;

static VkCommandBuffer begin_commands(void)
{
    const VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL, 0,
                                               lent.queue_family_index};
    ASSERT_OK(VK_CALL(lender, vkCreateCommandPool, lent.device, &pool_info, NULL, &pool));
    const VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                              pool, 0, 1};
    const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    ASSERT_OK(VK_CALL(lender, vkAllocateCommandBuffers, lent.device, &info, &commands));
    ASSERT_OK(VK_CALL(lender, vkBeginCommandBuffer, commands, &begin));
    return commands;
}

static void end_commands(VkCommandBuffer commands)
{
    const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL,
                                     VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_HOST_READ_BIT};
    lender->vk.vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                                    VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, NULL, 0, NULL);
    ASSERT_OK(VK_CALL(lender, vkEndCommandBuffer, commands));
}

static void submit_and_wait(VkCommandBuffer commands)
{
    const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                               .commandBufferCount = 1,
                               .pCommandBuffers = &commands};
    ASSERT_OK(VK_CALL(lender, vkQueueSubmit, lent.queue, 1, &info, VK_NULL_HANDLE));
    cr_assert_eq(DEVICE_FUNCTION(vkQueueWaitIdle)(lent.queue), VK_SUCCESS);
}

static tamis_buffer *wrap(const tamis_buffer *of_application, uint64_t bytes)
{
    tamis_buffer *buffer;
    ASSERT_OK(tamis_vulkan_buffer_wrap(
        guest.device, ((VulkanBuffer *)of_application->handle)->handle, bytes, &buffer));
    return buffer;
}

// Records a case, and submits it twice with its scratch and outputs spoilt in between.
static void run_recorded(const Case *c, Outcome *outcome)
{
    tamis_tensor inputs[MAX_CASE_TENSORS] = {0}, outputs[MAX_CASE_TENSORS] = {0}, status, scratch;
    tamis_layout layouts[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        layouts[i] = c->inputs[i].view;
        if (!c->inputs[i].data.data)
            continue;
        ASSERT_OK(tamis_tensor_allocate(guest.device, &c->inputs[i].data.layout, &inputs[i]));
        ASSERT_OK(tamis_tensor_upload(&inputs[i], guest.stream, c->inputs[i].data.data));
        inputs[i] = (tamis_tensor){layouts[i], (uint64_t)c->inputs[i].offset, inputs[i].buffer};
    }
    tamis_plan *plan;
    ASSERT_OK(tamis_plan_create(
        guest.device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, c->op, &c->desc, layouts, MAX_CASE_TENSORS),
        &plan));
    const tamis_plan_info *info = tamis_plan_get_info(plan);
    for (size_t i = 0; i < info->output_count; i++) {
        if ((size_t)i < info->output_count && info->outputs[i].dtype != TAMIS_NONE)
            ASSERT_OK(tamis_tensor_allocate(guest.device, &info->outputs[i], &outputs[i]));
    }
    Random random = {9};
    tamis_array dirt = random_array(
        &random, (tamis_layout)TAMIS_LAYOUT(TAMIS_U8, (int64_t)info->scratch_bytes + 16),
        VALUES_ANY_BITS);
    ASSERT_OK(tamis_tensor_allocate(guest.device, &dirt.layout, &scratch));
    ASSERT_OK(tamis_tensor_allocate(guest.device, &(tamis_layout)TAMIS_SCALAR_LAYOUT(TAMIS_U32),
                                    &status));
    tamis_vulkan_recorder *recorder;
    ASSERT_OK(tamis_vulkan_recorder_create(plan, scratch.buffer, 16, &recorder));

    VkCommandBuffer commands = begin_commands();
    int made_before = faults.allocations_made, locks_before = locks;
    ASSERT_OK(tamis_vulkan_record(recorder, commands, inputs, MAX_CASE_TENSORS, outputs,
                                  MAX_CASE_TENSORS, &status));
    cr_expect(faults.allocations_made == made_before && locks == locks_before,
              "recording allocates or submits");
    end_commands(commands);
    uint32_t word = 0;
    for (int round = 0; round < 2; round++) {
        ASSERT_OK(tamis_tensor_upload(&scratch, guest.stream, dirt.data));
        ASSERT_OK(tamis_tensor_upload(&status, guest.stream, &word));
        for (size_t i = 0; i < info->output_count; i++) {
            if (!outputs[i].buffer)
                continue;
            array_free(&outcome->outputs[i]);
            outcome->outputs[i] = random_array(&random, info->outputs[i], VALUES_ANY_BITS);
            ASSERT_OK(tamis_tensor_upload(&outputs[i], guest.stream, outcome->outputs[i].data));
        }
        submit_and_wait(commands);
    }
    ASSERT_OK(tamis_tensor_download(&status, guest.stream, &word));
    outcome->failure.status = word ? TAMIS_INDEX : TAMIS_OK;
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (outputs[i].buffer)
            ASSERT_OK(tamis_tensor_download(&outputs[i], guest.stream, outcome->outputs[i].data));
        tamis_buffer_destroy(inputs[i].buffer);
        tamis_buffer_destroy(outputs[i].buffer);
    }
    lender->vk.vkDestroyCommandPool(lent.device, pool, NULL);
    tamis_vulkan_recorder_destroy(recorder);
    tamis_plan_destroy(plan);
    tamis_buffer_destroy(status.buffer);
    tamis_buffer_destroy(scratch.buffer);
    array_free(&dirt);
}

Test(vulkan, every_operation_can_be_recorded_and_resubmitted)
{
    int bad_indices = 0;
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < 12; number++) {
            Case c;
            Outcome outcome = {0};
            Failure why;
            suite_case(op, number, 5, &c);
            run_recorded(&c, &outcome);
            cr_expect_eq(judge(&c, &outcome, &why), PASSED, "%s: %s", c.name, why.text);
            bad_indices += outcome.failure.status == TAMIS_INDEX;
            outcome_free(&outcome);
            case_free(&c);
        }
    }
    cr_expect_gt(bad_indices, 0);
}

Test(vulkan, semaphores_order_the_application_and_a_stream)
{
    const VkSemaphoreCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO};
    VkSemaphore ready, done;
    cr_assert_eq(DEVICE_FUNCTION(vkCreateSemaphore)(lent.device, &info, NULL, &ready), VK_SUCCESS);
    cr_assert_eq(DEVICE_FUNCTION(vkCreateSemaphore)(lent.device, &info, NULL, &done), VK_SUCCESS);
    const Sample theirs = sample_create(&application), own = sample_create(&guest);
    Sample borrowed = {own.plan, theirs.x, {theirs.best[0], theirs.best[1]}};
    borrowed.x.buffer = wrap(theirs.x.buffer, theirs.x.buffer->bytes);
    for (int i = 0; i < 2; i++)
        borrowed.best[i].buffer = wrap(theirs.best[i].buffer, 8);

    ASSERT_OK(tamis_vulkan_stream_signal(application.stream, ready, 0));
    ASSERT_OK(tamis_vulkan_stream_wait_for(guest.stream, ready, 0));
    ASSERT_OK(sample_run(&borrowed, guest.stream));
    ASSERT_OK(tamis_vulkan_stream_signal(guest.stream, done, 0));
    ASSERT_OK(tamis_vulkan_stream_wait_for(application.stream, done, 0));
    EXPECT_INVALID(tamis_vulkan_stream_signal(guest.stream, done, 1),
                   "without timeline_semaphores");
    ASSERT_OK(tamis_stream_wait(application.stream, TAMIS_FOREVER));
    ASSERT_OK(sample_run(&own, guest.stream));
    tms_retain(guest.device, &own.plan->references);
    sample_check_and_free(&borrowed, guest.stream);
    sample_check_and_free(&own, guest.stream);
    sample_check_and_free(&theirs, application.stream);
    cr_expect(locks >= 4 && locks == unlocks);
    DEVICE_FUNCTION(vkDestroySemaphore)(lent.device, ready, NULL);
    DEVICE_FUNCTION(vkDestroySemaphore)(lent.device, done, NULL);
}

Test(vulkan, a_stream_waits_for_a_timeline_value)
{
    const char *const extension = VK_KHR_TIMELINE_SEMAPHORE_EXTENSION_NAME;
    const VkPhysicalDeviceTimelineSemaphoreFeatures feature = {
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, NULL, VK_TRUE};
    const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                           NULL,
                                           0,
                                           lent.queue_family_index,
                                           1,
                                           &(float){1}};
    const VkDeviceCreateInfo device = {
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &feature, 0, 1, &queue, 0, NULL, 1, &extension};
    tamis_vulkan_device_desc desc = lent;
    desc.timeline_semaphores = 1;
    cr_assert_eq(DEVICE_FUNCTION(vkCreateDevice)(lent.physical_device, &device, NULL, &desc.device),
                 VK_SUCCESS);
    DEVICE_FUNCTION(vkGetDeviceQueue)(desc.device, desc.queue_family_index, 0, &desc.queue);
    const VkSemaphoreTypeCreateInfo type = {VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                            VK_SEMAPHORE_TYPE_TIMELINE, 0};
    VkSemaphoreSignalInfo signal = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, .value = 3};
    cr_assert_eq(DEVICE_FUNCTION(vkCreateSemaphore)(
                     desc.device,
                     &(VkSemaphoreCreateInfo){VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, NULL,
                     &signal.semaphore),
                 VK_SUCCESS);

    Target target = {0};
    ASSERT_OK(tamis_vulkan_device_adopt(&desc, NULL, &target.device));
    ASSERT_OK(tamis_stream_create(target.device, &target.stream));
    ASSERT_OK(tamis_vulkan_stream_wait_for(target.stream, signal.semaphore, 0));
    ASSERT_OK(tamis_vulkan_stream_wait_for(target.stream, signal.semaphore, 3));
    ASSERT_OK(tamis_vulkan_stream_signal(target.stream, signal.semaphore, 7));
    EXPECT_ERROR(tamis_stream_wait(target.stream, 1000000), TAMIS_TIMEOUT, "in flight");
    cr_assert_eq(DEVICE_FUNCTION(vkSignalSemaphoreKHR)(desc.device, &signal), VK_SUCCESS);
    ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER));
    const VkSemaphoreWaitInfo seven = {
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &signal.semaphore, &(uint64_t){7}};
    cr_expect_eq(DEVICE_FUNCTION(vkWaitSemaphoresKHR)(desc.device, &seven, UINT64_C(10000000000)),
                 VK_SUCCESS);
    target_close(&target);
    DEVICE_FUNCTION(vkDestroySemaphore)(desc.device, signal.semaphore, NULL);
    DEVICE_FUNCTION(vkDestroyDevice)(desc.device, NULL);
}

Test(vulkan, wrong_handles_and_ranges_are_invalid)
{
    tamis_vulkan_device_desc desc = lent;
    tamis_device *device;
    tamis_stream *stream;
    desc.queue_family_index = 99;
    EXPECT_ERROR(tamis_vulkan_device_adopt(&desc, NULL, &device), TAMIS_UNSUPPORTED,
                 "queue family 99");
    desc = lent;
    desc.unlock_queue = NULL;
    EXPECT_INVALID(tamis_vulkan_device_adopt(&desc, NULL, &device), "both be set");
    EXPECT_INVALID(
        tamis_vulkan_device_adopt(
            &lent, &(tamis_device_desc)TAMIS_DESC(tamis_device_desc, .selector = "host"), &device),
        "takes none");
    desc = lent;
    desc.queue = NULL;
    ASSERT_OK(tamis_vulkan_device_adopt(&desc, NULL, &device));
    EXPECT_INVALID(tamis_stream_create(device, &stream), "without a queue");
    tamis_device_close(device);

    // u8 [3] -> [3], in two wrappers of one buffer.
    const tamis_layout line = TAMIS_LAYOUT(TAMIS_U8, 1, 1, 3);
    const tamis_pool_desc copy = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(1));
    tamis_plan *plan;
    tamis_buffer *memory;
    ASSERT_OK(tamis_plan_create(
        guest.device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_MAX_POOL, &copy, &line, 1), &plan));
    ASSERT_OK(tamis_buffer_create(application.device, 16, &memory));
    tamis_tensor x = {line, 0, wrap(memory, 8)}, y = {line, 4, wrap(memory, 7)};
    EXPECT_INVALID(tamis_plan_run(plan, guest.stream, &x, 1, &y, 1),
                   "y ends in the last 3 bytes of a wrapped buffer");
    y.offset = 1;
    EXPECT_INVALID(tamis_plan_run(plan, guest.stream, &x, 1, &y, 1), "y overlaps x");
    tamis_buffer_destroy(y.buffer);
    EXPECT_INVALID(tamis_vulkan_buffer_wrap(guest.device, ((VulkanBuffer *)memory->handle)->handle,
                                            1 << 20, &y.buffer),
                   "at most");

    const Sample sample = sample_create(&guest);
    tamis_vulkan_recorder *recorder;
    EXPECT_INVALID(tamis_vulkan_recorder_create(sample.plan, x.buffer, 0, &recorder),
                   "the scratch spans");
    EXPECT_INVALID(tamis_vulkan_recorder_create(sample.plan, sample.x.buffer, 4, &recorder),
                   "multiple of 16");
    ASSERT_OK(tamis_vulkan_recorder_create(sample.plan, sample.x.buffer, 0, &recorder));
    EXPECT_INVALID(
        tamis_vulkan_record(recorder, begin_commands(), &sample.x, 1, sample.best, 2, NULL),
        "the scratch overlaps x");
    lender->vk.vkDestroyCommandPool(lent.device, pool, NULL);
    tamis_vulkan_recorder_destroy(recorder);
    ASSERT_OK(sample_run(&sample, guest.stream));
    sample_check_and_free(&sample, guest.stream);
    tamis_plan_destroy(plan);
    tamis_buffer_destroy(x.buffer);
    tamis_buffer_destroy(memory);
}

static PFN_vkAllocateMemory real_allocate;
static int device_allocations;

static VKAPI_ATTR VkResult VKAPI_CALL count_allocation(VkDevice device,
                                                       const VkMemoryAllocateInfo *info,
                                                       const VkAllocationCallbacks *allocator,
                                                       VkDeviceMemory *memory)
{
    device_allocations++;
    return real_allocate(device, info, allocator, memory);
}

Test(vulkan, ten_thousand_small_tensors_share_a_few_allocations)
{
    enum { TENSORS = 10000 };
    static tamis_buffer *buffers[TENSORS];
    VulkanDevice *device = guest.device->handle;
    real_allocate = device->vk.vkAllocateMemory;
    device->vk.vkAllocateMemory = count_allocation;
    // The second round frees and replaces every other one.
    for (int step = 1; step <= 2; step++) {
        for (uint32_t i = 0; i < TENSORS; i += step) {
            tamis_buffer_destroy(buffers[i]);
            ASSERT_OK(tamis_buffer_create(guest.device, 4 + i % 3000, &buffers[i]));
            ASSERT_OK(tamis_buffer_write(buffers[i], guest.stream, i % 3000, &i, 4));
        }
    }
    int wrong = 0;
    for (uint32_t i = 0, word; i < TENSORS; i++) {
        wrong += tamis_buffer_read(buffers[i], guest.stream, i % 3000, &word, 4) != TAMIS_OK ||
                 word != i;
        tamis_buffer_destroy(buffers[i]);
    }
    cr_expect_eq(wrong, 0);
    cr_expect(device_allocations > 0 && device_allocations < 40, "%d allocations",
              device_allocations);
}

static int labels;

static VKAPI_ATTR void VKAPI_CALL note_label(VkCommandBuffer commands,
                                             const VkDebugUtilsLabelEXT *label)
{
    cr_expect_not_null(strstr(label->pLabelName, "topk_"));
    labels++;
    lender->begin_label(commands, label);
}

Test(vulkan, each_launch_is_labelled)
{
    VulkanDevice *device = guest.device->handle;
    cr_assert_not_null(device->begin_label);
    device->begin_label = note_label;
    const Sample sample = sample_create(&guest);
    ASSERT_OK(sample_run(&sample, guest.stream));
    cr_expect_eq(labels, (int)tamis_plan_get_info(sample.plan)->launches);
    sample_check_and_free(&sample, guest.stream);
}

Test(vulkan, long_work_is_several_submissions)
{
    Random random = {6};
    Case c = {"long", .op = TAMIS_OP_NMS,
              .desc.nms = TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0.5f,
                                     .score_threshold = TAMIS_SET(2))};
    case_set_input(&c, 0, clustered_boxes(&random, 60000));
    case_set_input(
        &c, 1, random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 60000), VALUES_NORMAL));
    expect_case_passes(&guest, &c);
    cr_expect_geq(locks, 3);
}

static tamis_status adopt_and_wrap(tamis_device *none, void *handle)
{
    TRY(tamis_vulkan_device_adopt(&lent, NULL, &none));
    tamis_buffer *buffer;
    tamis_status status =
        tamis_vulkan_buffer_wrap(none, ((VulkanBuffer *)handle)->handle, 4, &buffer);
    tamis_buffer_destroy(buffer);
    tamis_device_close(none);
    return status;
}

static tamis_status make_recorder(tamis_device *device, void *plan)
{
    (void)device;
    tamis_vulkan_recorder *recorder;
    TRY(tamis_vulkan_recorder_create(plan, NULL, 0, &recorder));
    tamis_vulkan_recorder_destroy(recorder);
    return TAMIS_OK;
}

Test(vulkan, faults_in_adopting_and_in_making_a_recorder)
{
    sweep_faults(NULL, adopt_and_wrap, application.stream->stand_in->handle);
    const Sample sample = sample_create(&guest);
    sweep_faults(guest.device, make_recorder, sample.plan);
    sample_free(&sample);
}

Test(vulkan, the_limit_on_allocations_is_kept)
{
    tamis_buffer *first, *second;
    ((VulkanDevice *)guest.device->handle)->blocks_left = 1;
    ASSERT_OK(tamis_buffer_create(guest.device, 2 << 20, &first));
    EXPECT_ERROR(tamis_buffer_create(guest.device, 2 << 20, &second), TAMIS_OUT_OF_DEVICE_MEMORY,
                 "no room");
    tamis_buffer_destroy(first);
    ASSERT_OK(tamis_buffer_create(guest.device, 2 << 20, &second));
    tamis_buffer_destroy(second);
}

Test(vulkan, a_recorded_gather_needs_a_status_word_only_if_it_can_fail)
{
    const Shuffle shuffle = make_shuffle(guest, (int32_t[]){10, 20, 30, 40, 1, 7, 2, 0});
    const tamis_gather_desc fill =
        TAMIS_DESC(tamis_gather_desc, .out_of_range = TAMIS_OUT_OF_RANGE_FILL);
    const tamis_layout layouts[] = {shuffle.y.layout, shuffle.y.layout};
    tamis_plan *plans[2] = {shuffle.plan};
    ASSERT_OK(tamis_plan_create(
        guest.device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_GATHER, &fill, layouts, 2),
        &plans[1]));
    tamis_vulkan_recorder *recorders[2];
    for (int i = 0; i < 2; i++)
        ASSERT_OK(tamis_vulkan_recorder_create(plans[i], NULL, 0, &recorders[i]));
    VkCommandBuffer commands = begin_commands();
    EXPECT_INVALID(
        tamis_vulkan_record(recorders[0], commands, shuffle.inputs, 2, &shuffle.y, 1, NULL),
        "status is NULL");
    ASSERT_OK(tamis_vulkan_record(recorders[1], commands, shuffle.inputs, 2, &shuffle.y, 1, NULL));
    end_commands(commands);
    submit_and_wait(commands);
    int32_t y[4];
    ASSERT_OK(tamis_tensor_download(&shuffle.y, guest.stream, y));
    EXPECT_ELEMENTS(y, int32_t, 20, 0, 30, 10);
    lender->vk.vkDestroyCommandPool(lent.device, pool, NULL);
    for (int i = 0; i < 2; i++)
        tamis_vulkan_recorder_destroy(recorders[i]);
    tamis_plan_destroy(plans[1]);
    free_shuffle(&shuffle);
}
