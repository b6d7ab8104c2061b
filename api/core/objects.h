// The objects behind the public handles.
//
// Each is counted: the caller holds one reference, and so does every object or run in flight that
// needs it. That is why they can be destroyed in any order.
#ifndef TMS_CORE_OBJECTS_H
#define TMS_CORE_OBJECTS_H

#include "api/base/platform.h"
#include "api/core/cache.h"
#include "api/core/drivers.h"
#include "api/core/marks.h"
#include "api/core/tuning.h"
#include "api/ops/common/operation.h"

typedef struct {
    KernelKey key;
    void *handle;
    uint32_t max_group_size;
    bool is_cold;    // the driver will compile it at its first launch
    bool is_unsaved; // and it goes to the cache after that
} BuiltKernel;

enum {
    KEPT_PLANS = 16,
    LARGE_BYTES = 64 << 20, // memory above this is not kept for a later call
};

// What a call on host arrays works with. A device keeps those that are not in use.
typedef struct Workspace {
    struct Workspace *next;
    tamis_stream *stream;
    tamis_buffer *staging[SLOT_COUNT]; // for tensors that cannot be used in place
    tamis_buffer *imports;             // room for one for each slot
} Workspace;

struct tamis_device {
    // Guards the fields up to `driver`, `kernels`, and the counts, mappings and marks of all its
    // objects. No driver is called while it is held.
    Mutex lock;
    int references;
    bool lost;
    bool follows_application; // its work may be waiting for the application's events
    tamis_stream *streams;
    uint64_t flights_started, faults_met, serials_given;
    int large_plans;
    tamis_buffer *spare_scratch; // for large plans, between their runs
    // For calls on host arrays. These hold the device, so its caller's closing it lets them go.
    tamis_plan *kept_plans[KEPT_PLANS]; // the latest first
    Workspace *workspaces;
    bool is_closed;

    Driver driver;
    Described described;
    Limits limits;
    bool checks_scratch;
    void *handle;

    tamis_log_callback log;
    void *log_user;
    tamis_interrupt_callback interrupt;
    void *interrupt_user;
    Cache cache;
    Tuning tuning;

    // Constants take few values, which bounds this list.
    BuiltKernel *kernels;
    int kernel_count;

    tamis_device *next; // of all in the process
};

struct tamis_buffer {
    int references;
    tamis_device *device;
    uint64_t bytes;
    void *handle;
    uint64_t wrapped; // the application's own handle to the memory, or 0
    uint64_t wrapped_offset;
    uint64_t serial;
    bool is_read_only;
    void *mapping;
    // What runs have left in it: see lineage.c.
    Marks spoilt, padded;
    uint64_t padded_checksum; // as it was mapped
};

struct tamis_plan {
    int references;
    tamis_device *device;
    uint64_t serial;
    Problem problem;
    bool has_forced_variant;
    uint32_t max_group_size; // as it was asked for
    LaunchList list;
    Dispatch *dispatches; // one for each launch, complete but for its bindings
    void **pages;         // buffers of parameter blocks, and then NULL
    bool is_reference;    // the host reference runs it, and it has no launches
    bool can_fault;
    bool has_cold_kernels;   // guarded by the device's lock
    bool is_large;           // in its scratch, and counted as such by the device
    tamis_plan *for_padding; // NULL, or what runs in its place on indices that tamis has padded
    tamis_layout outputs[MAX_OUTPUTS];
    char shape_class[MAX_SHAPE_CLASS];
    tamis_plan_info info;
};

struct tamis_ticket {
    int references;
    tamis_device *device;
    Landing landing;
    size_t capacity;
    uint64_t serial; // of the landing
    bool has_download;
    uint64_t faults; // that have spoilt what it holds; under the device's lock
};

// What a run or a download keeps alive while it is in flight.
typedef struct {
    tamis_plan *plan;
    tamis_buffer *buffers[SLOT_COUNT];
    tamis_ticket *ticket; // for a download of the first input
} Flight;

// What stands behind each slot in one run.
typedef struct {
    Flight flight;
    uint64_t offsets[SLOT_COUNT];
    uint64_t sizes[SLOT_COUNT];
    uint64_t number;              // among the device's flights
    int first_launch, end_launch; // a run may be several flights
    int fault_word;               // of the stream's
    bool has_verdict;             // its fault word says whether it met a bad index
} Run;

struct tamis_stream {
    int references;
    tamis_device *device;
    tamis_stream *next; // of the device's
    void *queue;

    // Held to start or to land a flight, as any thread that needs one's result may land it. It is
    // taken before the device's lock. The ring changes only with both held.
    Mutex lock;
    Run flights[MAX_FLIGHTS];
    int oldest, in_flight;
    tamis_buffer *fault_words[MAX_FLIGHTS]; // each is zero when a flight takes it
    uint64_t device_ns;                     // of finished runs, until it is read
    bool lost_time;                         // a finished run could not be timed

    // Sets of faults, under the device's lock: those that the next wait reports, and those of them
    // that a read has reported.
    uint64_t unreported, told;

    bool is_holding;
    int64_t held_steps; // at most, in the batch that it holds

    tamis_buffer *scratch;
    tamis_buffer *large_scratch; // under the device's lock, or else in a large plan's run
    tamis_buffer *stand_in;      // for a binding that a launch never touches
    Dispatch *dispatches;        // room to resolve a plan in
    int dispatch_capacity;
};

static inline const Backend *backend_of(const tamis_device *device)
{
    return device->driver.backend;
}

static inline bool is_host(const tamis_device *device)
{
    return backend_of(device)->is_reference;
}

static inline bool is_in_process(const tamis_device *device)
{
    return backend_of(device)->is_in_process;
}

// A wait with no timeout never reads the clock.
static inline uint64_t deadline_in(uint64_t timeout_ns)
{
    uint64_t now = timeout_ns == TAMIS_FOREVER ? 0 : tms_now_ns();
    return timeout_ns < TAMIS_FOREVER - now ? now + timeout_ns : TAMIS_FOREVER;
}

static inline uint64_t time_until(uint64_t deadline)
{
    uint64_t now = deadline == TAMIS_FOREVER ? 0 : tms_now_ns();
    return deadline > now ? deadline - now : 0;
}

void tms_retain(tamis_device *device, int *references);
// True if that was the last reference.
bool tms_release(tamis_device *device, int *references);

// A number that it has given to nothing else, and not 0.
uint64_t tms_new_serial(tamis_device *device);

// With no driver and no facts, selects a device. Otherwise opens the one device of a driver that a
// backend has made from the application's handles; it takes that driver over, even if it fails.
tamis_status tms_device_create(Driver driver, const DeviceFacts *facts,
                               const tamis_device_desc *desc, tamis_device **device);
// Drops an object's reference.
void tms_device_release(tamis_device *device);
// TAMIS_INVALID unless the device is there and is this backend's.
tamis_status tms_require_backend(const tamis_device *device, const Backend *backend);

void tms_log(const tamis_device *device, int32_t level, const char *format, ...) PRINTF_LIKE(3);

// Fails once any call has found the device lost, and for a device that a fork has left behind.
tamis_status tms_device_check(tamis_device *device);
// TAMIS_INTERRUPTED if the application wants the call to end. No lock may be held.
tamis_status tms_device_poll(const tamis_device *device);
// Returns the status of a backend call, remembering a loss.
tamis_status tms_device_note(tamis_device *device, tamis_status status);

// Builds it, unless the device has it.
tamis_status tms_device_kernel(tamis_device *device, const KernelKey *key, BuiltKernel *kernel);
bool tms_kernel_find(tamis_device *device, const KernelKey *key, BuiltKernel *kernel);
// Takes it over, even if it fails. If another thread has built the same one first, it becomes that.
tamis_status tms_kernel_keep(tamis_device *device, BuiltKernel *kernel);
// Puts a binary, which may be empty, in the cache, and frees it.
void tms_kernel_save(const tamis_device *device, const KernelKey *key, Blob binary);
// How many of a plan's launches a run waits for, so that no compiler is at work behind the caller.
int tms_count_cold_launches(tamis_plan *plan);
// For launches of a plan that have finished.
void tms_note_launched(tamis_plan *plan, int first, int end);

tamis_status tms_buffer_create(tamis_device *device, MemoryUse use, uint64_t bytes,
                               const void *contents, tamis_buffer **buffer);
// Takes over a backend's handle to the application's memory, even if it fails.
tamis_status tms_buffer_wrap(tamis_device *device, void *handle, uint64_t wrapped, uint64_t bytes,
                             tamis_buffer **buffer);
tamis_status tms_require_unmapped(const tamis_buffer *buffer, const char *name);
// Checks that a tensor lies within its buffer, and gives its bytes there. `normal` is its layout.
tamis_status tms_tensor_locate(const tamis_tensor *tensor, const tamis_layout *normal,
                               const char *name, Range *bytes);

// `desc` gives only the variant and the group size.
tamis_status tms_plan_create(tamis_device *device, const Problem *problem,
                             const tamis_plan_desc *desc, tamis_plan **plan);

// Of at least so many bytes, or NULL for none. The stream keeps it.
tamis_status tms_scratch_reserve(tamis_stream *stream, const tamis_plan *plan, uint64_t bytes,
                                 tamis_buffer **scratch);
// For a stream with nothing in flight: it does not keep a large one.
void tms_scratch_put_away(tamis_stream *stream);
void tms_scratch_add_plan(tamis_plan *plan);
void tms_scratch_remove_plan(const tamis_plan *plan);

// Where a device checks_scratch, that has this many bytes on either side.
enum { SCRATCH_GUARD_BYTES = MAX_ALIGNMENT };
tamis_status tms_poison_scratch(tamis_stream *stream, const tamis_plan *plan,
                                tamis_buffer *scratch);
tamis_status tms_check_scratch(tamis_stream *stream, const tamis_plan *plan, tamis_buffer *scratch);

// Checks the caller's tensors against run->flight.plan, and puts them in their slots.
tamis_status tms_run_accept(Run *run, const tamis_tensor *inputs, size_t input_count,
                            const tamis_tensor *outputs, size_t output_count);
// Puts one tensor in a slot, if it has the wanted layout (in normal form) and lies within a buffer
// of the device that can serve there.
tamis_status tms_run_place(Run *run, const tamis_device *device, int slot,
                           const tamis_tensor *tensor, const tamis_layout *wanted,
                           const char *name);
bool tms_runs_overlap(const Run *first, int first_slot, const Run *second, int second_slot);
// For a slot that the caller fills besides the tensors.
tamis_status tms_run_accept_extra(Run *run, int slot, const tamis_tensor *tensor,
                                  const tamis_layout *wanted, const char *name);
// Gives a dispatch for each launch, once every slot that the plan uses is filled.
void tms_run_resolve(const Run *run, Dispatch *dispatches);
// As tamis_plan_run_and_wait, once the tensors are in their slots.
tamis_status tms_run_to_end(Run *run, tamis_stream *stream);

// NULL, or a plan for this problem that the caller destroys.
tamis_plan *tms_find_kept_plan(tamis_device *device, const Problem *problem);
void tms_keep_plan(tamis_plan *plan);
// Lets go of the kept plans, and of the workspaces that are not in use.
void tms_drop_kept(tamis_device *device);
tamis_status tms_take_workspace(tamis_device *device, Workspace **workspace);
void tms_return_workspace(tamis_device *device, Workspace *workspace);

// For a ticket with nothing in flight.
tamis_status tms_ticket_reserve(tamis_ticket *ticket, size_t bytes);

void tms_flight_retain(const Flight *flight);
void tms_flight_release(const Flight *flight);

// It takes over the backend's queue, even if it fails.
tamis_status tms_stream_create(tamis_device *device, void *queue, tamis_stream **stream);
// Waits until at most so many flights are left.
tamis_status tms_stream_land_until(tamis_stream *stream, int most_left, uint64_t timeout_ns);
// Waits for everything in flight, leaving any fault to be reported later.
tamis_status tms_stream_drain(tamis_stream *stream, uint64_t timeout_ns);
// Waits for the oldest flight, and no interrupt ends that.
tamis_status tms_stream_land_oldest(tamis_stream *stream, uint64_t timeout_ns);
// The same, with the stream's lock held.
tamis_status tms_stream_land(tamis_stream *stream, uint64_t timeout_ns);
// Likewise for every flight. False if some work cannot be seen to end.
bool tms_stream_land_all(tamis_stream *stream);
// A submission is: get a free flight, which locks the stream; have the backend start it; then say
// what it touches, or NULL if nothing has started.
tamis_status tms_stream_begin_flight(tamis_stream *stream, int *index);
void tms_stream_end_flight(tamis_stream *stream, const Run *run);
// Has the backend start it, or hold it back if it is one batch of so many steps.
tamis_status tms_stream_start_flight(tamis_stream *stream, int flight, Submission work,
                                     int64_t steps, bool *is_running);

// Waits for the flights of other streams that conflict with a run; or with NULL, for all flights.
tamis_status tms_wait_for_others(tamis_device *device, const tamis_stream *own, const Run *run);
tamis_status tms_wait_for_ticket(const tamis_ticket *ticket, uint64_t timeout_ns);
// Ends the waits for other streams for good, as one could now be for the caller itself.
void tms_device_follow_application(tamis_device *device);

// Swaps in the plan that suits a run's inputs.
void tms_lineage_choose_plan(Run *run);
// For a run that has been queued, and for one that has finished. `stream` may be NULL.
void tms_lineage_start(const Run *run);
void tms_lineage_end(const Run *run, tamis_stream *stream, bool met_bad_index);
// TAMIS_INDEX if any of these bytes are spoilt.
tamis_status tms_lineage_read(const tamis_buffer *buffer, tamis_stream *stream, Range bytes);
// For a download that has finished, and for the wait that delivers it.
void tms_lineage_land(const Run *download, const tamis_stream *stream);
tamis_status tms_lineage_deliver(const tamis_ticket *ticket);
void tms_lineage_write(tamis_buffer *buffer, Rows rows);
void tms_lineage_map(tamis_buffer *buffer, const void *data);
void tms_lineage_unmap(tamis_buffer *buffer, const void *data);
// For a wait: TAMIS_INDEX if the stream has a fault to report.
tamis_status tms_lineage_report(tamis_stream *stream);
// For a new run: what a read has reported is no longer for a wait to report.
void tms_lineage_move_on(tamis_stream *stream);

// Makes a device's lock safe across a fork, from its creation until its end.
tamis_status tms_fork_add_device(tamis_device *device);
void tms_fork_remove_device(const tamis_device *device);
// Whether a fork has left the device without its driver's threads. Its objects are never destroyed.
bool tms_is_inherited(const tamis_device *device);

#endif
