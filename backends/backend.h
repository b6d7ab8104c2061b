// The table that a backend fills. The core has checked every argument before it calls in here.
#ifndef TMS_BACKENDS_BACKEND_H
#define TMS_BACKENDS_BACKEND_H

#include "api/base/error.h"
#include "api/base/launch.h"
#include "api/base/platform.h"

#include <string.h>
#include <tamis/tamis.h>

enum {
    MAX_DRIVER_DEVICES = 32,
    MAX_FLIGHTS = 16, // submissions that one queue can have in flight
    MAX_PARAMS_BLOCKS = 64,
    IMPORT_ALIGNMENT = 16, // what kernels take the start of a buffer to have
};

typedef struct {
    char name[256];
    char driver[256];
    char vendor[64];     // as OpenCL spells it, or else
    uint32_t vendor_id;  // as Vulkan numbers it
    char build[64];      // tells apart builds of a driver, where its name does not
    int32_t type;        // TAMIS_DEVICE_*
    const char *refusal; // NULL, or why tamis cannot give right answers on it
    Limits limits;
    uint32_t binding_alignment; // a power of two, at most MAX_ALIGNMENT
    uint32_t params_blocks;     // that one buffer may hold, from 1 to MAX_PARAMS_BLOCKS
    int place;                  // in its driver's own list
    bool discrete;              // has memory of its own
    bool emulated;              // a software stand-in for a GPU, or a simulator
    bool is_unlisted;           // only a selector that names it finds it
    bool imports_memory;        // it works on the host's own memory as fast as on any

    // The core sets these before it opens the device.
    tamis_parallel_for parallel_for;
    void *parallel_for_user;
    bool forces_staging;
    bool is_timed;
    bool reloads_params; // this and the rest are workarounds: see api/core/quirks.c
    bool stores_by_call;
    bool keeps_buffers;
    bool compiles_at_launch;
    bool mistakes_grids;
    bool mistakes_lone_lanes;
    bool allocates_lazily;
    bool inlines_params;
} DeviceFacts;

typedef enum {
    MEMORY_TENSORS, // as fast as possible for kernels
    MEMORY_MAPPED,  // read or written by the host around most runs
    MEMORY_PARAMS,  // parameter blocks: given at creation, then constant
} MemoryUse;

typedef struct {
    void *buffer;
    uint64_t serial;    // no other buffer of the device has had it, though its handle may recur
    uint64_t offset;    // a multiple of binding_alignment
    uint64_t size;      // a multiple of 4, not 0
    uint32_t remainder; // bytes from offset to the data, for the kernel to add
} Binding;

typedef struct {
    void *data;
    size_t size;
} Blob;

typedef struct {
    const KernelKey *key;
    Blob cached; // empty, or a `binary` from this driver for this key, intact
    bool wants_binary;
    bool warms_up; // launch it once with nothing to do, and wait for that

    void *kernel;
    bool is_cold;            // it could not be warmed up, and so has no binary yet
    uint32_t max_group_size; // the largest group that the built kernel can run with
    Blob binary;             // for the caller to free; empty if the driver gives none
} KernelBuild;

// A launch, resolved to real objects.
typedef struct {
    const Launch *launch;
    void *kernel;     // of a LAUNCH_KERNEL
    AnyFunction gemv; // of a LAUNCH_GEMV
    uint32_t groups;  // the grid may hold more; kernels drop the surplus
    uint32_t grid[2];
    Binding bindings[MAX_BINDINGS];
    void *params;
    uint32_t params_offset;
    uint64_t plan_serial;
    bool ends_batch; // hand what is queued to the driver: it times each submission on its own
} Dispatch;

// Rows of a buffer that are `pitch` bytes apart, and `host_pitch` in the host's memory.
typedef struct {
    uint64_t offset;
    size_t row_bytes, rows, pitch, host_pitch;
} Rows;

// Memory of the host that a queue can copy to while the host goes on.
typedef struct {
    void *data;
    void *handle; // NULL unless the backend has made it
} Landing;

typedef struct {
    void *buffer;
    uint64_t offset;
    size_t bytes;
    Landing to;
} Download;

// Two submissions with the same identity give the driver the same commands.
typedef struct {
    uint64_t serial;     // of the plan, or of where a download lands
    uint64_t first, end; // of its launches, or of the bytes
    uint64_t buffers[SLOT_COUNT], offsets[SLOT_COUNT];
} Identity;

typedef struct {
    const Identity *identity;
    const Dispatch *dispatches;
    int count;
    const Download *download; // in place of any dispatches
    void *fault;              // NULL, or a MEMORY_MAPPED word that the dispatches may set
    bool is_held; // it is one batch, and waits for the next that is not held, a flush, or a wait
} Submission;

// Whether the application wants a call to end. It is cheap to ask, but only on the caller's thread.
typedef struct Interrupt {
    bool (*is_wanted)(struct Interrupt *interrupt);
} Interrupt;

typedef struct {
    const char *name;
    // It has no driver and no flights: its buffers are plain memory, and its work is done within
    // the call that starts it. So it survives a fork.
    bool is_in_process;
    bool is_reference;  // and it has no kernels: the core runs the host reference there
    bool has_one_queue; // which all of a device's streams share

    // Opens the loader and lists its devices. TAMIS_NO_DEVICE says why there are none.
    tamis_status (*driver_open)(void **driver, DeviceFacts facts[MAX_DRIVER_DEVICES], int *count);
    void (*driver_close)(void *driver);

    tamis_status (*device_open)(void *driver, const DeviceFacts *facts, void **device);
    void (*device_close)(void *device);
    void (*device_forked)(void *device); // may be NULL. The process has one thread

    // bytes is a multiple of 4 and not 0. contents is NULL for MEMORY_TENSORS only.
    tamis_status (*buffer_create)(void *device, MemoryUse use, uint64_t bytes, const void *contents,
                                  void **buffer);
    void (*buffer_destroy)(void *device, void *buffer);
    // Only for a driver's device that imports_memory: a buffer on the caller's memory, which is
    // aligned to IMPORT_ALIGNMENT. What kernels write is there after a read into that same memory.
    tamis_status (*buffer_import)(void *device, void *memory, size_t bytes, bool is_written,
                                  void **buffer);

    // NULL where any memory of the host will do.
    tamis_status (*landing_create)(void *device, size_t bytes, Landing *landing);

    tamis_status (*kernel_create)(void *device, KernelBuild *build);
    // The binary as it is now. Needed only for a kernel that was left cold.
    Blob (*kernel_export)(void *device, void *kernel);
    void (*kernel_destroy)(void *device, void *kernel);
    // Needed only where a device has_gemv. What it finds stays loaded.
    tamis_status (*find_gemv)(AnyFunction *gemv);

    tamis_status (*queue_create)(void *device, void **queue);
    void (*queue_destroy)(void *queue);

    // Blocking copies, on a queue with nothing in flight.
    tamis_status (*write)(void *queue, void *buffer, Rows rows, const void *data);
    tamis_status (*read)(void *queue, void *buffer, Rows rows, void *data);

    // Likewise on an idle queue. TAMIS_UNSUPPORTED if mapping would need a copy.
    // unmap is NULL where there is nothing to undo. It clears `data` unless that is still mapped.
    tamis_status (*map)(void *queue, void *buffer, size_t bytes, void **data);
    tamis_status (*unmap)(void *queue, void *buffer, void **data);

    // In place of the rest, if it is_in_process. `interrupt` may be NULL.
    void (*execute)(void *device, const Dispatch *dispatch, Interrupt *interrupt);

    // Starts dispatches in order. One that fails may have started some. It sets `is_running`, as
    // one that succeeds does, if the flight must be waited for.
    tamis_status (*submit)(void *queue, int flight, const Submission *work, bool *is_running);
    // Hands over what is held. If it fails, that is still held.
    tamis_status (*flush)(void *queue);
    // The work has ended after TAMIS_OK or TAMIS_DEVICE_LOST, and only then is the flight reused.
    // Any other failure but TAMIS_TIMEOUT means that the driver will not say.
    tamis_status (*wait)(void *queue, int flight, uint64_t timeout_ns);
    // Of a flight that has finished, and was submitted whole with a fault word.
    bool (*has_fault)(void *queue, int flight);
    // Of a flight that has finished, on a device that is timed.
    tamis_status (*elapsed)(void *queue, int flight, uint64_t *nanoseconds);
} Backend;

// For a buffer whose bytes the host can reach, from `memory` on.
static inline void write_mapped_rows(void *memory, Rows rows, const void *data)
{
    for (size_t row = 0; row < rows.rows; row++)
        memcpy((char *)memory + rows.offset + row * rows.pitch,
               (const char *)data + row * rows.host_pitch, rows.row_bytes);
}

static inline void read_mapped_rows(const void *memory, Rows rows, void *data)
{
    for (size_t row = 0; row < rows.rows; row++)
        memcpy((char *)data + row * rows.host_pitch,
               (const char *)memory + rows.offset + row * rows.pitch, rows.row_bytes);
}

// A wait may itself run out of memory, which says nothing of the work. Freeing what that still uses
// could crash the driver, so the wait is tried again for a second before it gives up.
// `since` is 0 unless the last try failed too.
static inline bool keeps_trying(uint64_t *since)
{
    *since = *since ? *since : tms_now_ns();
    tms_sleep_briefly();
    return tms_now_ns() - *since < 1000000000;
}

// A thread that sleeps takes longer to wake than most runs take on a large GPU. Elsewhere, to spin
// would cost a battery's charge, or the cores that do the work.
static inline uint64_t spin_ns(const DeviceFacts *facts)
{
    return facts->discrete ? 200000 : 0;
}

static inline bool is_out_of_memory(tamis_status status)
{
    return status == TAMIS_OUT_OF_HOST_MEMORY || status == TAMIS_OUT_OF_DEVICE_MEMORY;
}

// Lists all the devices that it can. It fails if any was left out for want of memory.
typedef tamis_status (*ListDevices)(void *driver, DeviceFacts facts[MAX_DRIVER_DEVICES],
                                    int *count);

// A broken driver may claim for ever to be out of memory, and must not hide the others. One that
// is short for a moment must not be passed over. `wanted` is as in "a Vulkan device".
static inline tamis_status list_persistently(ListDevices list, const char *wanted, void *driver,
                                             DeviceFacts facts[MAX_DRIVER_DEVICES], int *count)
{
    enum { TRIES = 8 };
    tamis_status status = TAMIS_OUT_OF_HOST_MEMORY;
    for (int i = 0; i < TRIES && is_out_of_memory(status); i++)
        status = list(driver, facts, count);
    return *count > 0 ? TAMIS_OK
                      : FAIL(TAMIS_NO_DEVICE, "no driver offers %s%s", wanted,
                             is_out_of_memory(status) ? ", but one is out of memory" : "");
}

extern const Backend tms_host_backend;
extern const Backend tms_cpu_backend;
extern const Backend tms_opencl_backend;
extern const Backend tms_vulkan_backend;

#endif
