// The cpu family's algorithms for top-k.
#include "api/ops/topk/rows.h"

#include "kernels.h"

static int64_t kept_for(int64_t k)
{
    return k <= 2 ? k : MAX_KEPT;
}

Fit tms_topk_fit_cpu_columns(const Planner *planner, const void *data)
{
    enum { FEW_STEPS = 160, STEPS_TO_LOAD = 4 };
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    (void)planner;
    bool is_short =
        job->rows.rank > 0 && job->row_size * (STEPS_TO_LOAD + kept_for(job->k)) <= FEW_STEPS;
    if (job->element_bytes == 8 || job->k > MAX_KEPT || !(is_short || rows_are_adjacent(rows)))
        return UNFIT;
    return rows->params.walk[0].size.value >= 8 ? PREFERRED : POSSIBLE;
}

void tms_topk_plan_cpu_columns(Planner *planner, const void *data)
{
    Rows step = *(const Rows *)data;
    int64_t abreast = step.params.walk[0].size.value;
    int64_t even = round_up(
        tms_cpu_batch(planner, step.rows, step.job->row_size * step.job->element_bytes), 64);
    step.params.per_item = (uint)min64(even, rows_are_adjacent(&step) ? MAX_CPU_COLUMNS : 64);
    step.launch.kernel.constants[SPEC_KEPT] = (uint32_t)kept_for(step.job->k);
    step.launch.steps = tms_cpu_steps(4 * step.job->row_size * step.params.per_item * step.job->k);
    add_step(planner, step, &tms_kernel_topk_cpu_columns, 1,
             step.rows / abreast * divide_up(abreast, step.params.per_item));
}

// A work-item's scratch: some keys, a vector of padding, and two lists of entries.
typedef struct {
    int64_t block_size, keys, survivor_room;
} CpuScratch;

static int64_t scratch_pitch(CpuScratch scratch)
{
    return round_up(scratch.keys + 8 + 4 * scratch.survivor_room, 32);
}

static int64_t scratch_bytes(const TopkJob *job, CpuScratch scratch)
{
    return scratch_pitch(scratch) * entry_bytes(job) / 2;
}

static bool has_room(const Planner *planner, const TopkJob *job, CpuScratch scratch)
{
    return scratch_bytes(job, scratch) <= planner->binding_room;
}

// Shares the rows out, and returns the number of work-items.
static int64_t give_scratch(Planner *planner, Rows *step, CpuScratch scratch)
{
    const TopkJob *job = step->job;
    int64_t bytes = scratch_bytes(job, scratch);
    int64_t per_item = max64(tms_cpu_batch(planner, step->rows, job->row_size * job->element_bytes),
                             divide_up(step->rows, planner->binding_room / bytes));
    int64_t work_items = divide_up(step->rows, per_item);
    step->launch.bindings[LIST] = tms_take_region(planner, work_items * bytes);
    step->params.per_item = (uint)per_item;
    step->launch.steps = per_item * (tms_cpu_steps(4 * job->row_size) + 16 * job->k + 64);
    step->params.block_size = (uint)scratch.block_size;
    step->params.work_pitch = (uint)scratch_pitch(scratch);
    step->params.survivor_room = (uint)scratch.survivor_room;
    return work_items;
}

// Three or four lanes for each result leave about an eighth more survivors than k.
static CpuScratch size_short_scratch(const TopkJob *job)
{
    int64_t vectors = min64(divide_up(3 * job->k, 8), divide_up(job->row_size, 8));
    return (CpuScratch){vectors, 8 * vectors, job->row_size};
}

Fit tms_topk_fit_cpu_short(const Planner *planner, const void *data)
{
    const TopkJob *job = ((const Rows *)data)->job;
    return job->row_size <= MAX_CPU_SHORT_ROW && has_room(planner, job, size_short_scratch(job))
               ? PREFERRED
               : UNFIT;
}

void tms_topk_plan_cpu_short(Planner *planner, const void *data)
{
    Rows step = *(const Rows *)data;
    int64_t work_items = give_scratch(planner, &step, size_short_scratch(step.job));
    add_step(planner, step, &tms_kernel_topk_cpu_short, 1, work_items);
}

// Balances the two costs that follow the scan: searching n / size block keys, and reading k blocks.
static CpuScratch size_select_scratch(const TopkJob *job)
{
    int64_t block_size = 16;
    while (block_size < 1024 && 2 * block_size * block_size * job->k <= job->row_size)
        block_size *= 2;
    // Whole blocks, the ties, and a vector more of ties.
    return (CpuScratch){block_size, divide_up(job->row_size, block_size),
                        min64(job->row_size, job->k * (block_size + 1) + 8)};
}

Fit tms_topk_fit_cpu_select(const Planner *planner, const void *data)
{
    const TopkJob *job = ((const Rows *)data)->job;
    return has_room(planner, job, size_select_scratch(job)) ? PREFERRED : UNFIT;
}

void tms_topk_plan_cpu_select(Planner *planner, const void *data)
{
    enum { SHARED_ROW_BYTES = 1 << 20 }; // below this, a second launch costs more than it saves
    Rows step = *(const Rows *)data;
    const TopkJob *job = step.job;
    const CpuScratch scratch = size_select_scratch(job);
    int64_t work_items = give_scratch(planner, &step, scratch);
    if (work_items == step.rows && step.rows < 2 * planner->limits.threads &&
        job->row_size * job->element_bytes >= SHARED_ROW_BYTES && scratch.keys > job->k) {
        step.params.has_block_keys = 1;
        Rows blocks = step;
        blocks.params.per_item =
            (uint)tms_cpu_batch(planner, scratch.keys, scratch.block_size * job->element_bytes);
        blocks.launch.steps = tms_cpu_steps(4 * scratch.block_size * blocks.params.per_item);
        add_step(planner, blocks, &tms_kernel_topk_cpu_blocks, 1,
                 step.rows * divide_up(scratch.keys, blocks.params.per_item));
    }
    add_step(planner, step, &tms_kernel_topk_cpu_select, 1, work_items);
}
