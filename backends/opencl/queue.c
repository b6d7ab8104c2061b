// A command queue: our own, or the application's. A flight is the event of its last launch.
#include "backends/opencl/opencl.h"

#include "api/base/numbers.h"

#include <stdlib.h>

tamis_status tms_cl_queue_adopt(const ClDevice *device, cl_command_queue handle, void **queue)
{
    cl_command_queue_properties properties = 0;
    tamis_status status =
        CL_QUERY(device->cl, clGetCommandQueueInfo, CL_QUEUE_PROPERTIES, properties, handle);
    ClQueue *created = status == TAMIS_OK ? malloc(sizeof *created) : NULL;
    if (!created) {
        device->cl->clReleaseCommandQueue(handle);
        return status == TAMIS_OK ? OUT_OF_MEMORY() : status;
    }
    *created = (ClQueue){device->cl, device, handle,
                         (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0};
    *queue = created;
    return TAMIS_OK;
}

tamis_status tms_cl_queue_create(void *device, void **queue)
{
    const ClDevice *owner = device;
    cl_int code;
    cl_command_queue handle = owner->cl->clCreateCommandQueue(
        owner->context, owner->id, owner->facts->is_timed ? CL_QUEUE_PROFILING_ENABLE : 0, &code);
    TRY(tms_cl_check(code, "clCreateCommandQueue"));
    return tms_cl_queue_adopt(owner, handle, queue);
}

static void forget_flight(ClQueue *queue, int flight)
{
    ClFlight *events = &queue->flights[flight];
    if (events->started)
        queue->cl->clReleaseEvent(events->started);
    if (events->done)
        queue->cl->clReleaseEvent(events->done);
    *events = (ClFlight){0};
}

void tms_cl_queue_destroy(void *queue)
{
    ClQueue *self = queue;
    for (int flight = 0; flight < MAX_FLIGHTS; flight++)
        forget_flight(self, flight);
    self->cl->clReleaseCommandQueue(self->handle);
    free(self);
}

// The order is that of the entry point in shaders/dialect/opencl/main.h. Kernels add the offsets
// themselves, because sub-buffers would have to be created for every run and may not overlap.
static tamis_status set_arguments(const cl_icd_dispatch *cl, cl_kernel kernel,
                                  const Dispatch *dispatch, cl_uint first_group)
{
    cl_uint4 offsets, remainders;
    for (int i = 0; i < MAX_BINDINGS; i++) {
        offsets.s[i] = (cl_uint)(dispatch->bindings[i].offset / MAX_ALIGNMENT);
        remainders.s[i] = dispatch->bindings[i].remainder;
    }
    const struct {
        size_t size;
        const void *value;
    } arguments[] = {
        {sizeof(cl_mem), &dispatch->bindings[0].buffer},
        {sizeof(cl_mem), &dispatch->bindings[1].buffer},
        {sizeof(cl_mem), &dispatch->bindings[2].buffer},
        {sizeof(cl_mem), &dispatch->bindings[3].buffer},
        {sizeof(cl_mem), &dispatch->params},
        {sizeof offsets, &offsets},
        {sizeof remainders, &remainders},
        {sizeof(cl_uint), &dispatch->params_offset},
        {sizeof(cl_uint), &first_group},
    };
    for (cl_uint i = 0; i < sizeof arguments / sizeof arguments[0]; i++)
        TRY(tms_cl_check(cl->clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value),
                         "clSetKernelArg"));
    return TAMIS_OK;
}

// Each row of the grid is enqueued on its own.
static tamis_status enqueue_row(const ClQueue *queue, const Dispatch *dispatch, uint32_t row,
                                cl_event *done)
{
    ClKernel *kernel = dispatch->kernel;
    uint32_t first_group = row * dispatch->grid[0];
    size_t items =
        (size_t)min64(dispatch->grid[0], dispatch->groups - first_group) * kernel->group_size;
    tms_mutex_lock(&kernel->arguments_lock);
    tamis_status status = set_arguments(queue->cl, kernel->handle, dispatch, first_group);
    if (status == TAMIS_OK)
        status = tms_cl_check(queue->cl->clEnqueueNDRangeKernel(queue->handle, kernel->handle, 1,
                                                                NULL, &items, &kernel->group_size,
                                                                0, NULL, done),
                              "clEnqueueNDRangeKernel");
    tms_mutex_unlock(&kernel->arguments_lock);
    return status;
}

tamis_status tms_cl_barrier(const ClQueue *queue, cl_uint count, const cl_event *events,
                            cl_event *done)
{
    return tms_cl_check(
        queue->cl->clEnqueueBarrierWithWaitList(queue->handle, count, count ? events : NULL, done),
        "clEnqueueBarrierWithWaitList");
}

// Only the events that are asked for are made. `started` is never the same command as `done`.
static tamis_status enqueue(const ClQueue *queue, const Dispatch *dispatch, cl_event *started,
                            cl_event *done)
{
    bool is_gemv = dispatch->launch->kernel.code == &tms_gemv;
    for (uint32_t row = 0; row < dispatch->grid[1]; row++) {
        cl_event *event = done && row == dispatch->grid[1] - 1 ? done : row == 0 ? started : NULL;
        if (queue->out_of_order)
            TRY(tms_cl_barrier(queue, 0, NULL, NULL));
        TRY(is_gemv ? tms_cl_enqueue_gemv(queue, dispatch, event)
                    : enqueue_row(queue, dispatch, row, event));
    }
    return dispatch->ends_batch ? tms_cl_check(queue->cl->clFlush(queue->handle), "clFlush")
                                : TAMIS_OK;
}

// Ends a flight after what a failed submit has enqueued. Waiting for that here could deadlock, as
// it may be behind an event that the caller has yet to set. The submit's own message is kept.
static tamis_status close_flight(const ClQueue *queue, ClFlight *events)
{
    for (uint64_t since = 0;;) {
        cl_event barrier;
        if (!events->done &&
            queue->cl->clEnqueueBarrierWithWaitList(queue->handle, 0, NULL, &barrier) == CL_SUCCESS)
            events->done = barrier;
        if (events->done && queue->cl->clFlush(queue->handle) == CL_SUCCESS)
            return TAMIS_OK;
        if (!keeps_trying(&since))
            return TAMIS_DEVICE_LOST;
    }
}

tamis_status tms_cl_submit(void *queue, int flight, const Dispatch *dispatches, int count,
                           bool *is_running)
{
    ClQueue *self = queue;
    ClFlight *events = &self->flights[flight];
    forget_flight(self, flight);
    tamis_status status = TAMIS_OK;
    for (int i = 0; i < count && status == TAMIS_OK; i++)
        status = enqueue(self, &dispatches[i],
                         i == 0 && self->device->facts->is_timed ? &events->started : NULL,
                         i == count - 1 ? &events->done : NULL);
    if (status != TAMIS_OK && close_flight(self, events) != TAMIS_OK)
        return TAMIS_DEVICE_LOST;
    *is_running = true;
    return status;
}

tamis_status tms_cl_elapsed(void *queue, int flight, uint64_t *nanoseconds)
{
    const ClQueue *self = queue;
    const ClFlight *events = &self->flights[flight];
    cl_ulong start = 0, end = 0;
    if (self->cl->clGetEventProfilingInfo(events->started ? events->started : events->done,
                                          CL_PROFILING_COMMAND_START, sizeof start, &start,
                                          NULL) != CL_SUCCESS ||
        self->cl->clGetEventProfilingInfo(events->done, CL_PROFILING_COMMAND_END, sizeof end, &end,
                                          NULL) != CL_SUCCESS)
        return TAMIS_UNSUPPORTED;
    *nanoseconds = end - start;
    return TAMIS_OK;
}

// OpenCL has no wait with a timeout, so that one polls. A command that fails has left its outputs,
// and on some drivers its context, in an unknown state: that is a lost device.
tamis_status tms_cl_wait(void *queue, int flight, uint64_t timeout_ns)
{
    ClQueue *self = queue;
    ClFlight *events = &self->flights[flight];
    for (uint64_t start = tms_now_ns();; tms_sleep_briefly()) {
        cl_int state = CL_COMPLETE;
        cl_int code =
            timeout_ns == TAMIS_FOREVER && !events->is_in_doubt
                ? self->cl->clWaitForEvents(1, &events->done)
                : self->cl->clGetEventInfo(events->done, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                           sizeof state, &state, NULL);
        bool has_no_room = code == CL_OUT_OF_HOST_MEMORY || code == CL_OUT_OF_RESOURCES;
        events->is_in_doubt |= has_no_room;
        if (!has_no_room)
            self->failing_since = 0;
        if (has_no_room ? !keeps_trying(&self->failing_since) : code != CL_SUCCESS || state < 0)
            return FAIL(TAMIS_DEVICE_LOST, "a kernel failed with OpenCL error %d",
                        code != CL_SUCCESS ? code : state);
        if (code == CL_SUCCESS && state == CL_COMPLETE)
            return TAMIS_OK;
        if (tms_now_ns() - start >= timeout_ns)
            return TAMIS_TIMEOUT;
    }
}
