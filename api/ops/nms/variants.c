// The algorithms that decide which candidates are kept, once they are in order.
#include "api/ops/nms/job.h"

#include "kernels.h"

static bool has_class_cap(const NmsJob *job)
{
    return job->params.max_per_class != STRUCK;
}

// The steps that one group may take in a launch while the rest of the device waits.
static int64_t serial_budget(const Planner *planner)
{
    return min64(tms_serial_budget(planner), 1 << 17);
}

static int64_t steps_per_pair(const NmsJob *job)
{
    bool is_rotated = job->kernel.constants[SPEC_ROTATED];
    if (job->precision == IN_F64)
        return is_rotated ? 48 : 8;
    return is_rotated ? 24 : 1;
}

// ---- Soft-NMS: a group picks one box after another ----

static uint32_t soft_group_size(const Planner *planner)
{
    return tms_group_size(planner, is_on_cpu(planner) ? 1 : 256);
}

static int64_t steps_per_pick(const Planner *planner, const NmsJob *job)
{
    return steps_per_pair(job) * divide_up(job->params.most_candidates, soft_group_size(planner)) +
           16;
}

// A CPU has no watchdog, but an interrupt ends a run only between launches.
static int64_t picks_per_round(const Planner *planner, const NmsJob *job)
{
    enum { CPU_STEPS = 1 << 25, MOST_CPU_ROUNDS = 1 << 12 };
    int64_t steps = steps_per_pick(planner, job);
    if (is_on_cpu(planner))
        return max64(CPU_STEPS / steps, job->params.max_kept / MOST_CPU_ROUNDS + 1);
    return max64(serial_budget(planner) / steps, 1);
}

static void add_picks(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    launch.kernel.code = NMS_KERNEL(job, soft);
    launch.kernel.group_size = soft_group_size(planner);
    launch.kernel.constants[SPEC_GROUPED] = 1;
    params.round_size = (uint)min64(picks_per_round(planner, job), params.max_kept);
    launch.steps = params.round_size * steps_per_pick(planner, job);
    for (; params.round_first < params.max_kept;
         params.round_first += params.round_size, params.round++)
        tms_add_launch(planner, launch, &params, sizeof params);
}

static Fit fit_soft(const Planner *planner, const void *job)
{
    (void)planner;
    return ((const NmsJob *)job)->params.is_soft ? PREFERRED : UNFIT;
}

static void plan_soft(Planner *planner, const void *data)
{
    const NmsJob *job = data;
    if (!is_on_cpu(planner) && steps_per_pick(planner, job) > tms_serial_budget(planner))
        PLAN_UNSUPPORTED(planner,
                         "soft-NMS has %" PRIu32
                         " candidates, but the device's limit is about %" PRId64,
                         job->params.most_candidates,
                         job->params.most_candidates * tms_serial_budget(planner) /
                             steps_per_pick(planner, job));
    int64_t rounds = divide_up(job->params.max_kept, picks_per_round(planner, job));
    tms_plan_nms_job(planner, job, &(Suppression){.rounds = rounds, .plan = add_picks});
}

// ---- The cpu family: one sweep over a grid ----

static void add_sweep(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    launch.kernel.code = NMS_KERNEL(job, cpu_sweep);
    launch.kernel.group_size = 1;
    launch.steps = 32 * (int64_t)params.most_candidates;
    tms_add_launch(planner, launch, &params, sizeof params);
}

// Ten padded arrays, as many buckets, and a count for each class.
static Suppression describe_sweep(const NmsJob *job)
{
    int64_t padded = job->params.most_candidates + INT64_C(8);
    return (Suppression){.rounds = 1,
                         .rest_words = 11 * padded + has_class_cap(job) * job->classes,
                         .plan = add_sweep};
}

static Fit fit_cpu_sweep(const Planner *planner, const void *data)
{
    const NmsJob *job = data;
    const Suppression sweep = describe_sweep(job);
    return !job->params.is_soft && tms_nms_work_fits(planner, job, &sweep) ? PREFERRED : UNFIT;
}

static void plan_cpu_sweep(Planner *planner, const void *job)
{
    const Suppression sweep = describe_sweep(job);
    tms_plan_nms_job(planner, job, &sweep);
}

// ---- The gpu family: rounds, each with the parallel tests and then the serial decisions ----

static void require_whole_words(Planner *planner)
{
    if (planner->limits.group_size < 32)
        PLAN_UNSUPPORTED(planner, "this needs groups of 32, but the device allows %" PRId64,
                         planner->limits.group_size);
}

// For each staged box: test_word() makes one pass to see whether it touches, and then the test.
static int64_t steps_per_staged(const NmsJob *job)
{
    return 1 + steps_per_pair(job);
}

static void add_overlap(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    enum { ENOUGH_KEPT_GROUPS = 32, BIN_STEPS = 512 };
    launch.kernel.code = NMS_KERNEL(job, overlap);
    launch.kernel.group_size = tms_group_size(planner, MATRIX_ROW);
    int64_t chunk = launch.kernel.group_size, strips = divide_up(params.round_size, chunk);
    int64_t chunks = divide_up(min64(params.round_first, params.max_kept), chunk);
    int64_t steps = chunks * chunk * steps_per_staged(job) * 9 / 8;
    int64_t for_budget = divide_up(steps, tms_serial_budget(planner));
    params.kept_groups = (uint)min64(chunks, max64(ENOUGH_KEPT_GROUPS, for_budget));
    params.bin_groups = params.has_bins && chunks > 0 ? BIN_SHARES * BIN_SHARES : 0;
    int64_t staged = max64(chunk * divide_up(chunks, max64(params.kept_groups, 1)), MATRIX_ROW);
    launch.steps = max64(staged * steps_per_pair(job), params.bin_groups ? BIN_STEPS : 0);
    launch.groups *= strips * (params.matrix_rows + params.kept_groups + params.bin_groups);
    tms_add_launch(planner, launch, &params, sizeof params);
}

static uint32_t walk_group_size(const Planner *planner)
{
    return tms_group_size(planner, planner->limits.shared_bytes > 16 << 10 ? 256 : 128);
}

// For one chunk of a round.
static int64_t walk_steps(const Planner *planner, const NmsJob *job)
{
    return steps_per_staged(job) * (min64(job->params.max_kept, MAX_WALK_KEPT) * 9 / 8 +
                                    3 * (int64_t)walk_group_size(planner));
}

// Where the cap keeps a round's list short, rounds grow: the first keeps the boxes that suppress
// most of the rest, and the output is usually full before the last.
static int64_t walk_round_size(const Planner *planner, const NmsJob *job, int64_t first)
{
    int64_t most =
        max64(serial_budget(planner) / walk_steps(planner, job), 1) * walk_group_size(planner);
    int64_t size =
        job->params.max_kept > MAX_WALK_KEPT ? MAX_WALK_KEPT : max64(8 * first, MAX_WALK_KEPT);
    return min64(min64(size, most), job->params.most_candidates - first);
}

static void add_walks(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    Launch walk = launch;
    walk.kernel.code = NMS_KERNEL(job, walk);
    walk.kernel.group_size = walk_group_size(planner);
    for (; params.round_first < params.most_candidates;
         params.round_first += params.round_size, params.round++) {
        params.round_size = (uint)walk_round_size(planner, job, params.round_first);
        add_overlap(planner, job, params, launch);
        // They read shared memory, so four follow each other in the time of one from a buffer.
        walk.steps =
            divide_up(params.round_size, walk.kernel.group_size) * walk_steps(planner, job) / 4;
        tms_add_launch(planner, walk, &params, sizeof params);
    }
}

static Fit fit_capped(const Planner *planner, const void *data)
{
    enum { FEW_KEPT = 512 };
    const NmsJob *job = data;
    (void)planner;
    if (job->params.is_soft)
        return UNFIT;
    bool saves_rounds =
        job->params.max_kept <= FEW_KEPT && job->params.most_candidates > 2 * MAX_NMS_TILE;
    return has_class_cap(job) || saves_rounds ? PREFERRED : POSSIBLE;
}

static void plan_capped(Planner *planner, const void *data)
{
    const NmsJob *job = data;
    require_whole_words(planner);
    Suppression walks = {.plan = add_walks};
    for (int64_t first = 0; first < job->params.most_candidates; walks.rounds++)
        first += walk_round_size(planner, job, first);
    tms_plan_nms_job(planner, job, &walks);
}

static int64_t tile_size(const Planner *planner, const NmsParams *params)
{
    int64_t tile = min64(MAX_NMS_TILE, 32 * (int64_t)tms_group_size(planner, 256));
    while (tile * tile / 8 > planner->binding_room / 4)
        tile /= 2;
    return clamp64(round_up(params->most_candidates, 32), 32, tile);
}

static void add_tiles(Planner *planner, const NmsJob *job, NmsParams params, Launch launch)
{
    Launch settle = launch;
    settle.kernel.code = &tms_kernel_nms_settle;
    settle.kernel.group_size = tms_group_size(planner, 256);
    params.round_size = (uint)tile_size(planner, &params);
    params.matrix_rows = (uint)divide_up(params.round_size, MATRIX_ROW);
    // A chain of rivals can take a turn for each word, in which half the boxes are still open.
    int64_t boxes_each = divide_up(params.round_size, settle.kernel.group_size);
    settle.steps = params.round_size / 32 * (32 + boxes_each * params.matrix_rows / 2);
    for (; params.round_first < params.most_candidates;
         params.round_first += params.round_size, params.round++) {
        add_overlap(planner, job, params, launch);
        tms_add_launch(planner, settle, &params, sizeof params);
    }
}

static Fit fit_tiles(const Planner *planner, const void *data)
{
    const NmsJob *job = data;
    (void)planner;
    return job->params.is_soft || has_class_cap(job) ? UNFIT : PREFERRED;
}

static void plan_tiles(Planner *planner, const void *data)
{
    const NmsJob *job = data;
    require_whole_words(planner);
    int64_t tile = tile_size(planner, &job->params);
    int64_t rounds = divide_up(job->params.most_candidates, tile);
    Suppression tiles = {.rounds = rounds,
                         .rest_words = 4 * divide_up(tile, MATRIX_ROW) * tile,
                         .plan = add_tiles,
                         .has_bins = true};
    tiles.has_bins =
        rounds > 1 && job->precision != IN_F64 && tms_nms_work_fits(planner, job, &tiles);
    tms_plan_nms_job(planner, job, &tiles);
}

const Variant tms_nms_variants[] = {
    {"soft", TAMIS_FAMILY_GPU, .fit = fit_soft, .plan = plan_soft, .is_built_ahead = true},
    {"cpu_sweep", TAMIS_FAMILY_CPU, .fit = fit_cpu_sweep, .plan = plan_cpu_sweep},
    {"capped", TAMIS_FAMILY_GPU, .fit = fit_capped, .plan = plan_capped},
    {"tiles", TAMIS_FAMILY_GPU, .fit = fit_tiles, .plan = plan_tiles},
    {0},
};
