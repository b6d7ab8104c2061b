// tamis/opencl.h. One tamis device plays the application, and lends its handles to another.
#include "tests/support/sweep.h"

#include "api/core/objects.h"
#include "backends/opencl/opencl.h"

#include <tamis/opencl.h>

static Target application, guest;
static const ClDevice *lender;

static void adopt(cl_command_queue_properties properties)
{
    application = open_plain(ON_OPENCL);
    lender = application.device->handle;
    const tamis_device_desc settings =
        TAMIS_DESC(tamis_device_desc, .flags = TAMIS_DEVICE_GPU_FAMILY | TAMIS_DEVICE_TIMESTAMPS);
    cl_command_queue queue = clCreateCommandQueue(lender->context, lender->id, properties, NULL);
    ASSERT_OK(tamis_opencl_device_adopt(lender->context, lender->id, &settings, &guest.device));
    ASSERT_OK(tamis_opencl_stream_adopt(guest.device, queue, &guest.stream));
    clReleaseCommandQueue(queue);
}

static void give_back(void)
{
    // The guest holds what it needs, so the lender may go first.
    target_close(&application);
    target_close(&guest);
}

TestSuite(opencl, .fini = give_back, .timeout = 300);

static void check_events(cl_command_queue_properties properties)
{
    adopt(properties);
    const Sample sample = sample_create(&guest);
    cl_event gate = clCreateUserEvent(lender->context, NULL), done;
    ASSERT_OK(tamis_opencl_plan_run(sample.plan, guest.stream, &sample.x, 1, sample.best, 2, 1,
                                    &gate, &done));
    EXPECT_ERROR(tamis_stream_wait(guest.stream, 50000000), TAMIS_TIMEOUT, "in flight");
    cl_int state;
    cr_expect(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL) ==
                  CL_SUCCESS &&
              state > CL_COMPLETE);
    cr_assert(clSetUserEventStatus(gate, CL_COMPLETE) == CL_SUCCESS &&
              clWaitForEvents(1, &done) == CL_SUCCESS);
    ASSERT_OK(tamis_stream_wait(guest.stream, 0));
    clReleaseEvent(gate);
    clReleaseEvent(done);
    sample_check_and_free(&sample, guest.stream);
    uint64_t nanoseconds;
    EXPECT_ERROR(tamis_stream_device_time(guest.stream, &nanoseconds), TAMIS_UNSUPPORTED,
                 "no timestamps");
}

Test(opencl, a_run_waits_for_its_list_and_gives_an_event)
{
    check_events(0);
}

Test(opencl, an_out_of_order_queue_keeps_launches_in_order)
{
    check_events(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
}

Test(opencl, objects_of_another_context_are_invalid)
{
    adopt(0);
    Target other = open_plain(ON_OPENCL), host = open_plain(ON_HOST);
    tamis_stream *stream;
    tamis_buffer *buffer;
    EXPECT_INVALID(
        tamis_opencl_stream_adopt(guest.device, ((ClQueue *)other.stream->queue)->handle, &stream),
        "another context");
    EXPECT_INVALID(tamis_opencl_buffer_wrap(guest.device, other.stream->stand_in->handle, &buffer),
                   "adopted context");
    EXPECT_INVALID(tamis_opencl_buffer_wrap(host.device, other.stream->stand_in->handle, &buffer),
                   "was given host");
    _Alignas(16) static char memory[64];
    cl_mem misaligned = clCreateBuffer(lender->context, CL_MEM_USE_HOST_PTR, 32, memory + 4, NULL);
    EXPECT_INVALID(tamis_opencl_buffer_wrap(guest.device, misaligned, &buffer), "aligned to 16");
    clReleaseMemObject(misaligned);
    target_close(&other);
    target_close(&host);
}

Test(opencl, a_wait_and_a_refusal_do_not_depend_on_the_applications_commands)
{
    adopt(0);
    const ClQueue *queue = guest.stream->queue;
    const Sample sample = sample_create(&guest);
    cl_event gate = clCreateUserEvent(lender->context, NULL);
    EXPECT_INVALID(tamis_opencl_plan_run(sample.plan, guest.stream, &sample.x, 1, sample.best, 1, 1,
                                         &gate, NULL),
                   "indices is missing");
    ASSERT_OK(sample_run(&sample, guest.stream));
    Shuffle shuffle = make_shuffle(guest, (int32_t[]){10, 20, 30, 40, 1, 4, 2, 0});
    ASSERT_OK(run_shuffle(shuffle));
    cr_assert_eq(clEnqueueBarrierWithWaitList(queue->handle, 1, &gate, NULL), CL_SUCCESS);
    EXPECT_ERROR(tamis_stream_wait(guest.stream, TAMIS_FOREVER), TAMIS_INDEX, "out of range");
    clSetUserEventStatus(gate, CL_COMPLETE);
    free_shuffle(&shuffle);
    clReleaseEvent(gate);
    sample_check_and_free(&sample, guest.stream);
}

Test(opencl, outputs_must_be_writable_and_apart_from_their_parent_buffers)
{
    adopt(0);
    const Sample sample = sample_create(&guest);
    const cl_buffer_region region = {4096, 8};
    cl_mem memories[] = {
        clCreateBuffer(lender->context, 0, sizeof(int32_t) * SAMPLE_SIZE, NULL, NULL), NULL,
        clCreateBuffer(lender->context, CL_MEM_READ_ONLY, 8, NULL, NULL)};
    memories[1] = clCreateSubBuffer(memories[0], 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
    tamis_buffer *wrapped[3];
    for (int i = 0; i < 3; i++)
        ASSERT_OK(tamis_opencl_buffer_wrap(guest.device, memories[i], &wrapped[i]));
    Sample wrong = sample;
    wrong.x.buffer = wrapped[0];
    wrong.best[0].buffer = wrapped[1];
    EXPECT_INVALID(sample_run(&wrong, guest.stream), "values overlaps x");
    wrong.best[0].buffer = wrapped[2];
    EXPECT_INVALID(sample_run(&wrong, guest.stream), "read-only");
    for (int i = 2; i >= 0; i--) {
        tamis_buffer_destroy(wrapped[i]);
        clReleaseMemObject(memories[i]);
    }
    ASSERT_OK(sample_run(&sample, guest.stream));
    sample_check_and_free(&sample, guest.stream);
}

Test(opencl, clblast_averages_planes_only_when_named)
{
    adopt(0);
    guest.guarded = true;
    Random random = {8};
    const tamis_layout shapes[] = {TAMIS_LAYOUT(TAMIS_F32, 4, 300, 7, 7),
                                   TAMIS_LAYOUT(TAMIS_F32, 1, 1, 32, 32),
                                   TAMIS_LAYOUT(TAMIS_F32, 3, 1, 5, 3)};
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        Case c = {"", .op = TAMIS_OP_AVG_POOL,
                  .desc.pool = TAMIS_DESC(tamis_pool_desc, .output_size = TAMIS_LIST(1, 1))};
        snprintf(c.name, sizeof c.name, "gemv%d", i);
        case_set_input(&c, 0, random_array(&random, shapes[i], i ? VALUES_NORMAL : VALUES_SPECIAL));
        Timing timing;
        Failure failure;
        guest.variant = NULL;
        cr_assert(measure(&guest, &c, 0, &timing, &failure), "%s", failure.text);
        cr_expect_str_neq(timing.variant, "clblast_gemv");
        guest.variant = "clblast_gemv";
        expect_case_passes(&guest, &c);
    }
}

// Adopts everything afresh, and runs a plan with no launch, so that no kernel is built.
static tamis_status adopt_and_run(tamis_device *none, void *user)
{
    const ClQueue *queue = user;
    TRY(tamis_opencl_device_adopt(lender->context, lender->id, NULL, &none));
    tamis_stream *stream = NULL;
    tamis_plan *plan = NULL;
    tamis_tensor x = {TAMIS_LAYOUT(TAMIS_I32, 1)};
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 0);
    cl_event gate = clCreateUserEvent(lender->context, NULL), done = NULL;
    clSetUserEventStatus(gate, CL_COMPLETE);
    tamis_status status = tamis_opencl_stream_adopt(none, queue->handle, &stream);
    cr_assert(status != TAMIS_OK || ((ClQueue *)stream->queue)->out_of_order);
    if (status == TAMIS_OK)
        status = tamis_opencl_buffer_wrap(none, application.stream->stand_in->handle, &x.buffer);
    if (status == TAMIS_OK)
        status = tamis_plan_create(
            none, &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top, &x.layout, 1),
            &plan);
    const tamis_tensor empty = {TAMIS_LAYOUT(TAMIS_I32, 0), 0, x.buffer};
    if (status == TAMIS_OK)
        status = tamis_opencl_plan_run(plan, stream, &x, 1, (tamis_tensor[]){empty, empty}, 2, 1,
                                       &gate, &done);
    cr_assert_eq(done != NULL, status == TAMIS_OK);
    if (done)
        lender->cl->clReleaseEvent(done);
    clReleaseEvent(gate);
    tamis_plan_destroy(plan);
    tamis_buffer_destroy(x.buffer);
    tamis_stream_destroy(stream);
    tamis_device_close(none);
    return status;
}

Test(opencl, faults_in_adopting)
{
    adopt(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    sweep_faults(NULL, adopt_and_run, guest.stream->queue);
}

Test(opencl, a_run_that_fails_does_not_wait_for_its_list)
{
    adopt(0);
    const Sample sample = sample_create(&guest);
    cl_event gate = clCreateUserEvent(lender->context, NULL);
    faults.kind = FAULT_HOST_MEMORY;
    faults.countdown = 15; // after the first launch
    EXPECT_ERROR(tamis_opencl_plan_run(sample.plan, guest.stream, &sample.x, 1, sample.best, 2, 1,
                                       &gate, NULL),
                 TAMIS_OUT_OF_HOST_MEMORY, "clSetKernelArg");
    EXPECT_ERROR(tamis_stream_wait(guest.stream, 0), TAMIS_TIMEOUT, "in flight");
    clSetUserEventStatus(gate, CL_COMPLETE);
    clReleaseEvent(gate);
    ASSERT_OK(sample_run(&sample, guest.stream));
    sample_check_and_free(&sample, guest.stream);
}
