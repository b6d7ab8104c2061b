// The cpu family's algorithms that pool in lanes of f32. sliding.c has the one for all the rest.
#include "api/ops/pool/job.h"

#include "api/ops/common/rules.h"
#include "api/ops/gather/gather.h"
#include "kernels.h"

enum { LANES = 8 };

static bool fits_f32_lanes(const PoolJob *job)
{
    return job->dtype == TAMIS_F32 || job->cell_bytes <= 2;
}

static int64_t extent_in(const PoolJob *job, int axis, int operand)
{
    return axis >= DEPTH && operand == POOL_X ? job->windows[axis - DEPTH].size
                                              : job->outputs.dims[axis].size;
}

static bool is_adjacent(const PoolJob *job, int axis, int operand)
{
    return extent_in(job, axis, operand) == 1 || job->outputs.dims[axis].strides[operand] == 1;
}

static int64_t count_cells(const PoolJob *job, int operand)
{
    int64_t cells = 1;
    for (int axis = BATCH; axis <= WIDTH; axis++)
        cells *= extent_in(job, axis, operand);
    return cells;
}

static int64_t cells_in_window(const PoolJob *job)
{
    const Slab slab = tms_whole_slab(job);
    return tms_window_cells(job, &slab);
}

// Whether sliding windows cost less than so many loads of a lane for each output.
static bool is_better_slid(const Planner *planner, const PoolJob *job, int64_t loads)
{
    enum { LOADS_TO_READ = 32, LOADS_TO_WRITE = 128 }; // what a cell costs there
    double ratio = (double)count_cells(job, POOL_X) / (double)count_cells(job, POOL_Y);
    return (double)loads > LOADS_TO_READ * ratio + LOADS_TO_WRITE &&
           tms_pool_fit_cpu_sliding(planner, job) != UNFIT;
}

// `axis` is the one that the lanes lie along. See cpu_cells.h.
static void plan_in_lanes(Planner *planner, PoolJob job, int axis, KernelKey key, Chunk chunk)
{
    enum { TWO_TO_23 = 0x4b000000 };
    PoolParams *params = &job.params;
    params->channels_last = axis == CHANNEL;
    params->cell_kind = job.dtype == TAMIS_F32   ? CELLS_F32
                        : job.dtype == TAMIS_F16 ? CELLS_F16
                        : job.cell_bytes == 2    ? CELLS_SHORTS
                                                 : CELLS_BYTES;
    if (!is_among(job.dtype, FLOAT_TYPES))
        params->cell_flip =
            TWO_TO_23 | (is_among(job.dtype, UNSIGNED_TYPES) ? 0 : 1u << (8 * job.cell_bytes - 1));
    tms_pool_plan_chunks(planner, &job, key, chunk);
}

static KernelKey form_of(const KernelCode *code, bool is_plain)
{
    return (KernelKey){.code = code, .constants[SPEC_CELL_BYTES] = is_plain ? 4 : 0};
}

// ---- A lane for each plane, where that is one window ----

static bool has_inner_channels(const PoolJob *job)
{
    const Dim *channel = &job->outputs.dims[CHANNEL];
    return channel->size > 1 &&
           (channel->strides[POOL_X] < job->outputs.dims[WIDTH].strides[POOL_X] ||
            job->windows[2].size == 1);
}

Fit tms_pool_fit_cpu_global(const Planner *planner, const void *data)
{
    const PoolJob *job = data;
    const WindowAxis *windows = job->windows;
    if (!fits_f32_lanes(job) || !tms_is_global(&windows[0]) || !tms_is_global(&windows[1]) ||
        !tms_is_global(&windows[2]) || !tms_pool_has_at_most(planner, job, INT32_MAX))
        return UNFIT;
    int64_t pieces = windows[0].size * windows[1].size * divide_up(windows[2].size, CPU_PIECE);
    if (pieces > (int64_t)CPU_PIECES * CPU_PIECES ||
        windows[2].size > 32 * (int64_t)CPU_CHAIN * CPU_CHAIN)
        return UNFIT;
    bool suits_channels = has_inner_channels(job) && job->outputs.dims[CHANNEL].size >= LANES;
    return suits_channels && !tms_pools_whole_runs(job) ? POSSIBLE : PREFERRED;
}

void tms_pool_plan_cpu_global(Planner *planner, const void *data)
{
    enum { ITEM_CELLS = 8192 };
    const PoolJob *job = data;
    int64_t planes = divide_up(ITEM_CELLS, cells_in_window(job));
    bool is_plain = job->dtype == TAMIS_F32 && tms_pools_whole_runs(job);
    plan_in_lanes(planner, *job, CHANNEL, form_of(&tms_kernel_pool_cpu_global, is_plain),
                  (Chunk){planes > 1 ? round_up(planes, LANES) : 1, 1, 1});
}

// ---- A lane for each channel ----

Fit tms_pool_fit_cpu_channels(const Planner *planner, const void *data)
{
    const PoolJob *job = data;
    if (!fits_f32_lanes(job) || !(has_inner_channels(job) || is_adjacent(job, CHANNEL, POOL_X)) ||
        !tms_pool_has_at_most(planner, job, (int64_t)CPU_CHAIN * CPU_CHAIN))
        return UNFIT;
    int64_t idle = divide_up(LANES, job->outputs.dims[CHANNEL].size);
    return is_better_slid(planner, job, idle * cells_in_window(job)) ? POSSIBLE : PREFERRED;
}

void tms_pool_plan_cpu_channels(Planner *planner, const void *data)
{
    const PoolJob *job = data;
    bool is_large = !tms_pool_is_small(planner, job);
    KernelKey key = form_of(&tms_kernel_pool_cpu_channels, job->dtype == TAMIS_F32 &&
                                                               is_adjacent(job, CHANNEL, POOL_X) &&
                                                               is_adjacent(job, CHANNEL, POOL_Y));
    key.constants[SPEC_FORM] = is_large && job->mode == MODE_AVERAGE ? FORM_IN_BLOCKS : FORM_PLAIN;
    plan_in_lanes(planner, *job, CHANNEL, key, is_large ? (Chunk){32, 1, 1} : (Chunk){512, 1, 16});
}

// ---- A lane for each column ----

// Columns of the line that are left for strides, after one window and the vectors that overrun.
static int64_t spare_columns(const WindowAxis *width)
{
    return CPU_LINE - 32 - ((width->taps - 1) * width->dilation + 1);
}

// At a stride of 1, a dense row of pixels is one line, in which a window's cells are a pixel apart.
static bool join_channels_to_rows(PoolJob *job)
{
    Dim *channel = &job->outputs.dims[CHANNEL], *column = &job->outputs.dims[WIDTH];
    WindowAxis *width = &job->windows[2];
    int64_t pixel = max64(channel->size, 1);
    for (int operand = POOL_X; operand <= POOL_Y; operand++) {
        if (channel->strides[operand] != 1 || column->strides[operand] != pixel)
            return false;
    }
    if (job->index_bytes || width->taps == 0 || width->stride != 1 || width->outputs == 1 ||
        saturating_multiply(width->taps * width->dilation, pixel) > CPU_LINE / 2 ||
        (width->pad_begin + width->size + width->pad_end) * pixel > INT32_MAX)
        return false;
    *column = (Dim){column->size * pixel, {1, 1}};
    *channel = (Dim){1};
    width->size *= pixel;
    width->outputs = column->size;
    width->dilation *= pixel;
    width->pad_begin *= pixel;
    width->pad_end *= pixel;
    PoolWindows *windows = &job->params.windows[2];
    windows->size = (uint)width->size;
    windows->dilation = (uint)width->dilation;
    windows->pad = (uint)width->pad_begin;
    windows->counted_begin *= (uint)pixel;
    windows->counted_end *= (uint)pixel;
    return true;
}

// Of the rows that are pooled down into a line.
static int64_t rows_in_window(const PoolJob *job)
{
    Slab column = tms_whole_slab(job);
    column.end[2] = 1;
    return tms_window_cells(job, &column);
}

static bool suits_lines(const Planner *planner, const PoolJob *job)
{
    // It pools down and then across, so a chain of additions is as long as those two together.
    const WindowAxis *width = &job->windows[2];
    bool has_short_chains = width->taps > 0 && rows_in_window(job) <= LONGEST_CHAIN - width->taps;
    return fits_f32_lanes(job) &&
           tms_pool_has_at_most(planner, job, has_short_chains ? INT32_MAX : LONGEST_CHAIN) &&
           (width->taps > 0 ? spare_columns(width) >= 0
                            : max64(width->size, width->outputs) <= CPU_LINE);
}

Fit tms_pool_fit_cpu_planes(const Planner *planner, const void *data)
{
    enum { MANY_CELLS = 20 };
    PoolJob job = *(const PoolJob *)data;
    int64_t channels = job.outputs.dims[CHANNEL].size;
    bool suits_channels = has_inner_channels(&job) &&
                          tms_pool_fit_cpu_channels(planner, &job) != UNFIT &&
                          (channels >= LANES || job.windows[2].outputs < channels);
    bool is_joined = join_channels_to_rows(&job);
    if (!suits_lines(planner, &job))
        return UNFIT;
    if (suits_channels && !(is_joined && cells_in_window(&job) >= MANY_CELLS))
        return POSSIBLE;
    const WindowAxis *width = &job.windows[2];
    int64_t loads = rows_in_window(&job) * divide_up(width->size, width->outputs) + width->taps;
    int64_t idle = divide_up(LANES, width->size);
    return is_better_slid(planner, &job, idle * loads) ? POSSIBLE : PREFERRED;
}

// Cells that lie apart are slow to load. Where many windows read each, they are put together first.
static void make_rows_dense(Planner *planner, PoolJob *job)
{
    bool is_every_other = job->dtype == TAMIS_F32 && job->outputs.dims[WIDTH].strides[POOL_X] == 2;
    int64_t most_reads = is_every_other ? 16 : 4;
    int64_t cells = count_cells(job, POOL_X);
    const WindowAxis *deep = &job->windows[0], *down = &job->windows[1];
    if (is_adjacent(job, WIDTH, POOL_X) || cells * job->cell_bytes > planner->binding_room ||
        rows_in_window(job) * deep->outputs * down->outputs <= most_reads * deep->size * down->size)
        return;
    const Place dense = tms_take_scratch(planner, cells * job->cell_bytes);
    Space copy = {0};
    for (int axis = BATCH; axis <= WIDTH; axis++) {
        int64_t *stride = &job->outputs.dims[axis].strides[POOL_X];
        cells /= extent_in(job, axis, POOL_X);
        tms_space_append(
            &copy, (Dim){extent_in(job, axis, POOL_X), {[GATHER_X] = *stride, [GATHER_Y] = cells}});
        *stride = cells;
    }
    tms_plan_copy(planner, &copy, job->cell_bytes, job->x, dense);
    job->x = dense;
}

void tms_pool_plan_cpu_planes(Planner *planner, const void *data)
{
    PoolJob job = *(const PoolJob *)data;
    join_channels_to_rows(&job);
    make_rows_dense(planner, &job);
    const WindowAxis *width = &job.windows[2];
    Chunk band = {1, 1, width->outputs};
    int64_t cells = width->size;
    if (width->taps > 0) {
        band.columns = min64(spare_columns(width) / width->stride + 1, width->outputs);
        cells = (band.columns - 1) * width->stride + (width->taps - 1) * width->dilation + 1;
    }
    band.rows = min64(CPU_BAND / CPU_PITCH(cells), job.windows[1].outputs);
    band.channels = min64(CPU_BAND / CPU_PITCH(cells) / band.rows, job.outputs.dims[CHANNEL].size);
    bool is_plain = job.dtype == TAMIS_F32 && is_adjacent(&job, WIDTH, POOL_X) &&
                    is_adjacent(&job, WIDTH, POOL_Y) && width->taps > 0 && width->stride <= 2;
    KernelKey key = form_of(&tms_kernel_pool_cpu_planes, is_plain);
    key.constants[SPEC_STRIDE] = is_plain ? (uint32_t)width->stride : 0;
    plan_in_lanes(planner, job, WIDTH, key, band);
}
