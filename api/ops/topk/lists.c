// Sorts lists whose lengths only the device knows.
#include "api/ops/topk/topk.h"

#include "kernels.h"
#include "shaders/topk/params.h"

enum { MAX_FAN_IN = 8, LONGEST_SEARCH = 29, FEW_GROUPS = 16, ENOUGH_GROUPS = 512 };

uint32_t tms_tile_group_size(const Planner *planner, int64_t element_bytes, int64_t wanted)
{
    int64_t lane_bytes = (int64_t)TILE_PER_LANE * (element_bytes == 8 ? 12 : 8);
    return tms_group_size(planner, min64(wanted, planner->limits.shared_bytes / lane_bytes));
}

int64_t tms_tile_sort_steps(int64_t entries, int64_t group_size)
{
    int64_t merges = log2_up(entries);
    return merges * (merges + 1) / 2 * divide_up(entries, 2 * group_size);
}

// The least that merges the runs in as few passes as the greatest would.
static int64_t choose_fan_in(int64_t runs)
{
    int64_t later_passes = 1;
    while (later_passes * MAX_FAN_IN < runs)
        later_passes *= MAX_FAN_IN;
    return divide_up(runs, later_passes);
}

// Only the first k entries of a run are looked for in the others.
static int64_t merge_steps(const EntryLists *lists, const TopkParams *params, int64_t lanes)
{
    int64_t each = divide_up(lists->room, lanes), longest = min64(params->run_span, lists->k);
    int64_t sought = divide_up(lists->room, params->run_span) * divide_up(longest, lanes);
    return each + min64(each, sought) * params->fan_in * (log2_up(longest) + 1);
}

static void add_pass(Planner *planner, const EntryLists *lists, Launch *launch, TopkParams params,
                     int64_t groups_per_list)
{
    params.groups_per_list = (uint)groups_per_list;
    launch->groups = lists->lists * groups_per_list;
    tms_add_launch(planner, *launch, &params, sizeof params);
    const Region sorted = launch->bindings[2];
    launch->bindings[2] = launch->bindings[0];
    launch->bindings[0] = sorted;
}

Region tms_plan_sort_lists(Planner *planner, const EntryLists *lists)
{
    TopkParams params = {.row_size = (uint)lists->room,
                         .k = (uint)lists->k,
                         .length_pitch = (uint)lists->length_pitch};
    Launch launch = {
        .kernel = {&tms_kernel_topk_cpu_list,
                   1,
                   {[SPEC_ELEMENT_BYTES] = (uint32_t)max64(lists->element_bytes, 4)}},
        .bindings = {lists->entries, lists->lengths, tms_take_region(planner, lists->entries.size)},
    };
    if (is_on_cpu(planner)) {
        launch.steps = 8 * lists->k;
        add_pass(planner, lists, &launch, params, 1);
        return lists->entries;
    }

    uint32_t group_size = tms_tile_group_size(planner, lists->element_bytes, 256);
    int64_t span = (int64_t)TILE_PER_LANE * group_size;
    launch.kernel.code = &tms_kernel_topk_list_tiles;
    launch.kernel.group_size = group_size;
    launch.steps = TILE_PER_LANE + tms_tile_sort_steps(min64(span, lists->room), group_size);
    add_pass(planner, lists, &launch, params, divide_up(lists->room, span));

    launch.kernel.code = &tms_kernel_topk_list_merge;
    int64_t most_each = tms_serial_budget(planner) / ((int64_t)MAX_FAN_IN * LONGEST_SEARCH + 1);
    // A list is seldom much longer than k. Where it is, each invocation takes several entries.
    int64_t all = divide_up(lists->room, group_size);
    int64_t usual = clamp64(divide_up(2 * lists->k, group_size), FEW_GROUPS, ENOUGH_GROUPS);
    int64_t groups = clamp64(divide_up(all, most_each), usual, all);
    for (; span < lists->room; span *= params.fan_in) {
        params.run_span = (uint)span;
        params.fan_in = (uint)choose_fan_in(divide_up(lists->room, span));
        launch.steps = merge_steps(lists, &params, groups * group_size);
        add_pass(planner, lists, &launch, params, groups);
    }
    return launch.bindings[0];
}
