// Pooling in the one form that kernels know: five axes, of which the last three are spatial.
#ifndef TMS_OPS_POOL_JOB_H
#define TMS_OPS_POOL_JOB_H

#include "api/ops/pool/pool.h"
#include "api/ops/common/tiling.h"
#include "shaders/pool/params.h"

enum { POOL_X, POOL_Y };

typedef struct {
    Space outputs; // BATCH to WIDTH, unmerged, with the strides of x and y
    WindowAxis windows[3];
    int64_t cell_bytes;
    int64_t index_bytes; // 0 without indices
    uint32_t mode;
    tamis_dtype dtype;
    Place x;
    PoolParams params; // all that is the same in every launch
} PoolJob;

// A box of the input's spatial axes. One launch reads within one slab.
typedef struct {
    int64_t begin[3], end[3];
} Slab;

// The outputs in one item of a launch.
typedef struct {
    int64_t channels, rows, columns;
} Chunk;

// A launch for a tile of the outputs, to be completed by a variant.
typedef struct {
    PoolParams params;
    Launch launch;
} PoolStep;

static inline uint32_t form_of_layout(const PoolJob *job)
{
    return job->params.channels_last ? FORM_CHANNELS_LAST : FORM_PLAIN;
}

// Of what pool_reduce has pooled of a part of a window.
static inline int64_t partial_bytes(const PoolJob *job)
{
    return job->cell_bytes == 8 ? 16 : 8;
}

void tms_refuse_window(Planner *planner, int64_t cells, int64_t most);

// Of -inf, or of the lowest integer.
uint tms_lowest_key(const KeyFormat *format);

// Whether one window covers the whole axis.
bool tms_is_global(const WindowAxis *axis);

Slab tms_whole_slab(const PoolJob *job);

// The most cells of a slab that a window reads, and the most bytes of x between them.
int64_t tms_window_cells(const PoolJob *job, const Slab *slab);
int64_t tms_window_bytes(const PoolJob *job, const Slab *slab);

// Tiles of the outputs for which x within a slab, y, indices and `partials` parts for each output
// all fit a binding.
Tiling tms_pool_tiling(const Planner *planner, const PoolJob *job, const Slab *slab,
                       int64_t partials);

PoolStep tms_pool_step(const PoolJob *job, const Tiling *tile, const Slab *slab, Chunk chunk);

// The most additions in one chain. It keeps averages within their bound, and loops within budget.
enum { LONGEST_CHAIN = 1024 };

// Whether a window has at most so many cells, and launches can each bind what they read.
bool tms_pool_has_at_most(const Planner *planner, const PoolJob *job, int64_t cells);

// Whether one invocation can pool a whole window. Only pool_reduce takes cells of 64 bits.
static inline bool tms_pool_is_small(const Planner *planner, const PoolJob *job)
{
    return job->cell_bytes < 8 && tms_pool_has_at_most(planner, job, LONGEST_CHAIN);
}

// Global pooling of planes that are each one run of memory.
bool tms_pools_whole_runs(const PoolJob *job);

// Launches a kernel that takes whole windows. Of the key's constants, this sets the mode.
void tms_pool_plan_chunks(Planner *planner, const PoolJob *job, KernelKey key, Chunk chunk);

Fit tms_pool_fit_cpu_global(const Planner *planner, const void *data);
Fit tms_pool_fit_cpu_planes(const Planner *planner, const void *data);
Fit tms_pool_fit_cpu_channels(const Planner *planner, const void *data);
Fit tms_pool_fit_cpu_sliding(const Planner *planner, const void *data);
void tms_pool_plan_cpu_global(Planner *planner, const void *data);
void tms_pool_plan_cpu_planes(Planner *planner, const void *data);
void tms_pool_plan_cpu_channels(Planner *planner, const void *data);

Fit tms_pool_fit_passes(const Planner *planner, const void *data);
// For that variant and for cpu_sliding.
void tms_pool_plan_passes(Planner *planner, const void *data);

Fit tms_pool_fit_tiles(const Planner *planner, const void *data);
void tms_pool_plan_tiles(Planner *planner, const void *data);

#endif
