// The algorithms for top-k of rows that fit the device's bindings.
#include "api/ops/topk/rows.h"

#include "kernels.h"

_Static_assert(sizeof(TopkParams) <= PARAMS_ROOM, "the block must fit its slot");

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

static uint32_t small_group_size(const Planner *planner, const TopkJob *job)
{
    return tms_tile_group_size(planner, job->element_bytes,
                               clamp64(planner->limits.subgroup_size, 32, 64));
}

static uint32_t large_group_size(const Planner *planner, const TopkJob *job)
{
    return tms_tile_group_size(planner, job->element_bytes, 256);
}

// For the kernels that include quads.h. Elements of 64 bits are read one by one in any case.
static Rows reading_quads(const void *data)
{
    Rows rows = *(const Rows *)data;
    rows.launch.kernel.constants[SPEC_STRIDED] = rows.job->step != 1 && rows.job->element_bytes < 8;
    return rows;
}

// ---- An invocation for each row, or for four ----

enum { STEPS_TO_INSERT = 2 };

static bool fits_registers(const Planner *planner, const TopkJob *job, int64_t rows_each)
{
    return job->k <= MAX_KEPT && job->row_size <= planner->limits.loop_budget / (MAX_KEPT + 4) &&
           job->row_size * rows_each * STEPS_TO_INSERT <= tms_serial_budget(planner);
}

static Fit fit_columns(const Planner *planner, const void *data)
{
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    if (job->k > 2 || job->element_bytes == 8 || !rows_are_adjacent(rows) ||
        !fits_registers(planner, job, 4))
        return UNFIT;
    bool fills_device = rows->rows >= 64 * job->row_size && rows->params.walk[0].size.value >= 16;
    return fills_device ? PREFERRED : POSSIBLE;
}

static void plan_columns(Planner *planner, const void *data)
{
    Rows step = *(const Rows *)data;
    uint32_t group_size = tms_group_size(planner, 128);
    int64_t abreast = step.params.walk[0].size.value, items = divide_up(abreast, 4);
    step.params.parts = tms_divisor(items);
    step.launch.kernel.constants[SPEC_KEPT] = (uint32_t)step.job->k;
    step.launch.steps = step.job->row_size * step.job->k * STEPS_TO_INSERT;
    add_step(planner, step, &tms_kernel_topk_columns, group_size,
             divide_up(step.rows / abreast * items, group_size));
}

static Fit fit_lanes(const Planner *planner, const void *data)
{
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    if (!fits_registers(planner, job, 1))
        return UNFIT;
    bool fills_device = rows->rows >= 16 * job->row_size;
    return job->row_size <= 32 || (rows_are_adjacent(rows) && fills_device) ? PREFERRED : POSSIBLE;
}

static void plan_lanes(Planner *planner, const void *data)
{
    Rows step = *(const Rows *)data;
    uint32_t group_size = tms_group_size(planner, 128);
    step.launch.kernel.constants[SPEC_KEPT] = (uint32_t)power_of_two_above(step.job->k);
    step.launch.steps = step.job->row_size * STEPS_TO_INSERT;
    add_step(planner, step, &tms_kernel_topk_lanes, group_size, divide_up(step.rows, group_size));
}

// ---- A subgroup for each row ----

static Fit fit_subgroups(const Planner *planner, const void *data)
{
    enum { LONGEST_ROW = 2048, ENOUGH_ROWS = 256, FEW_INSERTIONS = 4096 };
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    if (!planner->limits.has_subgroups || job->k > MAX_KEPT || job->row_size > LONGEST_ROW)
        return UNFIT;
    bool inserts_little = job->row_size * power_of_two_above(job->k) <= FEW_INSERTIONS;
    return rows->rows >= ENOUGH_ROWS && inserts_little ? PREFERRED : POSSIBLE;
}

// Subgroups that turn out narrower or wider share a group's rows out.
static void plan_subgroups(Planner *planner, const void *data)
{
    Rows step = reading_quads(data);
    uint32_t group_size = tms_group_size(planner, 128);
    int64_t width = clamp64(planner->limits.subgroup_size, 8, 32);
    step.params.per_item = (uint)divide_up(group_size, width);
    step.launch.kernel.constants[SPEC_KEPT] = (uint32_t)power_of_two_above(step.job->k);
    step.launch.steps = (divide_up(step.job->row_size, width) + step.job->k) * STEPS_TO_INSERT;
    add_step(planner, step, &tms_kernel_topk_subgroup_rows, group_size,
             divide_up(step.rows, step.params.per_item));
}

// ---- A group for each row, over levels of blocks where the row is long ----

// For each lane of the one group: elements of a row that is read whole, entries of the top level,
// and members of k blocks. These bound the work that is not spread over the device.
enum { DIRECT_PER_LANE = 32, TOP_PER_LANE = 48, CHOSEN_PER_LANE = 128 };

typedef struct {
    uint32_t group_size;
    int count;
    int64_t sizes[MAX_LEVELS + 1]; // of a row on each level, from x up
} Levels;

// A block is whole batches of loads, and a level has at least two blocks for each result.
static int64_t count_blocks(const TopkJob *job, int64_t group_size, int64_t size)
{
    enum { IN_FLIGHT = 8, MOST_BLOCK_QUADS = 32, USUAL_BLOCKS = 2560 };
    int64_t quads = size / 4;
    int64_t most = min64(CHOSEN_PER_LANE * group_size / job->k / 4, quads / (2 * job->k));
    int64_t block_quads = round_up(divide_up(quads, USUAL_BLOCKS), IN_FLIGHT);
    return round_up(divide_up(quads, min64(block_quads, min64(most, MOST_BLOCK_QUADS))), 4);
}

static bool find_levels(const Planner *planner, const TopkJob *job, Levels *levels)
{
    int64_t small = small_group_size(planner, job);
    bool is_short = job->row_size <= DIRECT_PER_LANE * small && 2 * job->k <= small;
    *levels = (Levels){is_short ? (uint32_t)small : large_group_size(planner, job),
                       .sizes = {job->row_size}};
    int64_t lanes = levels->group_size;
    if (job->k > 2 * lanes || lanes < 8)
        return false;
    for (int64_t most = DIRECT_PER_LANE * lanes; levels->sizes[levels->count] > most;
         levels->count++) {
        if (levels->count == MAX_LEVELS)
            return false;
        levels->sizes[levels->count + 1] = count_blocks(job, lanes, levels->sizes[levels->count]);
        most = TOP_PER_LANE * lanes;
    }
    return true;
}

static int64_t quads_in_block(const Levels *levels, int level)
{
    return divide_up(levels->sizes[level] / 4, levels->sizes[level + 1]);
}

// If the survivors overflow in every round, each still rules out all of them but k.
static int64_t select_steps(const TopkJob *job, const Levels *levels)
{
    int64_t lanes = levels->group_size, room = SURVIVOR_ROOM(lanes), steps = 0;
    for (int level = 0; level <= levels->count; level++) {
        int64_t candidates = level < levels->count ? 4 * job->k * quads_in_block(levels, level)
                                                   : levels->sizes[level];
        steps +=
            (1 + divide_up(candidates, room - job->k)) *
            (divide_up(candidates, lanes) + tms_tile_sort_steps(min64(candidates, room), lanes));
    }
    return steps;
}

static Fit fit_select(const Planner *planner, const void *data)
{
    const TopkJob *job = ((const Rows *)data)->job;
    Levels levels;
    if (!find_levels(planner, job, &levels) ||
        select_steps(job, &levels) > tms_serial_budget(planner))
        return UNFIT;
    return 4 * job->k <= job->row_size ? PREFERRED : POSSIBLE;
}

static void add_blocks(Planner *planner, Rows step, const Levels *levels, int level)
{
    const Region all = step.launch.bindings[LIST];
    int64_t bytes = entry_bytes(step.job), blocks = step.rows * levels->sizes[level + 1];
    int64_t before = step.params.levels[level].at * bytes;
    write_entries_to(&step, region_at(place_after(place_of(all), before), blocks * bytes),
                     levels->sizes[level + 1]);
    step.launch.bindings[LIST].size = before;
    step.params.level_count = (uint)level + 1;
    step.launch.kernel.constants[SPEC_FROM_ENTRIES] = level > 0;
    step.launch.kernel.constants[SPEC_STRIDED] &= level == 0;
    step.launch.steps = 4 * quads_in_block(levels, level);
    uint32_t group_size = tms_group_size(planner, 128);
    add_step(planner, step, &tms_kernel_topk_blocks, group_size, divide_up(blocks, group_size));
}

static void plan_select(Planner *planner, const void *data)
{
    Rows step = reading_quads(data);
    const TopkJob *job = step.job;
    Levels levels;
    find_levels(planner, job, &levels);
    int64_t entries = 0;
    for (int level = 0; level < levels.count; level++) {
        step.params.levels[level] =
            (BlockLevel){tms_divisor(levels.sizes[level + 1]), (uint)entries,
                         (uint)quads_in_block(&levels, level)};
        entries += step.rows * levels.sizes[level + 1];
    }
    step.launch.bindings[LIST] = tms_take_region(planner, entries * entry_bytes(job));
    for (int level = 0; level < levels.count; level++)
        add_blocks(planner, step, &levels, level);
    step.params.level_count = (uint)levels.count;
    step.params.parts = tms_divisor(job->k);
    // Sorting seeds is worth it only where they are more than k, and fewer than the row.
    step.params.seeds = 2 * job->k <= levels.group_size                             ? 1
                        : job->row_size > SURVIVOR_ROOM((int64_t)levels.group_size) ? 4
                                                                                    : 0;
    step.launch.kernel.constants[SPEC_FROM_ENTRIES] = levels.count > 0;
    step.launch.steps = select_steps(job, &levels);
    add_step(planner, step, &tms_kernel_topk_select, levels.group_size, step.rows);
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

static uint32_t filter_group_size(const Planner *planner, const TopkJob *job)
{
    return tms_tile_group_size(planner, job->element_bytes, 128);
}

// Every block has a quad, and one binding takes the lists with their lengths.
static Fit fit_filter(const Planner *planner, const void *data)
{
    const Rows *rows = data;
    const TopkJob *job = rows->job;
    int64_t group_size = filter_group_size(planner, job);
    int64_t groups = count_bound_groups(job, group_size);
    if (group_size < 8 || groups * group_size >= job->row_size / 4 ||
        groups > group_size * tms_serial_budget(planner) / 2 ||
        rows->rows * (job->row_size * entry_bytes(job) + 4) + MAX_ALIGNMENT > planner->binding_room)
        return UNFIT;
    return job->row_size > INT64_C(2) * TILE_PER_LANE * large_group_size(planner, job) ? PREFERRED
                                                                                       : POSSIBLE;
}

static void add_list_results(Planner *planner, Rows step, const EntryLists *lists)
{
    const SortedRuns runs = tms_plan_sort_lists(planner, lists);
    int64_t begin = min64(runs.entries.offset, lists->lengths.offset);
    int64_t end =
        max64(runs.entries.offset + runs.entries.size, lists->lengths.offset + lists->lengths.size);
    uint32_t group_size = tms_group_size(planner, 128);
    const MergeShare share = tms_share_merge(planner, lists, runs.span, runs.count, group_size);
    step.params.lists_at = (uint)((runs.entries.offset - begin) / entry_bytes(step.job));
    step.params.lengths_at = (uint)(lists->lengths.offset - begin) / 4;
    step.params.run_span = (uint)runs.span;
    step.params.groups_per_list = (uint)share.groups;
    step.launch.bindings[LIST] = (Region){SLOT_SCRATCH, begin, end - begin};
    step.launch.steps = share.steps;
    add_step(planner, step, &tms_kernel_topk_list_results, group_size, step.rows * share.groups);
}

static void plan_filter(Planner *planner, const void *data)
{
    Rows step = reading_quads(data);
    const TopkJob *job = step.job;
    uint32_t group_size = filter_group_size(planner, job);
    int64_t groups = count_bound_groups(job, group_size), pitch = groups * (group_size + 1);
    step.params.groups_per_list = (uint)groups;
    const Region bests = take_entries(planner, &step, pitch);
    EntryLists lists = {.lists = step.rows,
                        .room = job->row_size,
                        .k = job->k,
                        .is_usually_short = true,
                        .length_pitch = 1,
                        .element_bytes = job->element_bytes};
    lists.entries = take_entries(planner, &step, job->row_size);
    lists.lengths = tms_take_region(planner, 4 * step.rows);

    write_entries_to(&step, bests, pitch);
    step.launch.bindings[INDICES] = lists.lengths;
    step.launch.steps =
        divide_up(job->row_size, groups * group_size) + max64(group_size / 4, groups / group_size);
    add_step(planner, step, &tms_kernel_topk_bound, group_size, step.rows * groups);
    step.launch.bindings[LIST] = bests;
    step.launch.bindings[RESULT] = lists.entries;
    add_step(planner, step, &tms_kernel_topk_filter, group_size, step.rows * groups);
    add_list_results(planner, *(const Rows *)data, &lists);
}

// ---- Merge sort, with every run cut to k ----

static int64_t entries_in_runs(const TopkJob *job, int64_t span)
{
    return job->row_size / span * min64(span, job->k) + min64(job->row_size % span, job->k);
}

static void plan_sort(Planner *planner, const void *data)
{
    const Rows *whole = data;
    const TopkJob *job = whole->job;
    uint32_t group_size = small_group_size(planner, job);
    if (job->row_size > (int64_t)TILE_PER_LANE * group_size)
        group_size = large_group_size(planner, job);
    const int64_t tile = (int64_t)TILE_PER_LANE * group_size;
    int64_t span = tile;
    Region lists[2] = {{0}};
    for (int64_t i = 0, run = span; i < 2 && run < job->row_size; i++, run *= 2)
        lists[i] = take_entries(planner, whole, entries_in_runs(job, run));

    Rows step = *whole;
    if (span < job->row_size)
        write_entries_to(&step, lists[0], entries_in_runs(job, span));
    step.launch.steps = TILE_PER_LANE + tms_tile_sort_steps(min64(span, job->row_size), group_size);
    add_step(planner, step, &tms_kernel_topk_sort_tiles, group_size,
             whole->rows * divide_up(job->row_size, span));

    for (int from = 0; span < job->row_size; span *= 2, from = !from) {
        step = *whole;
        step.launch.bindings[LIST] = lists[from];
        step.params.run_span = (uint)span;
        step.params.list_pitch = (uint)entries_in_runs(job, span);
        step.launch.steps = INT64_C(4) * (TILE_PER_LANE + log2_up(span));
        if (2 * span < job->row_size)
            write_entries_to(&step, lists[!from], entries_in_runs(job, 2 * span));
        int64_t tiles = divide_up(min64(2 * span, job->k), tile);
        step.params.parts = tms_divisor(tiles);
        step.params.groups_per_list =
            (uint)(job->row_size / (2 * span) * tiles +
                   divide_up(min64(job->row_size % (2 * span), job->k), tile));
        add_step(planner, step, &tms_kernel_topk_merge, group_size,
                 whole->rows * step.params.groups_per_list);
    }
}

const Variant tms_topk_variants[] = {
    {"cpu_columns", TAMIS_FAMILY_CPU, .fit = tms_topk_fit_cpu_columns,
     .plan = tms_topk_plan_cpu_columns},
    {"cpu_short", TAMIS_FAMILY_CPU, .fit = tms_topk_fit_cpu_short, .plan = tms_topk_plan_cpu_short},
    {"cpu_select", TAMIS_FAMILY_CPU, .fit = tms_topk_fit_cpu_select,
     .plan = tms_topk_plan_cpu_select},
    {"columns", TAMIS_FAMILY_GPU, .fit = fit_columns, .plan = plan_columns},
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
                    .rank = tms_rank_format(&job->key),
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
