// A command queue: our own, or the application's. A flight is the event of its last command.
#include "backends/opencl/opencl.h"

#include "api/base/numbers.h"

#include <stdlib.h>

#define NO_GROUP UINT32_MAX // as in shaders/dialect/opencl/main.h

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
    if (events->ended)
        queue->cl->clReleaseEvent(events->ended);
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

static ClValue value_of(cl_uint4 quad)
{
    return (ClValue){
        {(uint64_t)quad.s[0] << 32 | quad.s[1], (uint64_t)quad.s[2] << 32 | quad.s[3]}};
}

// The order is that of the entry point in shaders/dialect/opencl/main.h. Kernels add the offsets
// themselves, because sub-buffers would have to be created for every run and may not overlap.
static tamis_status set_arguments(const cl_icd_dispatch *cl, ClKernel *kernel,
                                  const Dispatch *dispatch, cl_uint first_group)
{
    const Binding *bindings = dispatch->bindings;
    cl_uint4 offsets, remainders;
    for (int i = 0; i < MAX_BINDINGS; i++) {
        offsets.s[i] = (cl_uint)(bindings[i].offset / MAX_ALIGNMENT);
        remainders.s[i] = bindings[i].remainder;
    }
    const struct {
        size_t size;
        const void *data;
        ClValue value;
    } arguments[KERNEL_ARGUMENTS] = {
        {sizeof(cl_mem), &bindings[0].buffer, {{bindings[0].serial}}},
        {sizeof(cl_mem), &bindings[1].buffer, {{bindings[1].serial}}},
        {sizeof(cl_mem), &bindings[2].buffer, {{bindings[2].serial}}},
        {sizeof(cl_mem), &bindings[3].buffer, {{bindings[3].serial}}},
        {sizeof(cl_mem), &dispatch->params, {{dispatch->plan_serial, (uintptr_t)dispatch->params}}},
        {sizeof offsets, &offsets, value_of(offsets)},
        {sizeof remainders, &remainders, value_of(remainders)},
        {sizeof(cl_uint), &dispatch->params_offset, {{dispatch->params_offset}}},
        {sizeof(cl_uint), &first_group, {{first_group}}},
    };
    bool had_arguments = kernel->has_arguments;
    kernel->has_arguments = false;
    for (cl_uint i = 0; i < KERNEL_ARGUMENTS; i++) {
        if (had_arguments &&
            memcmp(&kernel->arguments[i], &arguments[i].value, sizeof(ClValue)) == 0)
            continue;
        TRY(tms_cl_check(
            cl->clSetKernelArg(kernel->handle, i, arguments[i].size, arguments[i].data),
            "clSetKernelArg"));
        kernel->arguments[i] = arguments[i].value;
    }
    kernel->has_arguments = true;
    return TAMIS_OK;
}

static tamis_status enqueue_groups(const ClQueue *queue, const Dispatch *dispatch,
                                   uint32_t first_group, size_t groups, cl_event *done)
{
    ClKernel *kernel = dispatch->kernel;
    bool is_on_z = queue->device->facts->mistakes_grids;
    const size_t group[] = {kernel->group_size, 1, 1},
                 items[] = {kernel->group_size * (is_on_z ? 1 : groups), 1, groups};
    tms_mutex_lock(&kernel->arguments_lock);
    tamis_status status = set_arguments(queue->cl, kernel, dispatch, first_group);
    if (status == TAMIS_OK)
        status = tms_cl_check(queue->cl->clEnqueueNDRangeKernel(queue->handle, kernel->handle,
                                                                is_on_z ? 3 : 1, NULL, items, group,
                                                                0, NULL, done),
                              "clEnqueueNDRangeKernel");
    tms_mutex_unlock(&kernel->arguments_lock);
    return status;
}

// Each row of the grid is enqueued on its own.
static tamis_status enqueue_row(const ClQueue *queue, const Dispatch *dispatch, uint32_t row,
                                cl_event *done)
{
    uint32_t before = row * dispatch->grid[0];
    return enqueue_groups(queue, dispatch, (uint32_t)dispatch->launch->first_group + before,
                          (size_t)min64(dispatch->grid[0], dispatch->groups - before), done);
}

tamis_status tms_cl_launch_idle(const ClDevice *device, ClKernel *kernel)
{
    void *created;
    TRY(tms_cl_queue_create((void *)device, &created));
    const ClQueue *queue = created;
    tamis_status status = enqueue_groups(queue, &(Dispatch){.kernel = kernel}, NO_GROUP, 1, NULL);
    if (status == TAMIS_OK)
        status = tms_cl_check(queue->cl->clFinish(queue->handle), "clFinish");
    tms_cl_queue_destroy(created);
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
    bool is_gemv = dispatch->launch->kind == LAUNCH_GEMV;
    for (uint32_t row = 0; row < dispatch->grid[1]; row++) {
        cl_event *event = done && row == dispatch->grid[1] - 1 ? done : row == 0 ? started : NULL;
        if (queue->out_of_order)
            TRY(tms_cl_barrier(queue, 0, NULL, NULL));
        TRY(is_gemv ? tms_cl_enqueue_gemv(queue, dispatch, event)
                    : enqueue_row(queue, dispatch, row, event));
    }
    return TAMIS_OK;
}

tamis_status tms_cl_flush(void *queue)
{
    ClQueue *self = queue;
    if (self->holds_work)
        TRY(tms_cl_check(self->cl->clFlush(self->handle), "clFlush"));
    self->holds_work = false;
    return TAMIS_OK;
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

// The last command of a flight. A fault word is read as part of that, because on the application's
// queue a later copy would also wait for whatever has been put there since.
static tamis_status enqueue_download(const ClQueue *queue, const Download *download,
                                     ClFlight *events)
{
    if (queue->out_of_order)
        TRY(tms_cl_barrier(queue, 0, NULL, NULL));
    return tms_cl_check(queue->cl->clEnqueueReadBuffer(queue->handle, download->buffer, CL_FALSE,
                                                       (size_t)download->offset, download->bytes,
                                                       download->to.data, 0, NULL, &events->done),
                        "clEnqueueReadBuffer");
}

static tamis_status enqueue_all(ClQueue *queue, const Submission *work, ClFlight *events)
{
    bool is_timed = queue->device->facts->is_timed;
    cl_event *last = !work->fault ? &events->done : is_timed ? &events->ended : NULL;
    for (int i = 0; i < work->count; i++) {
        if (i > 0 && work->dispatches[i - 1].ends_batch)
            TRY(tms_cl_flush(queue));
        queue->holds_work = true;
        TRY(enqueue(queue, &work->dispatches[i], i == 0 && is_timed ? &events->started : NULL,
                    i == work->count - 1 ? last : NULL));
    }
    const Download verdict = {work->fault, 0, sizeof events->fault, {&events->fault}};
    if (work->download || work->fault)
        TRY(enqueue_download(queue, work->download ? work->download : &verdict, events));
    queue->holds_work = true;
    return work->is_held ? TAMIS_OK : tms_cl_flush(queue);
}

tamis_status tms_cl_submit(void *queue, int flight, const Submission *work, bool *is_running)
{
    ClQueue *self = queue;
    forget_flight(self, flight);
    tamis_status status = enqueue_all(self, work, &self->flights[flight]);
    if (status != TAMIS_OK && close_flight(self, &self->flights[flight]) != TAMIS_OK)
        return TAMIS_DEVICE_LOST;
    *is_running = true;
    return status;
}
