// The algorithms that decide which candidates are kept, once they are in order.
#include "api/ops/nms/job.h"

#include "kernels.h"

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
    enum { GPU_STEPS = 1 << 17, CPU_STEPS = 1 << 25, MOST_CPU_ROUNDS = 1 << 12 };
    int64_t steps = steps_per_pick(planner, job);
    if (is_on_cpu(planner))
        return max64(CPU_STEPS / steps, job->params.max_kept / MOST_CPU_ROUNDS + 1);
    return max64(min64(tms_serial_budget(planner), GPU_STEPS) / steps, 1);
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
    launch.kernel.constants[SPEC_GROUPED] |= job->precision == IN_F64; // which halves its forms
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

const Variant tms_nms_variants[] = {
    {"soft", TAMIS_FAMILY_GPU, .fit = fit_soft, .plan = plan_soft, .is_built_ahead = true},
    {"cpu_sweep", TAMIS_FAMILY_CPU, .fit = fit_cpu_sweep, .plan = plan_cpu_sweep},
    {"capped", TAMIS_FAMILY_GPU, .fit = tms_fit_nms_capped, .plan = tms_plan_nms_capped},
    {"tiles", TAMIS_FAMILY_GPU, .fit = tms_fit_nms_tiles, .plan = tms_plan_nms_tiles},
    {0},
};
