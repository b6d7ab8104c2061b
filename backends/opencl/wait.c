// Waiting for a flight, and what can be read of it afterwards.
#include "backends/opencl/opencl.h"

// OpenCL has no wait with a timeout, so that one polls, and a callback ends its pause early. The
// callback may come after its queue has gone, so all queues share what it touches.
static Mutex finishes_lock = UNLOCKED_MUTEX;
static Condition finished = NEW_CONDITION;
static uint64_t finishes;

static void CL_CALLBACK note_finish(cl_event event, cl_int state, void *user)
{
    (void)event;
    (void)state;
    (void)user;
    tms_mutex_lock(&finishes_lock);
    finishes++;
    tms_mutex_unlock(&finishes_lock);
    tms_condition_wake_all(&finished);
}

// `seen` is the count of finishes before the last poll, and becomes that before the next.
static void pause_polling(const ClQueue *queue, ClFlight *events, uint64_t left_ns, uint64_t *seen)
{
    // Polls take a CPU device's cores from its work. A GPU's driver may call back late.
    uint64_t period_ns = queue->device->facts->type == TAMIS_DEVICE_CPU ? 10000000 : 50000;
    if (!events->is_watched)
        events->is_watched = queue->cl->clSetEventCallback(events->done, CL_COMPLETE, note_finish,
                                                           NULL) == CL_SUCCESS;
    tms_mutex_lock(&finishes_lock);
    if (finishes == *seen)
        tms_condition_wait(&finished, &finishes_lock, left_ns < period_ns ? left_ns : period_ns);
    *seen = finishes;
    tms_mutex_unlock(&finishes_lock);
}

// A command that fails has left its outputs, and on some drivers its context, in an unknown state:
// that is a lost device.
tamis_status tms_cl_wait(void *queue, int flight, uint64_t timeout_ns)
{
    ClQueue *self = queue;
    ClFlight *events = &self->flights[flight];
    for (uint64_t start = tms_now_ns(), seen = UINT64_MAX;;) {
        cl_int state = CL_COMPLETE;
        cl_int code = self->holds_work ? self->cl->clFlush(self->handle) : CL_SUCCESS;
        self->holds_work &= code != CL_SUCCESS;
        if (code == CL_SUCCESS)
            code = timeout_ns == TAMIS_FOREVER && !events->is_in_doubt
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
        uint64_t spent = tms_now_ns() - start;
        if (spent >= timeout_ns)
            return TAMIS_TIMEOUT;
        if (!has_no_room && spent >= spin_ns(self->device->facts))
            pause_polling(self, events, timeout_ns - spent, &seen);
    }
}

bool tms_cl_has_fault(void *queue, int flight)
{
    const ClQueue *self = queue;
    return self->flights[flight].fault != 0;
}

tamis_status tms_cl_elapsed(void *queue, int flight, uint64_t *nanoseconds)
{
    const ClQueue *self = queue;
    const ClFlight *events = &self->flights[flight];
    cl_event last = events->ended ? events->ended : events->done;
    cl_ulong start = 0, end = 0;
    if (self->cl->clGetEventProfilingInfo(events->started ? events->started : last,
                                          CL_PROFILING_COMMAND_START, sizeof start, &start,
                                          NULL) != CL_SUCCESS ||
        self->cl->clGetEventProfilingInfo(last, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL) !=
            CL_SUCCESS)
        return TAMIS_UNSUPPORTED;
    *nanoseconds = end - start;
    return TAMIS_OK;
}
