// What planners, the core and the backends say to each other: limits go in, launches come out.
#ifndef TMS_BASE_LAUNCH_H
#define TMS_BASE_LAUNCH_H

#include "api/base/spirv.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    MAX_BINDINGS = 4,     // storage buffers that Vulkan guarantees to a kernel
    MAX_CONSTANTS = 6,    // compile-time constants of a kernel
    PARAMS_BYTES = 1024,  // a launch's parameter block
    PARAMS_ROOM = 1008,   // of those, for a kernel's own: see shaders/dialect/glsl/bindings.h
    MAX_ALIGNMENT = 256,  // the coarsest alignment of a binding on any device
    MAX_SHAPE_CLASS = 96, // bytes in the name of one
    MAX_INPUTS = 20,      // of an operation. A caller's list of outputs may be as long
    MAX_OUTPUTS = 8,
};

// A step is a load and the arithmetic on it, or some 32 instructions. A slow phone is taken to make
// so many in 100 ms, if they are spread over BUSY_LANES invocations or more. With fewer it is no
// faster for each: 65,536 steps in a row take those 100 ms too.
enum { SLOW_PHONE_STEPS = 1 << 27, BUSY_LANES = 2048 };

typedef struct {
    int64_t buffer_bytes;
    int64_t binding_bytes; // at most 2^31, so that kernels address bytes in 32 bits
    int64_t shared_bytes;
    int64_t group_size;
    int64_t groups_per_axis;
    int64_t loop_budget;   // passes that one invocation may make through all its loops together
    int64_t subgroup_size; // 0 if the driver does not say. Only speed may depend on it
    int64_t threads;       // of a CPU
    int32_t family;        // TAMIS_FAMILY_CPU if it takes those kernels, beside the gpu family's
    bool is_precompiled;   // and it has only the kernels that were built ahead, in groups of one
    bool is_wide; // it has so many units that work in parallel is cheaper than more launches
    bool has_few_registers; // 64 or fewer for an invocation
    bool has_subgroups;     // kernels may use subgroup arithmetic
    bool has_f64;           // and arithmetic in f64
    bool has_gemv;          // the backend can try to run a LAUNCH_GEMV
    bool truncates;         // sums and products round towards zero, and not to nearest
    int64_t batch_steps;    // in one submission
} Limits;

typedef struct {
    const char *const *pieces; // of its OpenCL C, and then NULL
    bool has_barriers;
} KernelText;

// A kernel as the build embeds it. Kernels of the cpu family have no SPIR-V.
typedef struct {
    const char *name;
    const KernelText *text;
    PackedSpirv spirv;
} KernelCode;

// All that decides what a driver compiles.
typedef struct {
    const KernelCode *code;
    uint32_t group_size;
    uint32_t constants[MAX_CONSTANTS];
} KernelKey;

static inline bool is_same_kernel(const KernelKey *a, const KernelKey *b)
{
    return a->code == b->code && a->group_size == b->group_size &&
           memcmp(a->constants, b->constants, sizeof a->constants) == 0;
}

// The memory that a plan can name. Which buffer stands behind each is known only at run time.
typedef enum {
    SLOT_UNUSED,
    SLOT_SCRATCH,
    SLOT_FAULT, // one word, which a kernel sets to report an index out of range
    SLOT_INPUT,
    SLOT_OUTPUT = SLOT_INPUT + MAX_INPUTS,
    SLOT_COUNT = SLOT_OUTPUT + MAX_OUTPUTS,
} Slot;

typedef struct {
    int slot;
    int64_t offset; // in bytes, as is the size
    int64_t size;
} Region;

typedef enum {
    LAUNCH_KERNEL,
    // The backend's own matrix-vector product over f32, with GemvParams and no kernel: binding 2 is
    // set to scale * binding 0 * binding 1, and must hold finite values beforehand.
    LAUNCH_GEMV,
} LaunchKind;

typedef struct {
    uint32_t rows, columns, row_pitch;
    float scale;
} GemvParams;

// Each launch sees all that the launches before it wrote.
typedef struct {
    KernelKey kernel;
    int64_t groups;
    int64_t steps; // of its longest invocation on any data, if more than a few; on a CPU, the usual
    int64_t mean_steps; // on the worst data, if not all invocations can take that many together
    Region bindings[MAX_BINDINGS];
    int64_t first_group; // not 0 where a long launch has been cut into several
    LaunchKind kind;
    bool starts_batch; // it goes in another submission than the launch before it
    unsigned char params[PARAMS_BYTES];
} Launch;

typedef struct {
    Launch *launches;
    int count;
    int capacity;
    int64_t scratch_bytes;
    int64_t steps; // in all its batches
    const char *variant;
    char shape[MAX_SHAPE_CLASS / 2]; // what of the problem decides which variant is fastest
} LaunchList;

#endif
