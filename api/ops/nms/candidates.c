// The launches of an NMS job that list its candidates, sort them and lay them out.
#include "api/ops/nms/job.h"

#include "api/ops/topk/topk.h"
#include "kernels.h"

static void plan_begin(Planner *planner, const NmsBatch *batch)
{
    uint32_t group_size = tms_group_size(planner, is_on_cpu(planner) ? 8 : 64);
    NmsParams params = batch->params;
    params.side = tms_nms_describe(&batch->job->inputs[TAMIS_HEAD_CLASS_THRESHOLDS]);
    const Launch launch = {
        .kernel = {&tms_kernel_nms_begin, group_size},
        .groups = divide_up(params.images, group_size),
        .steps = params.has_class_limits ? 2 * batch->job->classes : 0,
        .bindings = {batch->inputs[NMS_VALID_COUNT], batch->inputs[NMS_THRESHOLDS], batch->work,
                     batch->inputs[TAMIS_HEAD_CLASS_THRESHOLDS]},
    };
    tms_add_launch(planner, launch, &params, sizeof params);
}

// One turn, where that leaves enough lanes side by side to read whole cache lines.
static int64_t choose_team(const NmsJob *job, bool by_boxes, int64_t group_size)
{
    enum { MOST_TURNS = 64, QUADS_IN_LINE = 8 };
    int64_t turns =
        power_of_two_above(divide_up(job->classes, (int64_t)COLLECT_QUADS * (by_boxes ? 1 : 4)));
    int64_t team = min64(turns, by_boxes ? group_size / QUADS_IN_LINE : group_size);
    return clamp64(max64(team, turns / MOST_TURNS), 1, group_size);
}

static bool has_quads(const NmsJob *job, bool by_boxes)
{
    const NmsOperand *scores = &job->inputs[NMS_SCORES];
    int inner = by_boxes ? BOX_AXIS : CLASS_AXIS, outer = BOX_AXIS + CLASS_AXIS - inner;
    return scores->strides[inner] == 1 && scores->shape[inner] % 4 == 0 &&
           (scores->shape[outer] == 1 || scores->strides[outer] % 4 == 0);
}

// Each kernel that lists the candidates completes this.
typedef struct {
    const NmsJob *job;
    const NmsBatch *batch;
    NmsParams params;
    Launch launch;
} Collection;

static void add_collection(Planner *planner, Collection step, int64_t boxes_in_group)
{
    step.params.groups_per_image =
        (uint)divide_up(step.params.end_box - step.params.first_box, boxes_in_group);
    step.launch.groups = (int64_t)step.params.images * step.params.groups_per_image;
    if (!is_on_cpu(planner) && step.launch.steps > tms_serial_budget(planner))
        PLAN_UNSUPPORTED(
            planner, "there are %" PRId64 " classes, but the device's limit is %" PRId64,
            step.job->classes, step.job->classes * tms_serial_budget(planner) / step.launch.steps);
    tms_add_launch(planner, step.launch, &step.params, sizeof step.params);
}

static Fit fit_wide_collect(const Planner *planner, const void *step)
{
    (void)planner;
    return ((const Collection *)step)->job->precision == WIDE_SCORES ? PREFERRED : UNFIT;
}

static void plan_wide_collect(Planner *planner, const void *data)
{
    Collection step = *(const Collection *)data;
    step.launch.kernel = (KernelKey){&tms_kernel_nms_wide_collect, tms_group_size(planner, 64)};
    step.launch.steps = 2 * step.job->classes;
    add_collection(planner, step, step.launch.kernel.group_size);
}

static bool boxes_are_inner(const NmsJob *job, const NmsInput *scores, int64_t boxes)
{
    return job->classes == 1 || (boxes > 1 && scores->box_stride < scores->class_stride);
}

// From one box of a level to the next through all its rows, or -1 if that is not one step.
static int64_t step_through_rows(const NmsOperand *level)
{
    if (level->shape[BOX_AXIS] == 1)
        return level->strides[ROW_AXIS];
    bool is_even = level->shape[ROW_AXIS] <= 1 ||
                   level->strides[ROW_AXIS] == level->shape[BOX_AXIS] * level->strides[BOX_AXIS];
    return is_even ? level->strides[BOX_AXIS] : -1;
}

static Fit fit_cpu_collect(const Planner *planner, const void *step)
{
    (void)planner;
    const NmsJob *job = ((const Collection *)step)->job;
    for (int level = 0; level < TAMIS_MAX_LEVELS; level++) {
        const NmsOperand *scores = &job->inputs[TAMIS_HEAD_LEVEL(level) + 1];
        if (scores->is_packed || step_through_rows(scores) < 0)
            return UNFIT;
    }
    return job->precision == IN_F32 && !job->params.has_softmax ? PREFERRED : UNFIT;
}

static void plan_cpu_collect(Planner *planner, const void *data)
{
    Collection step = *(const Collection *)data;
    NmsParams *params = &step.params;
    for (int next = 0; tms_nms_take_levels(step.batch, true, 1, &next, params, &step.launch);) {
        int64_t boxes = params->end_box - params->first_box;
        params->scores = params->levels[0].form;
        params->scores.box_stride =
            (uint)step_through_rows(&step.job->inputs[TAMIS_HEAD_LEVEL(next - 1) + 1]);
        params->boxes_are_inner = boxes_are_inner(step.job, &params->scores, boxes);
        step.launch.kernel = (KernelKey){&tms_kernel_nms_cpu_collect, 1,
                                         .constants[SPEC_SCORE_BYTES] = params->scores.bytes};
        int64_t items = divide_up(boxes, CPU_COLLECT_BOXES);
        items = items > 1 ? round_up(items, min64(planner->limits.threads, items)) : 1;
        params->boxes_per_item = (uint)round_up(divide_up(boxes, items), 64);
        step.launch.steps = tms_cpu_steps(4 * (step.job->classes + 8) * params->boxes_per_item);
        add_collection(planner, step, params->boxes_per_item);
    }
}

static Fit fit_sieve(const Planner *planner, const void *step)
{
    (void)planner;
    return ((const Collection *)step)->job->has_raw_scores ? PREFERRED : UNFIT;
}

static void plan_sieve(Planner *planner, const void *data)
{
    enum { STEPS_TO_BEGIN = 64 };
    Collection step = *(const Collection *)data;
    NmsParams *params = &step.params;
    bool has_objectness = params->objectness.bytes != 0;
    step.launch =
        (Launch){.kernel = {NMS_KERNEL(step.job, sieve), tms_group_size(planner, 64)},
                 .steps = STEPS_TO_BEGIN +
                          step.job->classes * (is_on_cpu(planner)                          ? 1
                                               : params->has_softmax || params->has_logits ? 8
                                                                                           : 2),
                 .bindings = {[3] = tms_nms_join_scratch(step.batch, step.batch->list, params)}};
    if (has_objectness)
        step.launch.bindings[2] = step.batch->inputs[NMS_OBJECTNESS];
    for (int next = 0; tms_nms_take_levels(step.batch, true, (int)LEVELS_IN_LAUNCH - has_objectness,
                                           &next, params, &step.launch);)
        add_collection(planner, step, step.launch.kernel.group_size);
}

static void plan_team_collect(Planner *planner, const void *data)
{
    enum { STEPS_IN_TURN = 64, STEPS_WITH_SIGMOIDS = 256 };
    Collection step = *(const Collection *)data;
    NmsParams *params = &step.params;
    uint32_t group_size = tms_group_size(planner, 256);
    step.launch.kernel = (KernelKey){&tms_kernel_nms_collect, group_size,
                                     .constants[SPEC_SCORE_BYTES] = params->scores.bytes};
    params->team = (uint)choose_team(step.job, params->boxes_are_inner, group_size);
    params->has_quads = has_quads(step.job, params->boxes_are_inner);
    int64_t boxes_each = params->boxes_are_inner ? 4 : 1;
    int64_t turns =
        divide_up(step.job->classes * boxes_each, INT64_C(4) * COLLECT_QUADS * params->team);
    step.launch.steps =
        turns *
            (params->has_logits && params->objectness.bytes ? STEPS_WITH_SIGMOIDS : STEPS_IN_TURN) +
        params->team;
    add_collection(planner, step, group_size / params->team * boxes_each);
}

static void plan_collect(Planner *planner, const NmsBatch *batch)
{
    static const Variant collectors[] = {
        {"wide_collect", TAMIS_FAMILY_GPU, .fit = fit_wide_collect, .plan = plan_wide_collect,
         .is_built_ahead = true},
        {"cpu_collect", TAMIS_FAMILY_CPU, .fit = fit_cpu_collect, .plan = plan_cpu_collect},
        {"sieve", TAMIS_FAMILY_GPU, .fit = fit_sieve, .plan = plan_sieve, .is_built_ahead = true},
        {"collect", TAMIS_FAMILY_GPU, .plan = plan_team_collect},
        {0},
    };
    const NmsJob *job = batch->job;
    Collection step = {
        .job = job,
        .batch = batch,
        .params = batch->params,
        .launch.bindings = {batch->inputs[NMS_SCORES],
                            job->is_multiclass ? batch->inputs[NMS_OBJECTNESS] : (Region){0},
                            batch->work, batch->list},
    };
    step.params.boxes_are_inner = boxes_are_inner(job, &step.params.scores, job->boxes);
    tms_plan_variant(planner, collectors, &step);
}

static uint32_t sort_group_size(const Planner *planner)
{
    return tms_tile_group_size(planner, 4, 256);
}

static SortedRuns plan_sort_with_holes(Planner *planner, const NmsBatch *batch)
{
    NmsParams params = batch->params;
    uint32_t group_size = sort_group_size(planner);
    int64_t span = (int64_t)TILE_PER_LANE * group_size, runs = divide_up(params.box_count, span);
    params.groups_per_image = (uint)runs;
    const Launch launch = {
        .kernel = {&tms_kernel_nms_sort, group_size,
                   .constants[SPEC_SCORE_BYTES] = params.scores.bytes},
        .groups = params.images * runs,
        .steps = INT64_C(3) * TILE_PER_LANE +
                 tms_tile_sort_steps(min64(span, params.box_count), group_size),
        .bindings = {batch->inputs[NMS_SCORES], {0}, batch->work, batch->list},
    };
    tms_add_launch(planner, launch, &params, sizeof params);
    return (SortedRuns){batch->list, span, runs};
}

// The second binding has any anchors or groups, and the third any angles. Levels take the rest.
static void add_decoding(Planner *planner, const NmsBatch *batch, NmsParams params, Launch launch,
                         Region list)
{
    enum { STEPS_FOR_A_BIN = 16 };
    const NmsJob *job = batch->job;
    int room = is_given(job, TAMIS_HEAD_ANGLES) ? 2 : 3;
    launch.kernel.code = is_on_cpu(planner) && job->precision == IN_F32 ? &tms_kernel_nms_cpu_decode
                                                                        : NMS_KERNEL(job, decode);
    launch.kernel.constants[SPEC_ROTATED] = 0;
    launch.bindings[2] = batch->inputs[TAMIS_HEAD_ANGLES];
    launch.bindings[3] = tms_nms_join_scratch(batch, list, &params);
    launch.steps += (int64_t)STEPS_FOR_A_BIN * params.side_bins *
                    divide_up(params.most_candidates,
                              (int64_t)params.groups_per_image * launch.kernel.group_size);
    params.side = tms_nms_describe(&job->inputs[TAMIS_HEAD_ANGLES]);
    for (int next = 0; tms_nms_take_levels(batch, false, room, &next, &params, &launch);)
        tms_add_launch(planner, launch, &params, sizeof params);
}

static void plan_prepare(Planner *planner, const NmsBatch *batch, const EntryLists *lists,
                         SortedRuns sorted)
{
    enum { CPU_CANDIDATES_EACH = 16384, STEPS_TO_DECODE = 16 };
    const NmsJob *job = batch->job;
    NmsParams params = batch->params;
    bool is_cpu = is_on_cpu(planner);
    uint32_t group_size = tms_group_size(planner, is_cpu ? 1 : 128);
    MergeShare share = {min64(divide_up(lists->k, CPU_CANDIDATES_EACH), planner->limits.threads)};
    if (params.side_bins > 0)
        share.groups = min64(lists->k, planner->limits.threads);
    if (is_cpu)
        share.steps = STEPS_TO_DECODE * divide_up(lists->k, share.groups);
    else
        share = tms_share_merge(planner, lists, sorted.span, sorted.count, group_size);
    params.groups_per_image = (uint)share.groups;
    params.run_span = (uint)min64(sorted.span, lists->room);
    bool is_plain = job->precision == IN_F32 && job->inputs[NMS_BOXES].dtype == TAMIS_F32 &&
                    !job->kernel.constants[SPEC_ROTATED] && params.anchors.bytes == 0 &&
                    !params.has_bins && !params.counts_classes;
    const Launch launch = {
        .kernel = {is_cpu && is_plain ? &tms_kernel_nms_cpu_prepare : &tms_kernel_nms_prepare,
                   group_size,
                   {[SPEC_ROTATED] = job->kernel.constants[SPEC_ROTATED],
                    [SPEC_WIDE] = job->precision != IN_F32,
                    [SPEC_MERGES] = !is_cpu}},
        .groups = params.images * share.groups,
        .steps = share.steps,
        .bindings = {batch->inputs[NMS_BOXES],
                     batch->inputs[job->is_multiclass ? TAMIS_HEAD_ANCHORS : NMS_GROUPS],
                     sorted.entries, batch->work},
    };
    if (job->has_raw_boxes)
        add_decoding(planner, batch, params, launch, sorted.entries);
    else
        tms_add_launch(planner, launch, &params, sizeof params);
}

// A list with holes needs no count that starts at zero, and so as a rule no launch to begin.
static void choose_listing(const Planner *planner, const NmsJob *job, NmsParams *params)
{
    int64_t span = (int64_t)TILE_PER_LANE * sort_group_size(planner);
    params->has_holes = !is_on_cpu(planner) && job->precision == IN_F32 && params->max_kept > 0 &&
                        job->most_passing == job->boxes && job->boxes <= USUAL_FAN_IN * span;
    params->best_class_only |= params->has_holes;
    params->reads_scores = params->has_holes && !job->has_raw_scores && job->classes == 1 &&
                           !params->objectness.bytes && params->background_class != 0;
    params->has_begun = !params->has_holes || (params->has_logits && !job->has_raw_scores) ||
                        params->has_class_limits || params->valid_count.bytes ||
                        params->thresholds.bytes;
}

void tms_plan_nms_candidates(Planner *planner, NmsBatch batch)
{
    const NmsJob *job = batch.job;
    NmsParams *params = &batch.params;
    choose_listing(planner, job, params);
    if (params->has_begun)
        plan_begin(planner, &batch);
    if (!params->reads_scores)
        plan_collect(planner, &batch);
    if (params->max_kept == 0)
        return;
    const EntryLists lists = {
        .lists = params->images,
        .room = job->most_passing,
        .k = params->most_candidates,
        .entries = batch.list,
        .lengths = batch.work,
        .length_pitch = params->image_pitch,
        .element_bytes = 4 * score_words(job),
    };
    int64_t scratch_used = planner->scratch_used;
    plan_prepare(planner, &batch, &lists,
                 params->has_holes ? plan_sort_with_holes(planner, &batch)
                                   : tms_plan_sort_lists(planner, &lists));
    planner->scratch_used = scratch_used;
    if (is_given(job, TAMIS_HEAD_GROUPS))
        tms_plan_nms_groups(planner, &batch);
}
