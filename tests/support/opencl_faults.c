// Every OpenCL function that the library calls, made able to fail, and counting the objects held.
#include "tests/support/faults.h"

#include "backends/opencl/opencl.h"

#include <string.h>

static cl_int error(void)
{
    return faults.kind == FAULT_HOST_MEMORY     ? CL_OUT_OF_HOST_MEMORY
           : faults.kind == FAULT_DEVICE_MEMORY ? CL_OUT_OF_RESOURCES
                                                : CL_INVALID_OPERATION;
}

typedef void(CL_CALLBACK *ContextCallback)(const char *, const void *, size_t, void *);
typedef void(CL_CALLBACK *ProgramCallback)(cl_program, void *);
typedef void(CL_CALLBACK *EventCallback)(cl_event, cl_int, void *);
typedef void(CL_CALLBACK *MemoryCallback)(cl_mem, void *);

// clang-format off
#define INFO size_t size, void *value, size_t *written
#define PASS_INFO size, value, written
#define EVENTS cl_uint count, const cl_event *events, cl_event *done
#define PASS_EVENTS count, events, done
#define RECTANGLE cl_command_queue a, cl_mem b, cl_bool c, const size_t *d, const size_t *e, const size_t *f, size_t g, size_t h, size_t i, size_t j
#define PASS_RECTANGLE a, b, c, d, e, f, g, h, i, j

// X(name, parameters, arguments, objects that a success adds)
#define CALLS(X) \
    X(clGetPlatformIDs, (cl_uint a, cl_platform_id *b, cl_uint *c), (a, b, c), 0) \
    X(clGetPlatformInfo, (cl_platform_id a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clGetDeviceIDs, (cl_platform_id a, cl_device_type b, cl_uint c, cl_device_id *d, cl_uint *e), (a, b, c, d, e), 0) \
    X(clGetDeviceInfo, (cl_device_id a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clGetCommandQueueInfo, (cl_command_queue a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clGetMemObjectInfo, (cl_mem a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clGetProgramInfo, (cl_program a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clGetProgramBuildInfo, (cl_program a, cl_device_id b, cl_uint c, INFO), (a, b, c, PASS_INFO), 0) \
    X(clSetEventCallback, (cl_event a, cl_int b, EventCallback c, void *d), (a, b, c, d), 0) \
    X(clGetKernelInfo, (cl_kernel a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clGetKernelWorkGroupInfo, (cl_kernel a, cl_device_id b, cl_uint c, INFO), (a, b, c, PASS_INFO), 0) \
    X(clGetEventProfilingInfo, (cl_event a, cl_uint b, INFO), (a, b, PASS_INFO), 0) \
    X(clRetainContext, (cl_context a), (a), 1) \
    X(clRetainCommandQueue, (cl_command_queue a), (a), 1) \
    X(clRetainMemObject, (cl_mem a), (a), 1) \
    X(clSetMemObjectDestructorCallback, (cl_mem a, MemoryCallback b, void *c), (a, b, c), 0) \
    X(clBuildProgram, (cl_program a, cl_uint b, const cl_device_id *c, const char *d, ProgramCallback e, void *f), (a, b, c, d, e, f), 0) \
    X(clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d), 0) \
    X(clEnqueueNDRangeKernel, (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e, const size_t *f, EVENTS), (a, b, c, d, e, f, PASS_EVENTS), done != NULL) \
    X(clEnqueueBarrierWithWaitList, (cl_command_queue a, EVENTS), (a, PASS_EVENTS), done != NULL) \
    X(clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, EVENTS), (a, b, c, d, e, f, PASS_EVENTS), done != NULL) \
    X(clEnqueueReadBufferRect, (RECTANGLE, void *data, EVENTS), (PASS_RECTANGLE, data, PASS_EVENTS), 0) \
    X(clEnqueueWriteBufferRect, (RECTANGLE, const void *data, EVENTS), (PASS_RECTANGLE, data, PASS_EVENTS), 0) \
    X(clEnqueueWriteBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, const void *f, EVENTS), (a, b, c, d, e, f, PASS_EVENTS), 0) \
    X(clEnqueueUnmapMemObject, (cl_command_queue a, cl_mem b, void *c, EVENTS), (a, b, c, PASS_EVENTS), -1) \
    X(clFlush, (cl_command_queue a), (a), 0) \
    X(clFinish, (cl_command_queue a), (a), 0)

// X(name, type, parameters, arguments). A mapping counts as an object.
#define CREATORS(X) \
    X(clCreateContext, cl_context, (const cl_context_properties *a, cl_uint b, const cl_device_id *c, ContextCallback d, void *e, cl_int *code), (a, b, c, d, e, code)) \
    X(clCreateCommandQueue, cl_command_queue, (cl_context a, cl_device_id b, cl_command_queue_properties c, cl_int *code), (a, b, c, code)) \
    X(clCreateBuffer, cl_mem, (cl_context a, cl_mem_flags b, size_t c, void *d, cl_int *code), (a, b, c, d, code)) \
    X(clCreateProgramWithSource, cl_program, (cl_context a, cl_uint b, const char **c, const size_t *d, cl_int *code), (a, b, c, d, code)) \
    X(clCreateProgramWithBinary, cl_program, (cl_context a, cl_uint b, const cl_device_id *c, const size_t *d, const unsigned char **e, cl_int *f, cl_int *code), (a, b, c, d, e, f, code)) \
    X(clCreateKernel, cl_kernel, (cl_program a, const char *b, cl_int *code), (a, b, code)) \
    X(clEnqueueMapBuffer, void *, (cl_command_queue a, cl_mem b, cl_bool c, cl_map_flags d, size_t e, size_t f, EVENTS, cl_int *code), (a, b, c, d, e, f, PASS_EVENTS, code))

#define RELEASERS(X) \
    X(clReleaseContext, cl_context) X(clReleaseCommandQueue, cl_command_queue) \
    X(clReleaseMemObject, cl_mem) X(clReleaseProgram, cl_program) X(clReleaseKernel, cl_kernel) \
    X(clReleaseEvent, cl_event)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses): these are types and lists
#define DEFINE_CALL(name, parameters, arguments, added)                                  \
    static cl_int(*_Atomic real_##name) parameters;                                      \
    static cl_int fake_##name parameters                                                 \
    {                                                                                    \
        cl_int code = driver_call_fails(#name, false) ? error() : real_##name arguments; \
        faults.objects_held += code == CL_SUCCESS ? (added) : 0;                         \
        return code;                                                                     \
    }

#define DEFINE_CREATOR(name, type, parameters, arguments)                              \
    static type(*_Atomic real_##name) parameters;                                      \
    static type fake_##name parameters                                                 \
    {                                                                                  \
        *code = error();                                                               \
        type created = driver_call_fails(#name, false) ? NULL : real_##name arguments; \
        faults.objects_held += created != NULL;                                        \
        return created;                                                                \
    }

#define DEFINE_RELEASER(name, type)             \
    static cl_int (*_Atomic real_##name)(type); \
    static cl_int fake_##name(type object)      \
    {                                           \
        faults.objects_held--;                  \
        return real_##name(object);             \
    }
// NOLINTEND(bugprone-macro-parentheses)

CALLS(DEFINE_CALL)
CREATORS(DEFINE_CREATOR)
RELEASERS(DEFINE_RELEASER)

static cl_int (*_Atomic real_clWaitForEvents)(cl_uint, const cl_event *);
static cl_int (*_Atomic real_clGetEventInfo)(cl_event, cl_uint, INFO);

// A command that has failed has also ended.
static cl_int fake_clWaitForEvents(cl_uint count, const cl_event *events)
{
    bool fails = driver_call_fails("clWaitForEvents", true);
    if (fails && faults.kind < FAULT_UNKNOWN)
        return error();
    cl_int code = real_clWaitForEvents(count, events);
    return fails ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : code;
}

static cl_int fake_clGetEventInfo(cl_event event, cl_uint what, INFO)
{
    bool fails = driver_call_fails("clGetEventInfo", true);
    if (fails && faults.kind < FAULT_UNKNOWN)
        return error();
    cl_int code =
        fails ? real_clWaitForEvents(1, &event) : real_clGetEventInfo(event, what, PASS_INFO);
    if (fails || faults.is_stalled)
        *(cl_int *)value = fails ? CL_OUT_OF_RESOURCES : CL_RUNNING;
    return code;
}

AnyFunction intercept_opencl(const char *name, AnyFunction real)
{
    CALLS(INTERCEPT)
    CREATORS(INTERCEPT)
    RELEASERS(INTERCEPT)
    INTERCEPT(clWaitForEvents, )
    INTERCEPT(clGetEventInfo, )
    return real;
}
