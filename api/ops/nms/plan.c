// An NMS job: its work area, and its batches of images.
#include "api/ops/nms/job.h"

#include "api/ops/topk/topk.h"

// Images are taken together until their lists have this much room, which bounds the scratch.
enum { MAX_LIST_BYTES = 48 << 20 };

int64_t tms_nms_image_span(const NmsOperand *operand)
{
    int64_t span = 1;
    for (int axis = ROW_AXIS; axis < NMS_AXES; axis++) {
        if (operand->shape[axis] == 0)
            return 0;
        span += (operand->shape[axis] - 1) * operand->strides[axis];
    }
    return span;
}

// Sets params->at, and returns the words in all.
static int64_t lay_out_work(const NmsJob *job, const Suppression *suppression, NmsParams *params)
{
    NmsArrays *at = &params->at;
    int64_t each = params->most_candidates;
    int64_t bins = divide_up(each, CANDIDATES_PER_BIN) * suppression->has_bins;
    params->has_bins = suppression->has_bins;
    params->has_bounds = has_bounds(job);
    params->counts_classes = suppression->counts_classes;
    const struct {
        uint *start;
        int64_t words;
    } arrays[] = {
        {&at->header, HEADER_WORDS},
        {&at->corners, 4 * round_up(each, 2)}, // nms_cpu_prepare writes them two at a time
        {&at->shown, 4 * round_up(each, 2) * params->shows_boxes * number_words(job)},
        {&at->turns, 4 * each * job->kernel.constants[SPEC_ROTATED] * number_words(job)},
        {&at->groups, 2 * each},
        {&at->indices, each},
        {&at->scores, each * params->keeps_scores * score_words(job)},
        {&at->tallies, each},
        {&at->kept, params->max_kept},
        {&at->kept_before, suppression->rounds + 1},
        {&at->edge_counts, suppression->rounds + 1},
        {&at->rest, suppression->rest_words},
        {&at->bins, bins * BIN_SLOTS},
        {&at->bin_counts, bins},
        {&at->loose, suppression->has_bins ? params->max_kept : 0},
        {&at->doubts, suppression->has_bins ? divide_up(each, MAX_STRIP) : 0},
        {&at->class_counts, suppression->counts_classes ? job->classes : 0},
        {&at->run_counts, USUAL_FAN_IN},
        {&at->class_limits, params->has_class_limits ? 2 * job->classes : 0},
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

// Returns whether it has written indices, count and scores.
static bool plan_rounds(Planner *planner, const NmsBatch *batch, const Suppression *suppression)
{
    enum { FEW_OUTPUTS = 1024 };
    const NmsJob *job = batch->job;
    NmsParams params = batch->params;
    Launch launch = {job->kernel, params.images, .bindings = {batch->work}};
    params.writes_outputs = suppression->can_write_outputs && job->precision == IN_F32 &&
                            job->max_output <= FEW_OUTPUTS &&
                            8 * job->max_output * params.images <= planner->binding_room;
    const int64_t image_bytes[] = {[KEPT_INDICES] = 4 * job->max_output * params.index_words,
                                   [KEPT_COUNT] = 4,
                                   [KEPT_SCORES] = 4 * job->max_output * params.keeps_scores};
    for (int i = 0; params.writes_outputs && i < COUNT_OF(image_bytes); i++)
        launch.bindings[1 + i] =
            region_at(place_after(output_place(i), batch->first_image * image_bytes[i]),
                      params.images * image_bytes[i]);
    params.max_output = (uint)min64(job->max_output, INT32_MAX);
    suppression->plan(planner, job, params, launch);
    return params.writes_outputs;
}

static void plan_batch(Planner *planner, NmsBatch batch, const Suppression *suppression)
{
    tms_plan_nms_candidates(planner, batch);
    bool has_written = batch.params.max_kept > 0 && plan_rounds(planner, &batch, suppression);
    batch.params.round = batch.params.max_kept > 0 ? (uint)suppression->rounds : 0;
    tms_plan_nms_outputs(planner, &batch, has_written);
}

void tms_plan_nms_job(Planner *planner, const NmsJob *job, const Suppression *suppression)
{
    enum { WORK = NMS_INPUTS, LIST, FOOTPRINTS };
    if (planner->limits.truncates)
        PLAN_UNSUPPORTED(planner, "the device rounds towards zero, so its IoUs would differ from "
                                  "those of other devices");
    NmsBatch batch = {job, job->params};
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
    // As tms_nms_join_scratch() binds them, with the sort's second list.
    if (job->has_raw_scores || job->has_raw_boxes) {
        int64_t joined = work_bytes + 2 * (list_bytes + MAX_ALIGNMENT);
        footprints[WORK] = (Footprint){{joined}, joined};
    }
    for (int i = 0; i < NMS_INPUTS; i++) {
        const NmsOperand *input = &job->inputs[i];
        int64_t span = tms_nms_image_span(input), bytes = span > 0 ? bytes_of(input->dtype) : 0;
        footprints[i] = (Footprint){{input->strides[IMAGE_AXIS] * bytes}, span * bytes};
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
