// The algorithms for pooling.
#include "api/ops/pool/job.h"

#include "kernels.h"

static void plan_small(Planner *planner, const PoolJob *job, KernelKey key, Chunk chunk)
{
    key.constants[SPEC_CELL_BYTES] = (uint32_t)job->cell_bytes;
    tms_pool_plan_chunks(planner, job, key, chunk);
}

// ---- An invocation for a strip of small windows ----

// Padding matters only to the columns of a quad.
static int64_t strip_pad(const PoolJob *job)
{
    return job->params.channels_last ? 0 : job->windows[2].pad_begin;
}

// Whether every window has a cell of the input. With dilation it may be so unseen.
static bool has_no_empty_window(const WindowAxis *axis)
{
    return axis->taps == 0 || (axis->dilation == 1 && axis->pad_begin < axis->taps &&
                               (axis->outputs - 1) * axis->stride < axis->pad_begin + axis->size);
}

static bool suits_a_strip(const PoolJob *job)
{
    const WindowAxis *down = &job->windows[1], *across = &job->windows[2];
    return across->taps >= 2 && across->taps <= 3 && across->stride <= 2 &&
           down->taps == across->taps && down->stride == across->stride &&
           has_no_empty_window(across) && has_no_empty_window(down) &&
           has_no_empty_window(&job->windows[0]) &&
           strip_pad(job) <= min64(1, across->taps - across->stride) && down->size < 1 << 27;
}

static Fit fit_strips(const Planner *planner, const void *data)
{
    const PoolJob *job = data;
    if (!tms_pool_is_small(planner, job) || !suits_a_strip(job) ||
        (job->mode == MODE_MAX_INDEXED && job->windows[0].taps != 1) ||
        (job->mode != MODE_MAX && planner->limits.has_few_registers))
        return UNFIT;
    // With channels last a strip is one column wide, and would read each cell for three strips.
    return job->params.channels_last && job->windows[2].stride == 1 ? POSSIBLE : PREFERRED;
}

static void plan_strips(Planner *planner, const void *data)
{
    const PoolJob *job = data;
    uint32_t channels_last = job->params.channels_last;
    int64_t outputs = job->windows[1].outputs;
    int64_t rows = divide_up(outputs, divide_up(outputs, 8 / job->windows[1].stride));
    const KernelKey key = {
        .code = &tms_kernel_pool_strips,
        .constants = {[SPEC_FORM] =
                          form_of_layout(job) + (job->windows[0].taps == 1 ? 0 : FORM_DEEP),
                      [SPEC_TAPS] = (uint32_t)job->windows[2].taps,
                      [SPEC_STRIDE] = (uint32_t)job->windows[2].stride,
                      [SPEC_PAD] = (uint32_t)strip_pad(job)},
    };
    plan_small(planner, job, key, channels_last ? (Chunk){4, rows, 1} : (Chunk){1, rows, 4});
}

// ---- An invocation for each window ----

static Fit fit_windows(const Planner *planner, const void *data)
{
    enum { FEW_CELLS = 32, MANY_OUTPUTS = 1 << 16 };
    const PoolJob *job = data;
    if (!tms_pool_is_small(planner, job))
        return UNFIT;
    // Lanes that each read a wide row of their own do not coalesce.
    const Slab slab = tms_whole_slab(job);
    const WindowAxis *width = &job->windows[2];
    bool coalesces = job->params.channels_last || width->size / width->outputs <= 8;
    bool fills_device = tms_space_size(&job->outputs) >= MANY_OUTPUTS;
    return tms_window_cells(job, &slab) <= FEW_CELLS || (coalesces && fills_device) ? PREFERRED
                                                                                    : POSSIBLE;
}

static void plan_windows(Planner *planner, const void *data)
{
    const PoolJob *job = data;
    uint32_t channels_last = job->params.channels_last;
    plan_small(
        planner, job,
        (KernelKey){.code = &tms_kernel_pool_windows, .constants[SPEC_FORM] = form_of_layout(job)},
        channels_last ? (Chunk){4, 1, 1} : (Chunk){1, 1, 4 / job->cell_bytes});
}

// ---- A group for some whole planes ----

static Space planes_of(const PoolJob *job)
{
    Space planes = {0};
    tms_space_append(&planes, job->outputs.dims[BATCH]);
    tms_space_append(&planes, job->outputs.dims[CHANNEL]);
    return planes;
}

static Fit fit_planes(const Planner *planner, const void *data)
{
    enum { LEAST_CELLS = 8, MOST_SHARED_BYTES = 16 << 10 };
    const PoolJob *job = data;
    const Space planes = planes_of(job);
    const WindowAxis *cells = &job->windows[2];
    bool is_dense =
        planes.rank == 0 || (planes.rank == 1 && planes.dims[0].strides[POOL_X] == cells->size);
    if (job->cell_bytes == 8 || !tms_pools_whole_runs(job) || !is_dense ||
        cells->size > STAGED_CELLS - 3 ||
        cells->size > (int64_t)LONGEST_CHAIN * planner->limits.group_size / 2 ||
        cells->size * job->cell_bytes > planner->binding_room / 2 ||
        planner->limits.shared_bytes < MOST_SHARED_BYTES)
        return UNFIT;
    return cells->size >= LEAST_CELLS && !is_on_cpu(planner) ? PREFERRED : POSSIBLE;
}

static void plan_planes(Planner *planner, const void *data)
{
    enum { ENOUGH_GROUPS = 256, WIDEST_TEAM = 32 };
    const PoolJob *job = data;
    const Slab slab = tms_whole_slab(job);
    uint32_t group_size = tms_group_size(planner, 128);
    int64_t size = job->windows[2].size;
    Tiling tile = tms_pool_tiling(planner, job, &slab, 0);
    // A tile's planes must follow each other too.
    if (tile.step[CHANNEL] < tile.shape[CHANNEL])
        tile.step[BATCH] = tile.extent[BATCH] = 1;
    do {
        PoolStep step = tms_pool_step(job, &tile, &slab, (Chunk){1, 1, 1});
        int64_t planes = clamp64(step.params.items / ENOUGH_GROUPS, 1,
                                 min64((STAGED_CELLS - 3) / size, group_size));
        int64_t team = min64(power_of_two_above(divide_up(group_size, planes)),
                             min64(WIDEST_TEAM, group_size));
        step.params.team = (uint)team;
        step.params.team_shift = (uint)log2_up(team);
        step.params.per_group = (uint)min64(planes, group_size / team);
        step.launch.kernel.code = &tms_kernel_pool_planes;
        step.launch.kernel.group_size = group_size;
        step.launch.groups = divide_up(step.params.items, step.params.per_group);
        step.launch.steps = STAGED_CELLS / 4 / group_size + size / team + team;
        tms_add_launch(planner, step.launch, &step.params, sizeof step.params);
    } while (tms_next_tile(planner, &tile));
}

// ---- A team for each window, or for each part of one ----

typedef struct {
    int64_t team, part_cells, parts;
} Teams;

static Teams choose_teams(const PoolJob *job, int64_t cells, int64_t group_size)
{
    enum { LEAST_CHAIN = 8, MOST_CHAIN = 256, ENOUGH_LANES = 1 << 17, WIDEST_ACCESS = 32 };
    // With channels last, enough lanes are left side by side to read whole cache lines.
    int64_t channels = job->params.channels_last ? job->outputs.dims[CHANNEL].size : 1;
    int64_t abreast = min64(power_of_two_above(channels), WIDEST_ACCESS);
    Teams teams;
    teams.team =
        clamp64(power_of_two_above(cells) / LEAST_CHAIN, 1, max64(group_size / abreast, 1));
    // The second launch can combine only so many parts, which outranks that.
    if (cells / (teams.team * MOST_CHAIN) > MOST_CHAIN * group_size)
        teams.team = group_size;
    int64_t for_lanes = divide_up(ENOUGH_LANES, teams.team * tms_space_size(&job->outputs));
    int64_t chain =
        clamp64(divide_up(cells, teams.team * for_lanes), 4 * (int64_t)LEAST_CHAIN, MOST_CHAIN);
    teams.part_cells = teams.team * chain;
    teams.parts = divide_up(cells, teams.part_cells);
    return teams;
}

static const KernelCode *choose_reduce(const PoolJob *job)
{
    if (job->cell_bytes < 8)
        return &tms_kernel_pool_reduce;
    return job->mode == MODE_AVERAGE ? &tms_kernel_pool_reduce_f64 : &tms_kernel_pool_reduce_wide;
}

static void add_reduce(Planner *planner, const PoolJob *job, PoolStep step, uint32_t group_size,
                       Teams teams)
{
    step.params.team = (uint)teams.team;
    step.params.parts = (uint)teams.parts;
    step.params.part_cells = (uint)teams.part_cells;
    step.launch.steps = divide_up(teams.part_cells, teams.team);
    step.launch.kernel.code = choose_reduce(job);
    step.launch.kernel.group_size = group_size;
    step.launch.groups = divide_up(step.params.items * teams.parts * teams.team, group_size);
    tms_add_launch(planner, step.launch, &step.params, sizeof step.params);
}

static Slab slab_of(const Tiling *slabs)
{
    Slab slab;
    for (int i = 0; i < 3; i++) {
        slab.begin[i] = slabs->origin[i];
        slab.end[i] = slabs->origin[i] + slabs->extent[i];
    }
    return slab;
}

// One slab, unless a single window spreads over too much of x to be bound.
static Tiling find_slabs(const Planner *planner, const PoolJob *job)
{
    Space plane = {.rank = 3};
    for (int i = 0; i < 3; i++)
        plane.dims[i] = (Dim){job->windows[i].size, {job->outputs.dims[DEPTH + i].strides[POOL_X]}};
    const Footprint x = tms_footprint(&plane, POOL_X, job->cell_bytes, 1);
    const Slab whole = tms_whole_slab(job);
    bool fits = tms_window_bytes(job, &whole) <= planner->binding_room / 4 * 3;
    return tms_tiling(&plane, &x, fits ? 0 : 1, planner->binding_room / 2);
}

static void plan_reduce(Planner *planner, const void *data)
{
    const PoolJob *job = data;
    const Chunk one_output = {1, 1, 1};
    uint32_t group_size = tms_group_size(planner, 256);
    Tiling slabs = find_slabs(planner, job);
    const Slab largest = slab_of(&slabs);
    int64_t cells = tms_window_cells(job, &largest);
    Teams teams = choose_teams(job, cells, group_size);
    int64_t partials = teams.parts;
    for (int i = 0; i < 3; i++)
        partials = saturating_multiply(partials, divide_up(slabs.shape[i], slabs.step[i]));
    if (cells > INT32_MAX || partials > (int64_t)LONGEST_CHAIN * group_size) {
        const Slab whole = tms_whole_slab(job);
        tms_refuse_window(planner, tms_window_cells(job, &whole),
                          min64(INT32_MAX, teams.part_cells * LONGEST_CHAIN * group_size));
        return;
    }

    int64_t scratch_used = planner->scratch_used;
    Tiling tile = tms_pool_tiling(planner, job, &largest, partials > 1 ? partials : 0);
    do {
        PoolStep last = tms_pool_step(job, &tile, &largest, one_output);
        if (partials == 1) {
            add_reduce(planner, job, last, group_size, teams);
            continue;
        }
        int64_t bytes =
            last.launch.bindings[1].size / job->cell_bytes * partials * partial_bytes(job);
        const Region pooled = tms_take_region(planner, bytes);
        planner->scratch_used = scratch_used;
        uint first_part = 0;
        do {
            const Slab slab = slab_of(&slabs);
            PoolStep step = tms_pool_step(job, &tile, &slab, one_output);
            step.params.partial_pitch = (uint)partials;
            step.params.first_part = first_part;
            step.launch.bindings[1] = pooled;
            step.launch.bindings[2] = (Region){0};
            add_reduce(planner, job, step, group_size, teams);
            first_part += (uint)teams.parts;
        } while (tms_next_tile(planner, &slabs));
        last.launch.bindings[0] = pooled;
        last.launch.kernel.constants[SPEC_FORM] = FORM_FROM_PARTIALS;
        add_reduce(planner, job, last, group_size,
                   (Teams){.team = clamp64(power_of_two_above(partials) / 4, 1, group_size),
                           .part_cells = partials,
                           .parts = 1});
    } while (tms_next_tile(planner, &tile));
}

// ---- A global average as a product with a vector of ones ----

// Never preferred: it pays only on GPUs that CLBlast is tuned for, and it compiles as it first
// runs.
static Fit fit_gemv(const Planner *planner, const void *data)
{
    const PoolJob *job = data;
    const Space planes = planes_of(job);
    int64_t size = job->windows[2].size;
    bool is_matrix =
        planes.rank == 0 || (planes.rank == 1 && planes.dims[0].strides[POOL_X] >= size);
    return planner->limits.has_gemv && job->mode == MODE_AVERAGE && job->dtype == TAMIS_F32 &&
                   tms_pools_whole_runs(job) && is_matrix && tms_pool_is_small(planner, job)
               ? POSSIBLE
               : UNFIT;
}

static void plan_gemv(Planner *planner, const void *data)
{
    enum { ONE = 0x3f800000 };
    const PoolJob *job = data;
    const Space planes = planes_of(job);
    int64_t size = job->windows[2].size;
    const Place ones = tms_take_scratch(planner, 4 * size);
    tms_plan_fill(planner, ones, size, ONE);
    tms_plan_fill(planner, output_place(0), tms_space_size(&planes), 0);
    const Footprint footprints[] = {tms_footprint(&planes, POOL_X, 4, size),
                                    tms_footprint(&planes, POOL_Y, 4, 1)};
    Tiling tile = tms_tiling(&planes, footprints, 2,
                             min64(planner->binding_room, planner->limits.batch_steps));
    do {
        int64_t rows = tms_tile_size(&tile);
        const GemvParams params = {(uint32_t)rows, (uint32_t)size,
                                   (uint32_t)(rows > 1 ? planes.dims[0].strides[POOL_X] : size),
                                   1 / (float)size};
        const Launch launch = {
            .kind = LAUNCH_GEMV,
            .kernel.group_size = 1,
            .groups = 1,
            .steps = divide_up(rows * size, BUSY_LANES),
            .bindings = {tms_tile_region(&tile, &footprints[0], input_place(0)),
                         region_at(ones, 4 * size),
                         tms_tile_region(&tile, &footprints[1], output_place(0))},
        };
        tms_add_launch(planner, launch, &params, sizeof params);
    } while (tms_next_tile(planner, &tile));
    // The library sums before it scales.
    plan_small(planner, job,
               (KernelKey){.code = &tms_kernel_pool_windows, .constants[SPEC_FORM] = FORM_MENDING},
               (Chunk){1, 1, 1});
}

const Variant tms_pool_variants[] = {
    {"clblast_gemv", TAMIS_FAMILY_LIBRARY, .fit = fit_gemv, .plan = plan_gemv},
    {"cpu_global", TAMIS_FAMILY_CPU, .fit = tms_pool_fit_cpu_global,
     .plan = tms_pool_plan_cpu_global},
    {"cpu_planes", TAMIS_FAMILY_CPU, .fit = tms_pool_fit_cpu_planes,
     .plan = tms_pool_plan_cpu_planes},
    {"cpu_channels", TAMIS_FAMILY_CPU, .fit = tms_pool_fit_cpu_channels,
     .plan = tms_pool_plan_cpu_channels},
    {"cpu_sliding", TAMIS_FAMILY_CPU, .fit = tms_pool_fit_cpu_sliding,
     .plan = tms_pool_plan_passes},
    {"strips", TAMIS_FAMILY_GPU, .fit = fit_strips, .plan = plan_strips},
    {"planes", TAMIS_FAMILY_GPU, .fit = fit_planes, .plan = plan_planes},
    {"tiles", TAMIS_FAMILY_GPU, .fit = tms_pool_fit_tiles, .plan = tms_pool_plan_tiles},
    {"passes", TAMIS_FAMILY_GPU, .fit = tms_pool_fit_passes, .plan = tms_pool_plan_passes},
    {"windows", TAMIS_FAMILY_GPU, .fit = fit_windows, .plan = plan_windows},
    {"reduce", TAMIS_FAMILY_GPU, .plan = plan_reduce},
    {0},
};
