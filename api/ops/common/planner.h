// Builds a launch list. The first failure is kept and makes later calls do nothing, so that
// planners read as a plain list of steps.
#ifndef TMS_OPS_COMMON_PLANNER_H
#define TMS_OPS_COMMON_PLANNER_H

#include "api/base/error.h"
#include "api/base/launch.h"
#include "api/base/layout.h"
#include "api/base/numbers.h"
#include "shaders/dialect/c.h"

#include "shaders/common/params.h"

typedef struct Planner Planner;

typedef enum {
    UNFIT,     // would give a wrong result, or pass a limit
    POSSIBLE,  // correct, so a test may force it
    PREFERRED, // the first such row is chosen
} Fit;

// A row of an operation's table of algorithms. `job` is that operation's own struct. A table ends
// with an empty row.
typedef struct {
    const char *name;
    int32_t family; // TAMIS_FAMILY_*. A row of the cpu family fits only a device of that family
    bool is_built_ahead; // of a row of the gpu family: the cpu device has its kernels too
    Fit (*fit)(const Planner *planner, const void *job); // NULL prefers every job
    void (*plan)(Planner *planner, const void *job);
} Variant;

struct Planner {
    Limits limits;
    int64_t binding_room; // bytes that a region may have, whatever offset it gets at run time
    tamis_status status;
    LaunchList list;
    int64_t scratch_used; // save and restore it round a step, to share scratch between steps
    int64_t batch_steps_used;
    const Variant *variants;
    const Variant *forced;
    int32_t family; // of the row that is being planned
};

// For what a kernel of any family does better in another way on a CPU.
static inline bool is_on_cpu(const Planner *planner)
{
    return planner->limits.family == TAMIS_FAMILY_CPU;
}

// Where a tensor starts.
typedef struct {
    int slot;
    int64_t offset; // in bytes
} Place;

static inline Place input_place(int index)
{
    return (Place){SLOT_INPUT + index, 0};
}

static inline Place output_place(int index)
{
    return (Place){SLOT_OUTPUT + index, 0};
}

static inline Place place_after(Place place, int64_t bytes)
{
    return (Place){place.slot, place.offset + bytes};
}

static inline Region region_at(Place place, int64_t bytes)
{
    return (Region){place.slot, place.offset, bytes};
}

static inline Place place_of(Region region)
{
    return (Place){region.slot, region.offset};
}

static inline int64_t bytes_of(tamis_dtype dtype)
{
    return (int64_t)tamis_dtype_size(dtype);
}

#define PLAN_UNSUPPORTED(planner, ...) \
    ((planner)->status =               \
         (planner)->status != TAMIS_OK ? (planner)->status : UNSUPPORTED(__VA_ARGS__))

Planner tms_planner(const Limits *limits, const Variant *variants);

// Plans a job with the best row of a table. For the operation's first job, that is the variant the
// plan reports and the one that may be forced.
void tms_plan_variant(Planner *planner, const Variant *table, const void *job);

// Adds "name=N," to the plan's class of shapes, where N is `size` rounded down to a power of four.
// Tuning files hold these classes, so a class that has been released keeps its meaning.
void tms_note_size(Planner *planner, const char *name, int64_t size);

// Drivers reset a GPU whose submission takes from 0.5 to 2 s. So this shares launches out among
// batches, and cuts one that is too long for a batch into ranges of its groups.
void tms_add_launch(Planner *planner, Launch launch, const void *params, size_t params_size);

// The most steps, and passes through loops, that one invocation may make.
int64_t tms_serial_budget(const Planner *planner);

// Fails unless the device has arithmetic in f64, which the named input calls for.
void tms_require_f64(Planner *planner, const char *input);

Place tms_take_scratch(Planner *planner, int64_t bytes);

static inline Region tms_take_region(Planner *planner, int64_t bytes)
{
    return region_at(tms_take_scratch(planner, bytes), bytes);
}

// The largest power of two up to `wanted` that the device allows as a group size.
static inline uint32_t tms_group_size(const Planner *planner, int64_t wanted)
{
    uint32_t size = (uint32_t)power_of_two_below(min64(wanted, planner->limits.group_size));
    return size > 0 ? size : 1;
}

// For a kernel of the cpu family: how many of `items`, each of `item_bytes`, one work-item takes.
int64_t tms_cpu_batch(const Planner *planner, int64_t items, int64_t item_bytes);

// The steps of such a work-item, which say whether its launch is worth sharing among threads.
static inline int64_t tms_cpu_steps(int64_t bytes)
{
    return bytes / 32;
}

void tms_plan_fill(Planner *planner, Place place, int64_t words, uint32_t word);

Divisor tms_divisor(int64_t value);

// The format in which the best of a type's values has the lowest key.
KeyFormat tms_key_format(tamis_dtype dtype, bool largest, bool total_order);
RankFormat tms_rank_format(const KeyFormat *key);

#endif
