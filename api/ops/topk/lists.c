// Sorts lists whose lengths only the device knows.
#include "api/ops/topk/rows.h"

#include "kernels.h"

uint32_t tms_tile_group_size(const Planner *planner, int64_t element_bytes, int64_t wanted)
{
    enum { OTHER_BYTES = 16 };
    int64_t lane_bytes = (int64_t)TILE_PER_LANE * (element_bytes == 8 ? 12 : 8);
    return tms_group_size(planner,
                          min64(wanted, (planner->limits.shared_bytes - OTHER_BYTES) / lane_bytes));
}

int64_t tms_tile_sort_steps(int64_t entries, int64_t group_size)
{
    int64_t merges = log2_up(divide_up(entries, TILE_PER_LANE));
    return max64(min64(entries, group_size) / 4, (merges + 1) * (merges / 2 + 3 + TILE_PER_LANE));
}

// The least that merges the runs in as few passes as the greatest would.
static int64_t choose_fan_in(int64_t runs, int64_t most)
{
    int passes = 1;
    for (int64_t reach = most; reach < runs; reach *= most)
        passes++;
    for (int64_t fan_in = 2;; fan_in++) {
        int64_t reach = 1;
        for (int pass = 0; pass < passes; pass++)
            reach *= fan_in;
        if (reach >= runs)
            return fan_in;
    }
}

// A list is seldom much longer than k. Where it is, each invocation takes several entries, but only
// the first k of a run are looked for in the others.
MergeShare tms_share_merge(const Planner *planner, const EntryLists *lists, int64_t span,
                           int64_t fan_in, int64_t group_size)
{
    enum { FEW_GROUPS = 16, ENOUGH_GROUPS = 1024, PROBES_IN_STEP = 4, STEPS_TO_WRITE = 16 };
    int64_t longest = min64(span, lists->k);
    int64_t search = divide_up(fan_in, PROBES_IN_STEP) * (log2_up(longest) + 1) + STEPS_TO_WRITE;
    int64_t all = divide_up(lists->room, group_size);
    int64_t usual = clamp64(divide_up(2 * lists->k, group_size), FEW_GROUPS, ENOUGH_GROUPS);
    int64_t groups = min64(
        max64(divide_up(all, max64(tms_serial_budget(planner) / (2 * search), 1)), usual), all);
    int64_t each = divide_up(all, groups);
    int64_t sought = divide_up(lists->room, span) * divide_up(longest, groups * group_size);
    return (MergeShare){groups, each + min64(each, sought) * search};
}

static SortedRuns plan_cpu_sort(Planner *planner, const EntryLists *lists, const TopkParams *params)
{
    const Launch launch = {
        .kernel = {&tms_kernel_topk_cpu_list,
                   1,
                   {[SPEC_ELEMENT_BYTES] = (uint32_t)max64(lists->element_bytes, 4)}},
        .groups = lists->lists,
        .steps = 8 * lists->k,
        .bindings = {lists->entries, lists->lengths, tms_take_region(planner, lists->entries.size)},
    };
    tms_add_launch(planner, launch, params, sizeof *params);
    return (SortedRuns){lists->entries, lists->room, 1};
}

SortedRuns tms_plan_sort_lists(Planner *planner, const EntryLists *lists)
{
    enum { MOST_FAN_IN = 128 };
    TopkParams params = {.row_size = (uint)lists->room,
                         .k = (uint)lists->k,
                         .length_pitch = (uint)lists->length_pitch};
    if (is_on_cpu(planner))
        return plan_cpu_sort(planner, lists, &params);

    Launch launch = {
        .kernel = {&tms_kernel_topk_list_tiles,
                   tms_tile_group_size(planner, lists->element_bytes, 256),
                   {[SPEC_ELEMENT_BYTES] = (uint32_t)max64(lists->element_bytes, 4)}},
        .bindings = {[SOURCE] = lists->lengths, [RESULT] = lists->entries},
    };
    int64_t span = (int64_t)TILE_PER_LANE * launch.kernel.group_size;
    params.groups_per_list = (uint)divide_up(lists->room, span);
    launch.groups = lists->lists * params.groups_per_list;
    launch.steps =
        TILE_PER_LANE + tms_tile_sort_steps(min64(span, lists->room), launch.kernel.group_size);
    tms_add_launch(planner, launch, &params, sizeof params);

    bool is_short = lists->is_usually_short && 2 * lists->k <= USUAL_FAN_IN * span;
    int64_t most = is_short ? MOST_FAN_IN : USUAL_FAN_IN;
    launch.kernel.code = &tms_kernel_topk_list_merge;
    launch.kernel.group_size = tms_group_size(planner, 128);
    if (divide_up(lists->room, span) > most)
        launch.bindings[LIST] = tms_take_region(planner, lists->entries.size);
    for (; divide_up(lists->room, span) > most; span *= params.fan_in) {
        const Region unsorted = launch.bindings[RESULT];
        launch.bindings[RESULT] = launch.bindings[LIST];
        launch.bindings[LIST] = unsorted;
        params.run_span = (uint)span;
        params.fan_in = (uint)choose_fan_in(divide_up(lists->room, span), most);
        const MergeShare share =
            tms_share_merge(planner, lists, span, params.fan_in, launch.kernel.group_size);
        params.groups_per_list = (uint)share.groups;
        launch.groups = lists->lists * share.groups;
        launch.steps = share.steps;
        tms_add_launch(planner, launch, &params, sizeof params);
    }
    return (SortedRuns){launch.bindings[RESULT], span, divide_up(lists->room, span)};
}
