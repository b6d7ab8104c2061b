// The OpenCL backend's objects, and the functions that its files share.
#ifndef TMS_BACKENDS_OPENCL_H
#define TMS_BACKENDS_OPENCL_H

#include "api/base/error.h"
#include "api/base/platform.h"
#include "backends/backend.h"

#undef CL_TARGET_OPENCL_VERSION // which a project around ours may have set
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_icd.h>

typedef struct {
    void *library;
    cl_icd_dispatch cl; // only the entry points that driver.c loads are set
    cl_platform_id platforms[MAX_DRIVER_DEVICES];
    cl_device_id devices[MAX_DRIVER_DEVICES];
    cl_context adopted; // the application's, or NULL
} ClDriver;

typedef struct {
    const cl_icd_dispatch *cl;
    cl_device_id id;
    cl_context context;
    const DeviceFacts *facts;
} ClDevice;

enum { KERNEL_ARGUMENTS = MAX_BINDINGS + 5 };

// What tells an argument's value from any other.
typedef struct {
    uint64_t words[2];
} ClValue;

typedef struct {
    cl_kernel handle;
    size_t group_size;
    Mutex arguments_lock; // arguments belong to the kernel object until it has been enqueued
    ClValue arguments[KERNEL_ARGUMENTS];
    bool has_arguments;
} ClKernel;

typedef struct {
    cl_event started; // of the first launch, if the device is timed
    cl_event ended;   // of the last launch, if the device is timed and that is not `done`
    cl_event done;
    cl_uint fault;    // a copy of the fault word, which is the flight's last command
    bool is_watched;  // `done` has a callback that wakes timed waits
    bool is_in_doubt; // a wait for it has failed, so only its state says whether the work did
} ClFlight;

typedef struct {
    const cl_icd_dispatch *cl;
    const ClDevice *device;
    cl_command_queue handle;
    bool out_of_order;
    bool holds_work;
    ClFlight flights[MAX_FLIGHTS];
    uint64_t failing_since; // see keeps_trying()
} ClQueue;

tamis_status tms_cl_check(cl_int code, const char *call);

// Calls one of the clGet*Info functions for a value of a fixed size. The handles come last.
#define CL_QUERY(cl, function, what, value, ...)                                   \
    tms_cl_check((cl)->function(__VA_ARGS__, what, sizeof(value), &(value), NULL), \
                 #function " of " #what)

// TAMIS_UNSUPPORTED for a device that cannot run the kernels.
tamis_status tms_cl_describe(const cl_icd_dispatch *cl, cl_platform_id platform,
                             cl_device_id device, DeviceFacts *facts);

tamis_status tms_cl_driver_open(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count);
void tms_cl_driver_close(void *driver);
// A driver whose one device is the application's.
tamis_status tms_cl_driver_adopt(cl_context context, cl_device_id device, void **driver,
                                 DeviceFacts *facts);

tamis_status tms_cl_device_open(void *driver, const DeviceFacts *facts, void **device);
void tms_cl_device_close(void *device);

tamis_status tms_cl_buffer_create(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer);
tamis_status tms_cl_buffer_import(void *device, void *memory, size_t bytes, bool is_written,
                                  void **buffer);
void tms_cl_buffer_destroy(void *device, void *buffer);
tamis_status tms_cl_write(void *queue, void *buffer, Rows rows, const void *data);
tamis_status tms_cl_read(void *queue, void *buffer, Rows rows, void *data);

tamis_status tms_cl_map(void *queue, void *buffer, size_t bytes, void **data);
tamis_status tms_cl_unmap(void *queue, void *buffer, void **data);

tamis_status tms_cl_find_gemv(AnyFunction *gemv);
tamis_status tms_cl_enqueue_gemv(const ClQueue *queue, const Dispatch *dispatch, cl_event *done);

tamis_status tms_cl_kernel_create(void *device, KernelBuild *job);
Blob tms_cl_kernel_export(void *device, void *kernel);
void tms_cl_kernel_destroy(void *device, void *kernel);

tamis_status tms_cl_queue_create(void *device, void **queue);
// Takes over a reference to the handle, even if it fails.
tamis_status tms_cl_queue_adopt(const ClDevice *device, cl_command_queue handle, void **queue);
void tms_cl_queue_destroy(void *queue);
// Holds back all later commands until these events, or with none all earlier commands, are done.
tamis_status tms_cl_barrier(const ClQueue *queue, cl_uint count, const cl_event *events,
                            cl_event *done);
tamis_status tms_cl_submit(void *queue, int flight, const Submission *work, bool *is_running);
tamis_status tms_cl_flush(void *queue);
// Launches a kernel with nothing to do, on a queue of its own, and waits.
tamis_status tms_cl_launch_idle(const ClDevice *device, ClKernel *kernel);

tamis_status tms_cl_wait(void *queue, int flight, uint64_t timeout_ns);
bool tms_cl_has_fault(void *queue, int flight);
tamis_status tms_cl_elapsed(void *queue, int flight, uint64_t *nanoseconds);

#endif
