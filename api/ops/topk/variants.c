// The algorithms for top-k of rows that fit the device's bindings.
#include "api/ops/topk/rows.h"

#include "kernels.h"

_Static_assert(sizeof(TopkParams) <= GLSL_PARAMS_BYTES, "the block must fit its slot");

static Region take_entries(Planner *planner, const Rows *rows, int64_t per_row)
{
    return tms_take_region(planner, rows->rows * per_row * entry_bytes(rows->job));
}

static void write_entries_to(Rows *step, Region entries, int64_t per_row)
{
    step->params.result = RESULT_ENTRIES;
    step->params.result_step = (uint)per_row;
    step->launch.bindings[RESULT] = entries;
    step->launch.bindings[INDICES] = (Region){0};
}

static void read_entries_from(Rows *step, Region entries, int64_t per_row)
{
    step->params.row_size = (uint)per_row;
    step->launch.kernel.constants[SPEC_FROM_ENTRIES] = 1;
    step->launch.bindings[SOURCE] = entries;
}

static uint32_t tile_group_size(const Planner *planner, const TopkJob *job)
{
    bool is_short = job->row_size <= 512 || (job->row_size <= 2048 && job->k <= 32);
    return tms_tile_group_size(planner, job->element_bytes, is_short ? 64 : 256);
}

// ---- An invocation for each row ----

enum { STEPS_TO_INSERT = 2 };

static Fit fit_lanes(const Planner *planner, const void *data)
{
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    if (job->k > MAX_KEPT || job->row_size > planner->limits.loop_budget / (MAX_KEPT + 4) ||
        job->row_size * STEPS_TO_INSERT > tms_serial_budget(planner))
        return UNFIT;

    bool fills_device = rows->rows >= 16 * job->row_size;
    return job->row_size <= 32 || (rows_are_adjacent(rows) && fills_device) ? PREFERRED : POSSIBLE;
}

static void plan_lanes(Planner *planner, const void *data)
{
    Rows step = *(const Rows *)data;
    uint32_t group_size = tms_group_size(planner, 128);
    step.launch.kernel.constants[SPEC_KEPT] = step.job->k == 1 ? 1 : MAX_KEPT;
    step.launch.steps = step.job->row_size * STEPS_TO_INSERT;
    add_step(planner, step, &tms_kernel_topk_lanes, group_size, divide_up(step.rows, group_size));
}

// ---- A subgroup for each row ----

// A group has a row for each 32 lanes. Narrower subgroups share those rows out.
static Fit fit_subgroups(const Planner *planner, const void *data)
{
    enum { LONGEST_ROW = 2048, ENOUGH_ROWS = 256 };
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    if (!planner->limits.has_subgroups || job->k > MAX_KEPT || job->row_size > LONGEST_ROW)
        return UNFIT;
    return rows->rows >= ENOUGH_ROWS ? PREFERRED : POSSIBLE;
}

static void plan_subgroups(Planner *planner, const void *data)
{
    Rows step = *(const Rows *)data;
    uint32_t group_size = tms_group_size(planner, 128);
    step.params.per_item = (uint)divide_up(group_size, 32);
    step.launch.kernel.constants[SPEC_KEPT] = step.job->k == 1 ? 1 : MAX_KEPT;
    step.launch.steps = (divide_up(step.job->row_size, 32) + step.job->k) * STEPS_TO_INSERT;
    add_step(planner, step, &tms_kernel_topk_subgroup_rows, group_size,
             divide_up(step.rows, step.params.per_item));
}

// ---- A group for each row, over levels of blocks where the row is long ----

// Candidates for each lane of the one group: of a row read whole, and of k blocks. These bound the
// work that is not spread over the device, and the loop passes if the tile overflows every time.
enum { DIRECT_PER_LANE = 32, CHOSEN_PER_LANE = 128, MIN_BLOCK_QUADS = 4, MAX_BLOCK_QUADS = 64 };

typedef struct {
    int count;
    int64_t sizes[MAX_LEVELS + 1]; // of a row on each level, from x up
    int64_t block_quads[MAX_LEVELS];
} Levels;

static bool find_levels(const TopkJob *job, int64_t group_size, Levels *levels)
{
    *levels = (Levels){.sizes = {job->row_size}};
    int64_t direct = DIRECT_PER_LANE * group_size;
    int64_t most_quads = min64(CHOSEN_PER_LANE * group_size / job->k / 4, MAX_BLOCK_QUADS);
    for (int64_t size = job->row_size; size > direct; size = levels->sizes[++levels->count]) {
        if (levels->count == MAX_LEVELS)
            return false;
        int64_t quads = divide_up(size, 4);
        int64_t block_quads = clamp64(divide_up(quads, direct / 2), MIN_BLOCK_QUADS, most_quads);
        levels->block_quads[levels->count] = block_quads;
        levels->sizes[levels->count + 1] = divide_up(quads, block_quads);
    }
    return true;
}

static Fit fit_select(const Planner *planner, const void *data)
{
    const TopkJob *job = ((const Rows *)data)->job;
    int64_t group_size = tile_group_size(planner, job);
    Levels levels;
    if (job->k > 2 * group_size || !find_levels(job, group_size, &levels))
        return UNFIT;
    return 4 * job->k <= job->row_size ? PREFERRED : POSSIBLE;
}

// If the tile overflows in every round, each still rules out all of it but k.
static int64_t select_steps(const TopkParams *params, int64_t group_size)
{
    int64_t tile = TILE_PER_LANE * group_size, k = params->k;
    int64_t candidates = params->level_count ? 4 * k * params->block_size : params->row_size;
    return (1 + divide_up(candidates, tile - 1 - k)) *
           (divide_up(candidates, group_size) +
            tms_tile_sort_steps(min64(candidates, tile), group_size));
}

static void plan_select(Planner *planner, const void *data)
{
    Rows whole = *(const Rows *)data;
    const TopkJob *job = whole.job;
    uint32_t group_size = tile_group_size(planner, job);
    Levels levels;
    find_levels(job, group_size, &levels);
    for (int level = 0; level < levels.count; level++)
        whole.params.blocks[level] = tms_divisor(levels.sizes[level + 1]);

    Rows reading[MAX_LEVELS + 1] = {whole};
    for (int level = 0; level < levels.count; level++) {
        int64_t blocks = levels.sizes[level + 1];
        Region bests = take_entries(planner, &whole, blocks);
        reading[level].params.level_count = (uint)level + 1;
        reading[level].params.block_size = (uint)levels.block_quads[level];
        Rows step = reading[level];
        write_entries_to(&step, bests, blocks);
        step.launch.steps = 4 * levels.block_quads[level];
        uint32_t block_group = tms_group_size(planner, 128);
        add_step(planner, step, &tms_kernel_topk_blocks, block_group,
                 divide_up(whole.rows * blocks, block_group));
        reading[level + 1] = whole;
        read_entries_from(&reading[level + 1], bests, blocks);
    }
    // The best k of each level choose the blocks to read on the level below.
    Region chosen = {0};
    for (int level = levels.count; level >= 0; level--) {
        Rows step = reading[level];
        step.launch.bindings[LIST] = chosen;
        if (level > 0) {
            chosen = take_entries(planner, &whole, job->k);
            write_entries_to(&step, chosen, job->k);
        }
        step.launch.steps = select_steps(&step.params, group_size);
        add_step(planner, step, &tms_kernel_topk_select, group_size, whole.rows);
    }
}

// ---- A bound from the best of many blocks, then a sort of what reaches it ----

// Groups for each row. With several blocks for each result, the bound is near the k-th best. An odd
// number keeps the winners of periodic data from all falling to a few groups.
static int64_t count_bound_groups(const TopkJob *job, int64_t group_size)
{
    enum { BLOCKS_PER_RESULT = 6, MOST_BLOCK_QUADS = 32 };
    return divide_up(max64(BLOCKS_PER_RESULT * job->k, job->row_size / 4 / MOST_BLOCK_QUADS),
                     group_size) |
           1;
}

static Fit fit_filter(const Planner *planner, const void *data)
{
    const TopkJob *job = ((const Rows *)data)->job;
    int64_t group_size = tms_tile_group_size(planner, job->element_bytes, 256);
    int64_t groups = count_bound_groups(job, group_size);
    if (group_size < 8 || 4 * groups * group_size > job->row_size ||
        groups > group_size * tms_serial_budget(planner) / 2)
        return UNFIT;
    return job->row_size > 2 * (int64_t)TILE_PER_LANE * group_size ? PREFERRED : POSSIBLE;
}

static void plan_filter(Planner *planner, const void *data)
{
    Rows whole = *(const Rows *)data;
    const TopkJob *job = whole.job;
    uint32_t group_size = tms_tile_group_size(planner, job->element_bytes, 256);
    int64_t groups = count_bound_groups(job, group_size), pitch = groups * (group_size + 1);
    whole.params.groups_per_list = (uint)groups;
    const Region bests = take_entries(planner, &whole, pitch);
    EntryLists lists = {.lists = whole.rows,
                        .room = job->row_size,
                        .k = job->k,
                        .length_pitch = 1,
                        .element_bytes = job->element_bytes};
    lists.entries = take_entries(planner, &whole, job->row_size);
    lists.lengths = tms_take_region(planner, 4 * whole.rows);

    Rows step = whole;
    write_entries_to(&step, bests, pitch);
    step.launch.bindings[INDICES] = lists.lengths;
    step.launch.steps = divide_up(job->row_size, groups * group_size) +
                        max64(tms_tile_sort_steps(group_size, group_size), groups / group_size);
    add_step(planner, step, &tms_kernel_topk_bound, group_size, whole.rows * groups);
    step.launch.bindings[LIST] = bests;
    step.launch.bindings[RESULT] = lists.entries;
    add_step(planner, step, &tms_kernel_topk_filter, group_size, whole.rows * groups);

    whole.launch.bindings[LIST] = tms_plan_sort_lists(planner, &lists);
    add_step(planner, whole, &tms_kernel_topk_list_results, group_size,
             divide_up(whole.rows * job->k, group_size));
}

// ---- Merge sort, with every run cut to k ----

enum { MERGE_PER_ITEM = 8 };

static int64_t entries_in_runs(const TopkJob *job, int64_t span)
{
    return job->row_size / span * min64(span, job->k) + min64(job->row_size % span, job->k);
}

static void plan_sort(Planner *planner, const void *data)
{
    const Rows *whole = data;
    const TopkJob *job = whole->job;
    uint32_t group_size = tile_group_size(planner, job);
    int64_t span = (int64_t)TILE_PER_LANE * group_size;
    Region lists[2] = {{0}};
    for (int64_t i = 0, run = span; i < 2 && run < job->row_size; i++, run *= 2)
        lists[i] = take_entries(planner, whole, entries_in_runs(job, run));

    Rows step = *whole;
    if (span < job->row_size)
        write_entries_to(&step, lists[0], entries_in_runs(job, span));
    step.launch.steps = TILE_PER_LANE + tms_tile_sort_steps(min64(span, job->row_size), group_size);
    add_step(planner, step, &tms_kernel_topk_sort_tiles, group_size,
             whole->rows * divide_up(job->row_size, span));

    group_size = tms_group_size(planner, 128);
    for (int from = 0; span < job->row_size; span *= 2, from = !from) {
        step = *whole;
        step.launch.bindings[LIST] = lists[from];
        step.params.run_span = (uint)span;
        step.params.list_pitch = (uint)entries_in_runs(job, span);
        step.params.per_item = MERGE_PER_ITEM;
        step.launch.steps = 2 * MERGE_PER_ITEM + log2_up(min64(span, job->k));
        if (2 * span < job->row_size)
            write_entries_to(&step, lists[!from], entries_in_runs(job, 2 * span));
        int64_t items = whole->rows * divide_up(job->row_size, 2 * span) *
                        divide_up(min64(2 * span, job->k), MERGE_PER_ITEM);
        add_step(planner, step, &tms_kernel_topk_merge, group_size, divide_up(items, group_size));
    }
}

const Variant tms_topk_variants[] = {
    {"cpu_columns", TAMIS_FAMILY_CPU, .fit = tms_topk_fit_cpu_columns,
     .plan = tms_topk_plan_cpu_columns},
    {"cpu_short", TAMIS_FAMILY_CPU, .fit = tms_topk_fit_cpu_short, .plan = tms_topk_plan_cpu_short},
    {"cpu_select", TAMIS_FAMILY_CPU, .fit = tms_topk_fit_cpu_select,
     .plan = tms_topk_plan_cpu_select},
    {"lanes", TAMIS_FAMILY_GPU, .fit = fit_lanes, .plan = plan_lanes},
    {"subgroups", TAMIS_FAMILY_GPU, .fit = fit_subgroups, .plan = plan_subgroups},
    {"select", TAMIS_FAMILY_GPU, .fit = fit_select, .plan = plan_select},
    {"filter", TAMIS_FAMILY_GPU, .fit = fit_filter, .plan = plan_filter},
    {"sort", TAMIS_FAMILY_GPU, .plan = plan_sort},
    {0},
};

void tms_plan_topk_rows(Planner *planner, const TopkJob *job)
{
    int64_t result_span = (job->k - 1) * job->result_step + 1;
    const Footprint footprints[] = {
        tms_footprint(&job->rows, TOPK_X, job->element_bytes, (job->row_size - 1) * job->step + 1),
        tms_footprint(&job->rows, TOPK_RESULT, job->element_bytes, result_span),
        tms_footprint(&job->rows, TOPK_RESULT, job->index_bytes, result_span),
        tms_dense_footprint(&job->rows, job->row_size * entry_bytes(job)),
    };
    Tiling tile = tms_tiling(&job->rows, footprints, COUNT_OF(footprints), planner->binding_room);
    int64_t scratch_used = planner->scratch_used;
    do {
        Rows rows = {
            .job = job,
            .rows = tms_tile_size(&tile),
            .params =
                {
                    .key = job->key,
                    .rows = (uint)tms_tile_size(&tile),
                    .row_size = (uint)job->row_size,
                    .step = (uint)job->step,
                    .k = (uint)job->k,
                    .result = (uint)(job->index_bytes / 4),
                    .result_step = (uint)job->result_step,
                    .first_index_low = (uint)job->first_index,
                    .first_index_high = (uint)(job->first_index >> 32),
                },
            .launch =
                {
                    .kernel.constants[SPEC_ELEMENT_BYTES] = (uint32_t)job->element_bytes,
                    .bindings =
                        {
                            [SOURCE] = tms_tile_region(&tile, &footprints[0], job->x),
                            [RESULT] = tms_tile_region(&tile, &footprints[1], job->values),
                            [INDICES] = tms_tile_region(&tile, &footprints[2], job->indices),
                        },
                },
        };
        rows.params.walk_rank = tms_tile_walk(&tile, &job->rows, rows.params.walk);
        tms_plan_variant(planner, tms_topk_variants, &rows);
        planner->scratch_used = scratch_used;
    } while (tms_next_tile(planner, &tile));
}
