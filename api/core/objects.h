// The objects behind the public handles.
//
// Each is counted: the caller holds one reference, and so does every object or run in flight that
// needs it. That is why they can be destroyed in any order.
#ifndef TMS_CORE_OBJECTS_H
#define TMS_CORE_OBJECTS_H

#include "api/base/platform.h"
#include "api/core/cache.h"
#include "api/core/drivers.h"
#include "api/core/tuning.h"
#include "api/ops/operation.h"

typedef struct {
    KernelKey key;
    void *handle;
    uint32_t max_group_size;
    bool is_unsaved; // it goes to the cache once it has run
} BuiltKernel;

struct tamis_device {
    Mutex lock; // guards `lost`, `kernels`, and the counts and mappings of all its objects
    int references;
    bool lost;

    Driver driver;
    Described described;
    Limits limits;
    bool checks_scratch;
    void *handle;

    tamis_log_callback log;
    void *log_user;
    Cache cache;
    Tuning tuning;

    // Constants take few values, which bounds this list.
    BuiltKernel *kernels;
    int kernel_count;
};

struct tamis_buffer {
    int references;
    tamis_device *device;
    uint64_t bytes;
    void *handle;
    uint64_t wrapped; // the application's own handle to the memory, or 0
    uint64_t wrapped_offset;
    bool is_read_only;
    void *mapping;
};

struct tamis_plan {
    int references;
    tamis_device *device;
    Problem problem;
    LaunchList list;
    Dispatch *dispatches; // one for each launch, complete but for its bindings
    void **pages;         // buffers of parameter blocks, and then NULL
    bool can_fault;
    bool has_unsaved_kernels; // guarded by the device's lock
    tamis_layout outputs[MAX_TENSORS];
    char shape_class[MAX_SHAPE_CLASS];
    tamis_plan_info info;
};

// What a run in flight keeps alive.
typedef struct {
    tamis_plan *plan;
    tamis_buffer *buffers[SLOT_COUNT];
} Flight;

// What stands behind each slot in one run.
typedef struct {
    Flight flight;
    uint64_t offsets[SLOT_COUNT];
    uint64_t sizes[SLOT_COUNT];
} Run;

struct tamis_stream {
    int references;
    tamis_device *device;
    void *queue;
    // For the fault word. On the application's queue, a copy would wait for its later commands too.
    void *status_queue;
    Flight flights[MAX_FLIGHTS]; // a ring
    int oldest, in_flight;
    tamis_buffer *scratch;
    tamis_buffer *fault;
    uint64_t device_ns; // of finished runs, until it is read
    bool lost_time;     // a finished run could not be timed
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

// With no driver and no facts, selects a device. Otherwise opens the one device of a driver that a
// backend has made from the application's handles; it takes that driver over, even if it fails.
tamis_status tms_device_create(Driver driver, const DeviceFacts *facts,
                               const tamis_device_desc *desc, tamis_device **device);
// TAMIS_INVALID unless the device is there and is this backend's.
tamis_status tms_require_backend(const tamis_device *device, const Backend *backend);

void tms_log(const tamis_device *device, int32_t level, const char *format, ...) TMS_PRINTF(3);

// TAMIS_DEVICE_LOST once any call has found the device lost.
tamis_status tms_device_check(tamis_device *device);
// Returns the status of a backend call, remembering a loss.
tamis_status tms_device_note(tamis_device *device, tamis_status status);

tamis_status tms_device_kernel(tamis_device *device, const KernelKey *key, BuiltKernel *kernel);
// For a plan that has finished a run.
void tms_device_save_kernels(tamis_plan *plan);
void tms_device_drop_kernels(tamis_device *device);

tamis_status tms_buffer_create(tamis_device *device, MemoryUse use, uint64_t bytes,
                               const void *contents, tamis_buffer **buffer);
// Takes over a backend's handle to the application's memory, even if it fails.
tamis_status tms_buffer_wrap(tamis_device *device, void *handle, uint64_t wrapped, uint64_t bytes,
                             tamis_buffer **buffer);
tamis_status tms_require_unmapped(const tamis_buffer *buffer, const char *name);
// Checks that a tensor lies within its buffer, and gives its bytes there.
tamis_status tms_tensor_locate(const tamis_tensor *tensor, const char *name, uint64_t *offset,
                               uint64_t *bytes);

// `desc` gives only the variant and the group size.
tamis_status tms_plan_create(tamis_device *device, const Problem *problem,
                             const tamis_plan_desc *desc, tamis_plan **plan);

// Where a device checks_scratch, that has this many bytes on either side.
enum { SCRATCH_GUARD_BYTES = MAX_ALIGNMENT };
tamis_status tms_poison_scratch(tamis_stream *stream, const tamis_plan *plan);
tamis_status tms_check_scratch(tamis_stream *stream, const tamis_plan *plan);

// Checks the caller's tensors against run->flight.plan, and puts them in their slots.
tamis_status tms_run_accept(Run *run, const tamis_tensor *inputs, size_t input_count,
                            const tamis_tensor *outputs, size_t output_count);
// Puts one tensor in a slot, if it lies within a buffer of the device that can serve there.
tamis_status tms_run_place(Run *run, const tamis_device *device, int slot,
                           const tamis_tensor *tensor, const char *name);
bool tms_run_overlap(const Run *run, int a, int b);
// For a slot that the caller fills besides the tensors.
tamis_status tms_run_accept_extra(Run *run, int slot, const tamis_tensor *tensor, const char *name);
// Gives a dispatch for each launch, once every slot that the plan uses is filled.
void tms_run_resolve(const Run *run, Dispatch *dispatches);

void tms_flight_retain(const Flight *flight);
void tms_flight_release(const Flight *flight);

// A stream on the application's queue. It takes over the backend's handle, even if it fails.
tamis_status tms_stream_adopt(tamis_device *device, void *queue, tamis_stream **stream);
// Waits for everything in flight, leaving any fault to be reported later.
tamis_status tms_stream_drain(tamis_stream *stream, uint64_t timeout_ns);
// A submission is: get a free flight, have the backend start it, then say what it keeps alive.
tamis_status tms_stream_free_flight(tamis_stream *stream, int *index);
void tms_stream_took_off(tamis_stream *stream, const Flight *flight);

#endif
