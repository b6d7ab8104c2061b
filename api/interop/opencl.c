// tamis/opencl.h: the application's own context, queues and buffers.
#include "backends/opencl/opencl.h"

#include "api/core/objects.h"

#include <tamis/opencl.h>

tamis_status tamis_opencl_device_adopt(cl_context context, cl_device_id id,
                                       const tamis_device_desc *settings, tamis_device **device)
{
    REQUIRE_ARGUMENT(device);
    *device = NULL;
    REQUIRE_ARGUMENT(context);
    REQUIRE_ARGUMENT(id);
    Driver driver = {&tms_opencl_backend, NULL};
    DeviceFacts facts;
    TRY(tms_require_drivers());
    TRY(tms_cl_driver_adopt(context, id, &driver.handle, &facts));
    return tms_device_create(driver, &facts, settings, device);
}

tamis_status tamis_opencl_stream_adopt(tamis_device *device, cl_command_queue queue,
                                       tamis_stream **stream)
{
    REQUIRE_ARGUMENT(stream);
    *stream = NULL;
    REQUIRE_ARGUMENT(queue);
    TRY(tms_require_backend(device, &tms_opencl_backend));
    const ClDevice *owner = device->handle;
    cl_context context = NULL;
    cl_device_id id = NULL;
    TRY(tms_cl_check(owner->cl->clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context),
                                                      &context, NULL),
                     "clGetCommandQueueInfo"));
    TRY(tms_cl_check(
        owner->cl->clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(cl_device_id), &id, NULL),
        "clGetCommandQueueInfo"));
    if (context != owner->context || id != owner->id)
        return INVALID("the queue is for another context or device than the one adopted");
    TRY(tms_cl_check(owner->cl->clRetainCommandQueue(queue), "clRetainCommandQueue"));
    void *adopted;
    TRY(tms_cl_queue_adopt(owner, queue, &adopted));
    tms_device_follow_application(device);
    return tms_stream_create(device, adopted, stream);
}

tamis_status tamis_opencl_buffer_wrap(tamis_device *device, cl_mem memory, tamis_buffer **buffer)
{
    REQUIRE_ARGUMENT(buffer);
    *buffer = NULL;
    REQUIRE_ARGUMENT(memory);
    TRY(tms_require_backend(device, &tms_opencl_backend));
    const ClDevice *owner = device->handle;
    cl_context context = NULL;
    cl_mem_object_type type = 0;
    size_t bytes = 0, offset = 0;
    cl_mem parent = NULL;
    cl_mem_flags flags = 0;
    void *host_memory = NULL;
    const struct {
        cl_mem_info what;
        size_t size;
        void *value;
    } queries[] = {
        {CL_MEM_CONTEXT, sizeof(cl_context), &context},
        {CL_MEM_TYPE, sizeof type, &type},
        {CL_MEM_SIZE, sizeof bytes, &bytes},
        {CL_MEM_HOST_PTR, sizeof host_memory, &host_memory},
        {CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(cl_mem), &parent},
        {CL_MEM_OFFSET, sizeof offset, &offset},
        {CL_MEM_FLAGS, sizeof flags, &flags},
    };
    for (int i = 0; i < COUNT_OF(queries); i++)
        TRY(tms_cl_check(owner->cl->clGetMemObjectInfo(memory, queries[i].what, queries[i].size,
                                                       queries[i].value, NULL),
                         "clGetMemObjectInfo"));
    if (context != owner->context || type != CL_MEM_OBJECT_BUFFER)
        return INVALID("the memory is not a buffer of the adopted context");
    if ((uintptr_t)host_memory % 16 != 0)
        return INVALID("the buffer uses host memory that is not aligned to 16 bytes");
    TRY(tms_cl_check(owner->cl->clRetainMemObject(memory), "clRetainMemObject"));
    TRY(tms_buffer_wrap(device, memory, (uintptr_t)(parent ? parent : memory), bytes, buffer));
    (*buffer)->wrapped_offset = offset;
    (*buffer)->is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
    return TAMIS_OK;
}

tamis_status tamis_opencl_plan_run(tamis_plan *plan, tamis_stream *stream,
                                   const tamis_tensor *inputs, size_t input_count,
                                   const tamis_tensor *outputs, size_t output_count,
                                   cl_uint wait_count, const cl_event *wait_list, cl_event *done)
{
    if (done)
        *done = NULL;
    REQUIRE_ARGUMENT(plan);
    REQUIRE_ARGUMENT(stream);
    TRY(tms_require_backend(stream->device, &tms_opencl_backend));
    const ClQueue *queue = stream->queue;
    if (wait_count > 0) {
        REQUIRE_ARGUMENT(wait_list);
        // A run that is refused must not leave the application's queue waiting.
        Run trial = {.flight.plan = plan};
        if (plan->device != stream->device ||
            tms_run_accept(&trial, inputs, input_count, outputs, output_count) != TAMIS_OK)
            return tamis_plan_run(plan, stream, inputs, input_count, outputs, output_count);
        tms_device_follow_application(plan->device);
        TRY(tms_cl_barrier(queue, wait_count, wait_list, NULL));
    }
    TRY(tamis_plan_run(plan, stream, inputs, input_count, outputs, output_count));
    if (!done)
        return TAMIS_OK;
    // A command of its own, since a plan may have no launch. Another queue may wait for its event
    // only once it has been flushed.
    cl_event event;
    TRY(tms_cl_barrier(queue, 0, NULL, &event));
    tamis_status status = tms_cl_check(queue->cl->clFlush(queue->handle), "clFlush");
    if (status == TAMIS_OK)
        *done = event;
    else
        queue->cl->clReleaseEvent(event);
    return status;
}
