// The objects behind the public handles.
//
// Each is counted: the caller holds one reference, and so does every object or run in flight that
// needs it. That is why they can be destroyed in any order.
#ifndef TMS_CORE_OBJECTS_H
#define TMS_CORE_OBJECTS_H

#include "api/base/platform.h"
#include "api/core/drivers.h"
#include "api/ops/operation.h"

typedef struct {
    KernelKey key;
    void *handle;
    uint32_t max_group_size;
} BuiltKernel;

struct tamis_device {
    Mutex lock; // guards `lost` and the reference counts of the device and all its objects
    int references;
    bool lost;

    Driver driver;
    Described described;
    Limits limits;
    void *handle;

    // Held while a kernel is built, so apart from `lock`. Constants take few values, which bounds
    // this list.
    Mutex kernels_lock;
    BuiltKernel *kernels;
    int kernel_count;
};

struct tamis_buffer {
    int references;
    tamis_device *device;
    uint64_t bytes;
    void *handle;
};

// Parameter blocks are kept in pages, each well within OpenCL's limit on a constant buffer.
enum { LAUNCHES_PER_PAGE = 64 };

struct tamis_plan {
    int references;
    tamis_device *device;
    Problem problem;
    LaunchList list;
    Dispatch *dispatches; // one for each launch, complete but for its bindings
    void **pages;
    bool can_fault;
    tamis_layout outputs[MAX_TENSORS];
    tamis_plan_info info;
};

// What a run in flight keeps alive.
typedef struct {
    tamis_plan *plan;
    tamis_buffer *buffers[SLOT_COUNT];
} Flight;

struct tamis_stream {
    tamis_device *device;
    void *queue;
    Flight flights[MAX_FLIGHTS]; // a ring
    int oldest, in_flight;
    tamis_buffer *scratch;
    tamis_buffer *fault; // also stands behind bindings that a launch does not use
    bool may_have_fault;
    Dispatch *dispatches; // room to resolve a plan in
    int dispatch_capacity;
};

static inline const Backend *backend_of(const tamis_device *device)
{
    return device->driver.backend;
}

static inline bool is_host(const tamis_device *device)
{
    return !backend_of(device)->submit;
}

void tms_retain(tamis_device *device, int *references);
// True if that was the last reference.
bool tms_release(tamis_device *device, int *references);

// TAMIS_DEVICE_LOST once any call has found the device lost.
tamis_status tms_device_check(tamis_device *device);
// Returns the status of a backend call, remembering a loss.
tamis_status tms_device_note(tamis_device *device, tamis_status status);

tamis_status tms_device_kernel(tamis_device *device, const KernelKey *key, BuiltKernel *kernel);
void tms_device_drop_kernels(tamis_device *device);

tamis_status tms_buffer_create(tamis_device *device, MemoryUse use, uint64_t bytes,
                               const void *contents, tamis_buffer **buffer);
// Checks that a tensor lies within its buffer, and gives its bytes there.
tamis_status tms_tensor_locate(const tamis_tensor *tensor, const tamis_layout *normal,
                               const char *name, uint64_t *offset, uint64_t *bytes);

// Waits for everything in flight, leaving any fault to be reported later.
tamis_status tms_stream_drain(tamis_stream *stream, uint64_t timeout_ns);
// Queues dispatches, keeping the flight's objects alive until they are done.
tamis_status tms_stream_submit(tamis_stream *stream, const Flight *flight,
                               const Dispatch *dispatches, int count);

#endif
