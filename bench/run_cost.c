// Times what the host spends on a run and its wait, for each typical case, with the kernels of a
// GPU. While it times, the driver's calls do nothing, so that all the time is tamis's own.
//
// Usage: tamis_run_cost SELECTOR [--with-driver]
// --with-driver leaves them as they are, for a driver on one of Mesa's no-op DRM shims.
#include "conformance/suite/typical.h"

#include "api/base/platform.h"
#include "backends/opencl/opencl.h"
#include "backends/vulkan/functions.h"

#include <stdio.h>
#include <stdlib.h>

enum { SETS = 3, RUNS = 3000, ROUNDS = 9 };

static bool is_muted;

// clang-format off
#define EVENTS cl_uint count, const cl_event *events, cl_event *done
#define CALLS(X) \
    X(VkResult, vkQueueSubmit, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d)) \
    X(VkResult, vkResetFences, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c)) \
    X(VkResult, vkWaitForFences, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), (a, b, c, d, e)) \
    X(cl_int, clSetKernelArg, (cl_kernel a, cl_uint b, size_t c, const void *d), (a, b, c, d)) \
    X(cl_int, clEnqueueNDRangeKernel, (cl_command_queue a, cl_kernel b, cl_uint c, const size_t *d, const size_t *e, const size_t *f, EVENTS), (a, b, c, d, e, f, count, events, done)) \
    X(cl_int, clEnqueueReadBuffer, (cl_command_queue a, cl_mem b, cl_bool c, size_t d, size_t e, void *f, EVENTS), (a, b, c, d, e, f, count, events, done)) \
    X(cl_int, clFlush, (cl_command_queue a), (a)) \
    X(cl_int, clWaitForEvents, (cl_uint a, const cl_event *b), (a, b))
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-*): types, lists, and
// the linker's names
#define DEFINE_MUTED(result, name, parameters, arguments) \
    static result(*real_##name) parameters;               \
    static result muted_##name parameters                 \
    {                                                     \
        return is_muted ? 0 : real_##name arguments;      \
    }
CALLS(DEFINE_MUTED)

static PFN_vkGetInstanceProcAddr real_vkGetInstanceProcAddr;
static PFN_vkGetDeviceProcAddr real_vkGetDeviceProcAddr;
static AnyFunction intercept(const char *wanted, AnyFunction real);

static PFN_vkVoidFunction muted_vkGetInstanceProcAddr(VkInstance instance, const char *name)
{
    return intercept(name, real_vkGetInstanceProcAddr(instance, name));
}

static PFN_vkVoidFunction muted_vkGetDeviceProcAddr(VkDevice device, const char *name)
{
    return intercept(name, real_vkGetDeviceProcAddr(device, name));
}

static AnyFunction intercept(const char *wanted, AnyFunction real)
{
#define INTERCEPT(result, name, ...)                 \
    if (real && strcmp(wanted, #name) == 0) {        \
        real_##name = (__typeof__(real_##name))real; \
        return (AnyFunction)muted_##name;            \
    }
    CALLS(INTERCEPT)
    INTERCEPT(, vkGetInstanceProcAddr, )
    INTERCEPT(, vkGetDeviceProcAddr, )
    return real;
}

AnyFunction __real_tms_library_function(void *library, const char *name);
AnyFunction __wrap_tms_library_function(void *library, const char *name);

AnyFunction __wrap_tms_library_function(void *library, const char *name)
{
    return intercept(name, __real_tms_library_function(library, name));
}
// NOLINTEND(bugprone-macro-parentheses,bugprone-reserved-identifier,cert-*)

typedef struct {
    tamis_tensor inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
} Tensors;

static tamis_status allocate_all(tamis_device *device, const tamis_layout *layouts, size_t count,
                                 tamis_tensor *tensors)
{
    for (size_t i = 0; i < count; i++) {
        if (layouts[i].dtype != TAMIS_NONE)
            TRY(tamis_tensor_allocate(device, &layouts[i], &tensors[i]));
    }
    return TAMIS_OK;
}

// The fastest round, as others were interrupted.
static tamis_status time_runs(tamis_plan *plan, tamis_stream *stream, const Tensors *sets,
                              double *microseconds)
{
    uint64_t fastest = UINT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t start = tms_now_ns();
        for (int run = 0; run < RUNS; run++) {
            const Tensors *set = &sets[run % SETS];
            TRY(tamis_plan_run(plan, stream, set->inputs, MAX_CASE_TENSORS, set->outputs,
                               MAX_CASE_TENSORS));
            TRY(tamis_stream_wait(stream, TAMIS_FOREVER));
        }
        uint64_t spent = tms_now_ns() - start;
        fastest = spent < fastest ? spent : fastest;
    }
    *microseconds = (double)fastest / RUNS / 1000;
    return TAMIS_OK;
}

static tamis_status measure(tamis_device *device, tamis_stream *stream, const Case *c,
                            bool with_driver)
{
    tamis_layout inputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        inputs[i] = c->inputs[i].view;
    tamis_plan *plan;
    is_muted = false;
    TRY(tamis_plan_create(
        device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, c->op, &c->desc, inputs, MAX_CASE_TENSORS),
        &plan));
    const tamis_plan_info *info = tamis_plan_get_info(plan);
    Tensors sets[SETS] = {0};
    for (Tensors *set = sets; set < sets + SETS; set++) {
        TRY(allocate_all(device, inputs, MAX_CASE_TENSORS, set->inputs));
        TRY(allocate_all(device, info->outputs, info->output_count, set->outputs));
    }
    is_muted = !with_driver;
    double microseconds;
    TRY(time_runs(plan, stream, sets, &microseconds));
    printf("| %s | %" PRIu32 " | %.2f |\n", c->name, info->launches, microseconds);
    for (int i = 0; i < SETS * MAX_CASE_TENSORS; i++) {
        tamis_buffer_destroy(sets[i % SETS].inputs[i / SETS].buffer);
        tamis_buffer_destroy(sets[i % SETS].outputs[i / SETS].buffer);
    }
    tamis_plan_destroy(plan);
    return TAMIS_OK;
}

static tamis_status measure_all(const char *selector, bool with_driver)
{
    tamis_device *device;
    tamis_stream *stream;
    TRY(tamis_device_open(&(tamis_device_desc)TAMIS_DESC(tamis_device_desc, TAMIS_DEVICE_GPU_FAMILY,
                                                         .selector = selector),
                          &device));
    TRY(tamis_stream_create(device, &stream));
    printf("%s\n\n| case | launches | µs |\n|---|---|---|\n", tamis_device_get_info(device)->name);
    Case c;
    for (int number = 0; typical_case(number, &c); number++, case_free(&c))
        TRY(measure(device, stream, &c, with_driver));
    return TAMIS_OK;
}

int main(int argc, char **argv)
{
    bool with_driver = argc == 3 && strcmp(argv[2], "--with-driver") == 0;
    tamis_status status = argc == 2 || with_driver
                              ? measure_all(argv[1], with_driver)
                              : INVALID("usage: tamis_run_cost SELECTOR [--with-driver]");
    if (status != TAMIS_OK)
        fprintf(stderr, "%s\n", tamis_last_error());
    fflush(stdout);
    _Exit(status != TAMIS_OK); // the driver has not seen the work that its objects are said to have
}
