// An in-order command queue. A flight is the event of its last launch.
#include "backends/opencl/opencl.h"

#include <stdlib.h>

tamis_status tms_cl_queue_create(void *device, void **queue)
{
    const ClDevice *owner = device;
    ClQueue *created = calloc(1, sizeof *created);
    if (!created)
        return OUT_OF_MEMORY();
    cl_int code;
    created->cl = owner->cl;
    created->handle = owner->cl->clCreateCommandQueue(owner->context, owner->id, 0, &code);
    if (code != CL_SUCCESS) {
        free(created);
        return tms_cl_check(code, "clCreateCommandQueue");
    }
    *queue = created;
    return TAMIS_OK;
}

static void forget_flight(ClQueue *queue, int flight)
{
    if (queue->flights[flight])
        queue->cl->clReleaseEvent(queue->flights[flight]);
    queue->flights[flight] = NULL;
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
                                  const Dispatch *dispatch)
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
        {sizeof(cl_uint), &dispatch->groups},
    };
    for (cl_uint i = 0; i < sizeof arguments / sizeof arguments[0]; i++)
        TRY(tms_cl_check(cl->clSetKernelArg(kernel, i, arguments[i].size, arguments[i].value),
                         "clSetKernelArg"));
    return TAMIS_OK;
}

static tamis_status enqueue(const ClQueue *queue, const Dispatch *dispatch, cl_event *done)
{
    ClKernel *kernel = dispatch->kernel;
    const size_t local[2] = {kernel->group_size, 1};
    const size_t global[2] = {dispatch->grid[0] * kernel->group_size, dispatch->grid[1]};
    tms_mutex_lock(&kernel->arguments_lock);
    tamis_status status = set_arguments(queue->cl, kernel->handle, dispatch);
    if (status == TAMIS_OK)
        status = tms_cl_check(queue->cl->clEnqueueNDRangeKernel(queue->handle, kernel->handle, 2,
                                                                NULL, global, local, 0, NULL, done),
                              "clEnqueueNDRangeKernel");
    tms_mutex_unlock(&kernel->arguments_lock);
    return status;
}

tamis_status tms_cl_submit(void *queue, int flight, const Dispatch *dispatches, int count)
{
    ClQueue *self = queue;
    forget_flight(self, flight);
    tamis_status status = TAMIS_OK;
    for (int i = 0; i < count && status == TAMIS_OK; i++)
        status = enqueue(self, &dispatches[i], i == count - 1 ? &self->flights[flight] : NULL);
    if (status == TAMIS_OK)
        status = tms_cl_check(self->cl->clFlush(self->handle), "clFlush");
    if (status != TAMIS_OK)
        self->cl->clFinish(self->handle);
    return status;
}

// OpenCL has no wait with a timeout, so that one polls. A command that fails has left its outputs,
// and on some drivers its context, in an unknown state: that is a lost device.
tamis_status tms_cl_wait(void *queue, int flight, uint64_t timeout_ns)
{
    const ClQueue *self = queue;
    cl_event done = self->flights[flight];
    cl_int code = CL_SUCCESS;
    if (timeout_ns == TAMIS_FOREVER) {
        code = self->cl->clWaitForEvents(1, &done);
    } else {
        for (uint64_t start = tms_now_ns();; tms_sleep_briefly()) {
            cl_int state = CL_COMPLETE;
            code = self->cl->clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state,
                                            &state, NULL);
            if (code != CL_SUCCESS || state <= CL_COMPLETE) {
                code = code != CL_SUCCESS ? code : state;
                break;
            }
            if (tms_now_ns() - start >= timeout_ns)
                return TAMIS_TIMEOUT;
        }
    }
    if (code != CL_SUCCESS)
        return FAIL(TAMIS_DEVICE_LOST, "a kernel failed with OpenCL error %d", code);
    return TAMIS_OK;
}
