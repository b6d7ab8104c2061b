// A driver that goes wrong on purpose, for testing the checker. Preloaded, it sits between tamis
// and the real OpenCL loader. TAMIS_FAULT names the fault, which strikes only top-k's kernels;
// but "stuck" never opens a device.
#define _GNU_SOURCE // NOLINT: for RTLD_NEXT
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>

#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(function) (__extension__(__typeof__(&(function))) dlsym(RTLD_NEXT, #function))

// The arguments of the kernel that was set up last. A top-k reads the first and writes the third.
enum { SOURCE, SCRATCH, RESULT, BINDINGS = 4, BLOCKS = 5, REMAINDERS = 6 };
static cl_mem buffers[BINDINGS];
static cl_uint4 blocks, remainders;

static bool has_fault(const char *name)
{
    const char *fault = getenv("TAMIS_FAULT");
    return fault && strcmp(fault, name) == 0;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size, void *value,
                       size_t *written)
{
    while (has_fault("stuck"))
        pause();
    if (name != CL_DEVICE_NAME || !getenv("TAMIS_FAULT_NAME"))
        return REAL(clGetDeviceInfo)(device, name, size, value, written);
    snprintf(value, size, "%s", getenv("TAMIS_FAULT_NAME"));
    return CL_SUCCESS;
}

// "ties" is a compiler that gives a tie to the highest index.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **strings,
                                     const size_t *lengths, cl_int *code)
{
    char *source;
    size_t size;
    FILE *joined = open_memstream(&source, &size);
    for (cl_uint i = 0; i < count; i++)
        fputs(strings[i], joined);
    fclose(joined);
    char *comparison = strstr(source, "a.index < b.index");
    if (comparison && has_fault("ties"))
        *strchr(comparison, '<') = '>';
    cl_program program =
        REAL(clCreateProgramWithSource)(context, 1, (const char **)&source, lengths, code);
    free(source);
    return program;
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    if (index < BINDINGS || index == BLOCKS || index == REMAINDERS)
        memcpy(index == BLOCKS       ? (void *)&blocks
               : index == REMAINDERS ? (void *)&remainders
                                     : (void *)&buffers[index],
               value, size);
    return REAL(clSetKernelArg)(kernel, index, size, value);
}

static void flip_bit(cl_command_queue queue, int binding, long from_start)
{
    size_t at = (size_t)(256L * blocks.s[binding] + remainders.s[binding] + from_start);
    unsigned char byte = 0;
    clEnqueueReadBuffer(queue, buffers[binding], CL_TRUE, at, 1, &byte, 0, NULL, NULL);
    byte ^= 1;
    clEnqueueWriteBuffer(queue, buffers[binding], CL_TRUE, at, 1, &byte, 0, NULL, NULL);
}

static bool is_topk(cl_kernel kernel)
{
    char name[64] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    return strncmp(name, "topk", 4) == 0;
}

// So does a process that the driver has started, as some do for their compilers. A test can wait
// for the file that TAMIS_FAULT_SIGN names.
static _Noreturn void hang(void)
{
    enum { LONGER_THAN_ANY_TEST = 200 };
    const char *sign = getenv("TAMIS_FAULT_SIGN");
    if (fork() == 0 && sign)
        close(creat(sign, 0600));
    sleep(LONGER_THAN_ANY_TEST);
    _exit(EXIT_FAILURE);
}

// Many blocks, since a pointer to the last may linger on the stack.
static void leak(void)
{
    static void *volatile latest;
    for (int i = 0; i < 16; i++)
        latest = malloc(100);
    (void)latest;
}

static bool has_lost_device;

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int code = REAL(clWaitForEvents)(count, events);
    return has_lost_device ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : code;
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t *offset, const size_t *items, const size_t *group,
                              cl_uint wait_count, const cl_event *waits, cl_event *done)
{
    static int launches;
    bool strikes = is_topk(kernel) && buffers[SOURCE]; // an idle launch has none
    if (strikes && has_fault("crash"))
        abort();
    if (strikes && has_fault("hang"))
        hang();
    if (strikes && has_fault("leak"))
        leak();
    if (strikes && has_fault("unwritten"))
        return clEnqueueMarkerWithWaitList(queue, wait_count, waits, done);
    has_lost_device |= strikes && has_fault("lost");

    cl_int code = REAL(clEnqueueNDRangeKernel)(queue, kernel, axes, offset, items, group,
                                               wait_count, waits, done);
    if (strikes && (has_fault("flip") || (has_fault("race") && ++launches == 3)))
        flip_bit(queue, RESULT, 0);
    if (strikes && has_fault("overrun"))
        flip_bit(queue, RESULT, 8); // the tests' case has two values
    if (strikes && has_fault("input"))
        flip_bit(queue, SOURCE, 0);
    if (strikes && has_fault("scratch"))
        flip_bit(queue, SCRATCH, -1);
    return code;
}
