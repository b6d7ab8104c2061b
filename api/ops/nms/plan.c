// The launches of an NMS job that come before and after suppression.
#include "api/ops/nms/job.h"

#include "api/ops/topk/topk.h"
#include "kernels.h"

// Images are taken together until their lists have this much room, which bounds the scratch.
enum { MAX_LIST_BYTES = 48 << 20 };

// The images that are taken together, and all that is bound for them.
typedef struct {
    const NmsJob *job;
    NmsParams params;
    int64_t first_image;
    Region inputs[NMS_INPUTS], list, work;
} Batch;

int64_t tms_nms_image_span(const NmsOperand *operand)
{
    int64_t span = 1;
    for (int axis = BOX_AXIS; axis < NMS_AXES; axis++)
        span += (operand->shape[axis] - 1) * operand->strides[axis];
    return span;
}

// Sets params->at, and returns the words in all.
static int64_t lay_out_work(const NmsJob *job, const Suppression *suppression, NmsParams *params)
{
    NmsArrays *at = &params->at;
    int64_t each = params->most_candidates;
    int64_t bins = divide_up(each, CANDIDATES_PER_BIN) * suppression->has_bins;
    params->has_bins = suppression->has_bins;
    const struct {
        uint *start;
        int64_t words;
    } arrays[] = {
        {&at->header, HEADER_WORDS},
        {&at->corners, 4 * each},
        {&at->shown, 4 * each * params->shows_boxes * number_words(job)},
        {&at->turns, 4 * each * job->kernel.constants[SPEC_ROTATED] * number_words(job)},
        {&at->groups, 2 * each},
        {&at->indices, each},
        {&at->scores, each * params->keeps_scores * score_words(job)},
        {&at->tallies, each},
        {&at->kept, params->max_kept},
        {&at->kept_before, suppression->rounds + 1},
        {&at->rest, suppression->rest_words},
        {&at->bins, bins * BIN_SLOTS},
        {&at->bin_counts, bins},
        {&at->loose, suppression->has_bins ? params->max_kept : 0},
    };
    int64_t words = 0;
    for (int i = 0; i < COUNT_OF(arrays); i++) {
        *arrays[i].start = (uint)words;
        words += round_up(arrays[i].words, 4);
    }
    return words;
}

bool tms_nms_work_fits(const Planner *planner, const NmsJob *job, const Suppression *suppression)
{
    NmsParams params = job->params;
    return lay_out_work(job, suppression, &params) <= planner->binding_room / 4;
}

static void plan_begin(Planner *planner, const Batch *batch)
{
    uint32_t group_size = tms_group_size(planner, is_on_cpu(planner) ? 8 : 64);
    const Launch launch = {
        .kernel = {&tms_kernel_nms_begin, group_size},
        .groups = divide_up(batch->params.images, group_size),
        .bindings = {batch->inputs[NMS_VALID_COUNT], batch->inputs[NMS_THRESHOLDS], batch->work},
    };
    tms_add_launch(planner, launch, &batch->params, sizeof batch->params);
}

// Where boxes are inner, enough lanes are left side by side to read whole cache lines.
static int64_t choose_team(const NmsJob *job, bool boxes_are_inner, int64_t group_size)
{
    enum { CLASSES_EACH = 8, MOST_CLASSES_EACH = 512, WIDEST_ACCESS = 32 };
    int64_t classes = power_of_two_above(job->classes);
    int64_t team =
        min64(classes / CLASSES_EACH, boxes_are_inner ? group_size / WIDEST_ACCESS : group_size);
    return clamp64(max64(team, classes / MOST_CLASSES_EACH), 1, group_size);
}

// Each kernel that lists the candidates completes this.
typedef struct {
    const NmsJob *job;
    NmsParams params;
    Launch launch;
} Collection;

static void add_collection(Planner *planner, Collection step, int64_t boxes_in_group)
{
    step.params.groups_per_image = (uint)divide_up(step.job->boxes, boxes_in_group);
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
    return ((const Collection *)step)->job->precision == IN_F32 ? UNFIT : PREFERRED;
}

static void plan_wide_collect(Planner *planner, const void *data)
{
    Collection step = *(const Collection *)data;
    step.launch.kernel =
        (KernelKey){NMS_KERNEL(step.job, wide_collect), tms_group_size(planner, 64)};
    step.launch.steps = step.job->classes * (step.params.has_logits ? 8 : 2);
    add_collection(planner, step, step.launch.kernel.group_size);
}

static void plan_cpu_collect(Planner *planner, const void *data)
{
    Collection step = *(const Collection *)data;
    int64_t boxes = step.job->boxes;
    step.launch.kernel = (KernelKey){&tms_kernel_nms_cpu_collect, 1,
                                     .constants[SPEC_SCORE_BYTES] = step.params.scores.bytes};
    int64_t items = divide_up(boxes, CPU_COLLECT_BOXES);
    items = items > 1 ? round_up(items, min64(planner->limits.threads, items)) : 1;
    step.params.boxes_per_item = (uint)round_up(divide_up(boxes, items), 64);
    step.launch.steps = tms_cpu_steps(4 * (step.job->classes + 8) * step.params.boxes_per_item);
    add_collection(planner, step, step.params.boxes_per_item);
}

static void plan_team_collect(Planner *planner, const void *data)
{
    Collection step = *(const Collection *)data;
    uint32_t group_size = tms_group_size(planner, 256);
    step.launch.kernel = (KernelKey){&tms_kernel_nms_collect, group_size};
    step.params.team = (uint)choose_team(step.job, step.params.boxes_are_inner, group_size);
    step.launch.steps = 2 * divide_up(step.job->classes, step.params.team);
    add_collection(planner, step, group_size / step.params.team);
}

static void plan_collect(Planner *planner, const Batch *batch)
{
    static const Variant collectors[] = {
        {"wide_collect", TAMIS_FAMILY_GPU, .fit = fit_wide_collect, .plan = plan_wide_collect,
         .is_built_ahead = true},
        {"cpu_collect", TAMIS_FAMILY_CPU, .plan = plan_cpu_collect},
        {"collect", TAMIS_FAMILY_GPU, .plan = plan_team_collect},
        {0},
    };
    const NmsJob *job = batch->job;
    Collection step = {
        .job = job,
        .params = batch->params,
        .launch.bindings = {batch->inputs[NMS_SCORES],
                            job->is_multiclass ? batch->inputs[NMS_OBJECTNESS] : (Region){0},
                            batch->work, batch->list},
    };
    const NmsInput *scores = &step.params.scores;
    step.params.boxes_are_inner =
        job->classes == 1 || (job->boxes > 1 && scores->box_stride < scores->class_stride);
    tms_plan_variant(planner, collectors, &step);
}

static void plan_prepare(Planner *planner, const Batch *batch)
{
    enum { ENOUGH_GROUPS = 256, CPU_CANDIDATES_EACH = 4096, STEPS_TO_DECODE = 16 };
    const NmsJob *job = batch->job;
    NmsParams params = batch->params;
    const EntryLists lists = {
        .lists = params.images,
        .room = job->most_passing,
        .k = params.most_candidates,
        .entries = batch->list,
        .lengths = batch->work,
        .length_pitch = params.image_pitch,
        .element_bytes = 4 * score_words(job),
    };
    int64_t scratch_used = planner->scratch_used;
    const Region sorted = tms_plan_sort_lists(planner, &lists);
    planner->scratch_used = scratch_used;

    int64_t threads = is_on_cpu(planner) ? planner->limits.threads : 0;
    uint32_t group_size = tms_group_size(planner, threads ? 1 : 128);
    params.groups_per_image =
        (uint)min64(divide_up(params.most_candidates, threads ? CPU_CANDIDATES_EACH : group_size),
                    threads ? threads : ENOUGH_GROUPS);
    bool is_plain = job->precision == IN_F32 && job->inputs[NMS_BOXES].dtype == TAMIS_F32 &&
                    !job->kernel.constants[SPEC_ROTATED] && params.anchors.bytes == 0;
    const Launch launch = {
        .kernel = {threads && is_plain ? &tms_kernel_nms_cpu_prepare : NMS_KERNEL(job, prepare),
                   group_size,
                   {[SPEC_ROTATED] = job->kernel.constants[SPEC_ROTATED],
                    [SPEC_WIDE] = job->precision != IN_F32}},
        .groups = (int64_t)params.images * params.groups_per_image,
        .steps = STEPS_TO_DECODE *
                 divide_up(params.most_candidates, (int64_t)params.groups_per_image * group_size),
        .bindings = {batch->inputs[NMS_BOXES],
                     batch->inputs[job->is_multiclass ? NMS_ANCHORS : NMS_GROUPS], sorted,
                     batch->work},
    };
    tms_add_launch(planner, launch, &params, sizeof params);
}

// Writes three neighbouring outputs. Even with a max_output of 0, an image has an invocation.
static void plan_finish(Planner *planner, const Batch *batch, KernelKey kernel, int first_output)
{
    enum { BY_RANK, BY_IMAGE };
    const NmsJob *job = batch->job;
    NmsParams params = batch->params;
    const Space space = {
        2, {{params.images, {job->max_output, 1}}, {max64(job->max_output, 1), {1, 0}}}};
    int64_t word = job->max_output > 0 ? 4 : 0;
    const Footprint footprints[] = {
        [KEPT_INDICES] = tms_footprint(&space, BY_RANK, word * params.index_words, 1),
        [KEPT_COUNT] = tms_footprint(&space, BY_IMAGE, 4, 1),
        [KEPT_SCORES] =
            tms_footprint(&space, BY_RANK, word * params.keeps_scores * score_words(job), 1),
        [KEPT_CLASSES] = tms_footprint(&space, BY_RANK, word * params.index_words, 1),
        [KEPT_BOXES] =
            tms_footprint(&space, BY_RANK,
                          word * job->inputs[NMS_BOXES].shape[NUMBER_AXIS] * number_words(job), 1),
        [KEPT_TRUNCATED] = tms_footprint(&space, BY_IMAGE, 4, 1),
    };
    kernel.group_size = tms_group_size(planner, 128);
    Tiling tile = tms_tiling(&space, &footprints[first_output], 3, planner->binding_room);
    do {
        Launch launch = {kernel, divide_up(tms_tile_size(&tile), kernel.group_size),
                         .bindings = {batch->work}};
        for (int i = 0; i < 3; i++) {
            const Footprint *footprint = &footprints[first_output + i];
            launch.bindings[1 + i] =
                tms_tile_region(&tile, footprint,
                                place_after(output_place(first_output + i),
                                            batch->first_image * footprint->strides[0]));
        }
        params.first_image = (uint)tile.origin[0];
        params.images = (uint)tile.extent[0];
        params.first_rank = (uint)min64(tile.origin[1], INT32_MAX);
        params.ranks = (uint)tile.extent[1];
        params.max_output = (uint)min64(job->max_output, INT32_MAX);
        tms_add_launch(planner, launch, &params, sizeof params);
    } while (tms_next_tile(planner, &tile));
}

static void plan_batch(Planner *planner, Batch batch, const Suppression *suppression)
{
    const NmsJob *job = batch.job;
    plan_begin(planner, &batch);
    plan_collect(planner, &batch);
    if (batch.params.max_kept > 0) {
        plan_prepare(planner, &batch);
        suppression->plan(planner, job, batch.params,
                          (Launch){job->kernel, batch.params.images, .bindings = {batch.work}});
        batch.params.round = (uint)suppression->rounds;
    }
    const KernelKey finish = {.code = &tms_kernel_nms_finish,
                              .constants[SPEC_WIDE] = job->precision != IN_F32};
    const KernelKey finish_boxes = {
        .code = &tms_kernel_nms_finish_boxes,
        .constants = {[SPEC_ROTATED] = job->kernel.constants[SPEC_ROTATED],
                      [SPEC_WIDE] = job->precision == IN_F64},
    };
    plan_finish(planner, &batch, finish, KEPT_INDICES);
    if (job->is_multiclass)
        plan_finish(planner, &batch, finish_boxes, KEPT_CLASSES);
}

void tms_plan_nms_job(Planner *planner, const NmsJob *job, const Suppression *suppression)
{
    enum { WORK = NMS_INPUTS, LIST, FOOTPRINTS };
    if (planner->limits.truncates)
        PLAN_UNSUPPORTED(planner, "the device rounds towards zero, so its IoUs would differ from "
                                  "those of other devices");
    Batch batch = {job, job->params};
    int64_t work_bytes = 4 * lay_out_work(job, suppression, &batch.params);
    batch.params.image_pitch = (uint)(work_bytes / 4);
    if (work_bytes > planner->binding_room) {
        int64_t each =
            (work_bytes - 4 * suppression->rest_words) / max64(job->params.most_candidates, 1);
        PLAN_UNSUPPORTED(planner,
                         "an image has %" PRIu32
                         " candidates, but the device's bindings limit it to about %" PRId64,
                         job->params.most_candidates, planner->binding_room / each);
        return;
    }

    int64_t list_bytes = nms_entry_bytes(job) * job->most_passing;
    Footprint footprints[FOOTPRINTS] = {
        [WORK] = {{work_bytes}, work_bytes}, [LIST] = {{list_bytes}, list_bytes}};
    for (int i = 0; i < NMS_INPUTS; i++) {
        const NmsOperand *input = &job->inputs[i];
        int64_t bytes = bytes_of(input->dtype);
        footprints[i] =
            (Footprint){{input->strides[IMAGE_AXIS] * bytes}, tms_nms_image_span(input) * bytes};
    }
    Space images = {1, {{clamp64(MAX_LIST_BYTES / list_bytes, 1, job->images), {0}}}};
    Tiling tile = tms_tiling(&images, footprints, FOOTPRINTS, planner->binding_room);
    tile.shape[0] = job->images;
    batch.list = tms_take_region(planner, tile.step[0] * list_bytes);
    batch.work = tms_take_region(planner, tile.step[0] * work_bytes);
    do {
        for (int i = 0; i < NMS_INPUTS; i++)
            batch.inputs[i] = tms_tile_region(&tile, &footprints[i], job->inputs[i].place);
        batch.first_image = tile.origin[0];
        batch.params.images = (uint)tile.extent[0];
        plan_batch(planner, batch, suppression);
    } while (tms_next_tile(planner, &tile));
}
