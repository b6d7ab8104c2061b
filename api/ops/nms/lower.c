// Lowers either kind of NMS to a job.
#include "api/ops/nms/job.h"

#include "api/ops/gather/gather.h"

#include <math.h>

_Static_assert(sizeof(NmsParams) <= PARAMS_BYTES, "the block must fit its slot");

// An input's axes are some of these, in this order: the image axis where its rank leaves room.
static NmsOperand find_operand(const Problem *problem, int input)
{
    const tamis_layout *layout = &problem->inputs[input];
    bool is_multiclass = problem->op == TAMIS_OP_MULTICLASS_NMS;
    const bool has[NMS_AXES] = {
        [IMAGE_AXIS] = true,
        [BOX_AXIS] = input != NMS_VALID_COUNT && input != NMS_THRESHOLDS,
        [CLASS_AXIS] = is_multiclass && (input == NMS_SCORES || layout->rank == 4),
        [NUMBER_AXIS] = input == NMS_BOXES || input == NMS_ANCHORS || input == NMS_THRESHOLDS,
    };
    NmsOperand operand = {input_place(input), layout->dtype, {1, 1, 1, 1}};
    for (int axis = NUMBER_AXIS, from = layout->rank - 1; axis >= 0 && from >= 0; axis--) {
        if (has[axis]) {
            operand.shape[axis] = layout->shape[from];
            operand.strides[axis] = layout->strides[from--];
        }
    }
    return operand;
}

// Boxes are read in order of score, so one image's must fit a binding. A view that is spread wider
// than that is packed first.
static void pack_if_spread(Planner *planner, NmsOperand *operand)
{
    int64_t bytes = bytes_of(operand->dtype);
    if (tms_nms_image_span(operand) * bytes <= planner->binding_room)
        return;
    NmsOperand packed = *operand;
    int64_t elements = 1;
    for (int axis = NUMBER_AXIS; axis >= 0; axis--) {
        packed.strides[axis] = packed.shape[axis] > 1 ? elements : 0;
        elements *= packed.shape[axis];
    }
    packed.place = tms_take_scratch(planner, elements * bytes);
    Space copy = {0};
    for (int axis = 0; axis < NMS_AXES; axis++)
        tms_space_append(
            &copy, (Dim){packed.shape[axis],
                         {[GATHER_X] = operand->strides[axis], [GATHER_Y] = packed.strides[axis]}});
    tms_plan_copy(planner, &copy, bytes, operand->place, packed.place);
    *operand = packed;
}

static NmsInput describe_input(const NmsOperand *operand, tamis_quantization quantization)
{
    const int64_t *strides = operand->strides;
    return (NmsInput){(uint)strides[IMAGE_AXIS],
                      (uint)strides[BOX_AXIS],
                      (uint)strides[CLASS_AXIS],
                      (uint)strides[NUMBER_AXIS],
                      (uint)bytes_of(operand->dtype),
                      operand->dtype == TAMIS_BF16 ? NUMBER_BF16
                      : operand->dtype == TAMIS_U8 ? NUMBER_UNSIGNED
                      : operand->dtype == TAMIS_I8 ? NUMBER_SIGNED
                                                   : NUMBER_FLOAT,
                      quantization.scale,
                      quantization.zero_point};
}

static void describe_inputs(NmsJob *job, const tamis_multiclass_nms_desc *desc)
{
    const tamis_quantization none = {0};
    NmsParams *params = &job->params;
    params->boxes = describe_input(&job->inputs[NMS_BOXES], desc->boxes_quantization);
    params->scores = describe_input(&job->inputs[NMS_SCORES], desc->scores_quantization);
    *(job->is_multiclass ? &params->objectness : &params->groups) =
        describe_input(&job->inputs[NMS_GROUPS], desc->objectness_quantization);
    params->anchors = describe_input(&job->inputs[NMS_ANCHORS], none);
    params->valid_count = describe_input(&job->inputs[NMS_VALID_COUNT], none);
    params->thresholds = describe_input(&job->inputs[NMS_THRESHOLDS], none);
}

static int64_t at_most(tamis_optional_int limit, int64_t count)
{
    return limit.is_set ? min64(limit.value, count) : count;
}

static NmsParams describe_settings(const NmsJob *job, const tamis_multiclass_nms_desc *desc)
{
    bool has_score =
        desc->score_threshold.is_set || job->inputs[NMS_THRESHOLDS].dtype != TAMIS_NONE;
    int64_t candidates = at_most(desc->max_candidates, job->most_passing);
    int64_t max_kept = min64(job->max_output, candidates);
    int64_t per_class = at_most(desc->max_per_class, max_kept);
    return (NmsParams){
        .classes = tms_divisor(job->classes),
        .box_count = (uint)job->boxes,
        .list_pitch = (uint)job->most_passing,
        .most_candidates = (uint)candidates,
        .iou_bits = bits_of(desc->iou_threshold),
        .score_bits = bits_of(has_score ? desc->score_threshold.value : -INFINITY),
        .iou_inclusive = desc->iou_inclusive != 0,
        .score_inclusive = desc->score_inclusive || !has_score,
        .background_class =
            desc->background_class.is_set ? (uint)desc->background_class.value : NO_INDEX,
        .best_class_only = desc->candidates == TAMIS_CANDIDATES_BEST,
        .has_logits = desc->logits != 0,
        .box_format = (uint)desc->box_format,
        .center_variance = desc->center_variance.is_set ? desc->center_variance.value : 1,
        .size_variance = desc->size_variance.is_set ? desc->size_variance.value : 1,
        .clip_x_bits = desc->clip_width.is_set ? bits_of(desc->clip_width.value) : NO_INDEX,
        .clip_y_bits = desc->clip_height.is_set ? bits_of(desc->clip_height.value) : NO_INDEX,
        .keeps_scores = job->is_multiclass || desc->soft,
        .shows_boxes = job->is_multiclass || desc->box_format == TAMIS_BOX_ROTATED,
        .is_agnostic = desc->class_agnostic != 0,
        .max_per_class = per_class < max_kept ? (uint)per_class : STRUCK,
        .max_kept = (uint)min64(max_kept, per_class * job->classes),
        .is_soft = desc->soft != TAMIS_SOFT_NONE,
        .sigma = desc->sigma,
    };
}

static void plan_no_candidates(Planner *planner, const Problem *problem)
{
    for (int i = 0; i < MAX_TENSORS; i++)
        tms_plan_fill(planner, output_place(i), tms_layout_span_bytes(&problem->outputs[i]) / 4,
                      i == KEPT_INDICES || i == KEPT_CLASSES ? NO_INDEX : 0);
}

void tms_nms_plan(Planner *planner, const Problem *problem)
{
    const tamis_multiclass_nms_desc desc = tms_nms_settings(problem);
    const tamis_layout *indices = &problem->outputs[KEPT_INDICES];
    NmsJob job = {.max_output = indices->shape[indices->rank - 1],
                  .is_multiclass = problem->op == TAMIS_OP_MULTICLASS_NMS};
    for (int i = 0; i < NMS_INPUTS; i++)
        job.inputs[i] = find_operand(problem, i);
    job.images = job.inputs[NMS_SCORES].shape[IMAGE_AXIS];
    job.boxes = job.inputs[NMS_SCORES].shape[BOX_AXIS];
    job.classes = job.inputs[NMS_SCORES].shape[CLASS_AXIS];
    job.most_passing = job.boxes * (desc.candidates == TAMIS_CANDIDATES_BEST ? 1 : job.classes);
    if (job.images * job.boxes * job.classes == 0 ||
        (job.max_output == 0 && !desc.max_candidates.is_set)) {
        plan_no_candidates(planner, problem);
        return;
    }
    if (job.most_passing > planner->binding_room / 8 || job.boxes * job.classes > INT32_MAX) {
        PLAN_UNSUPPORTED(planner,
                         "an image has %" PRId64 " scores, but the device's bindings limit "
                         "it to %" PRId64 " that may pass, and 2^31 in all",
                         job.boxes * job.classes, planner->binding_room / 8);
        return;
    }

    for (int i = 0; i < NMS_INPUTS; i++)
        pack_if_spread(planner, &job.inputs[i]);
    job.params = describe_settings(&job, &desc);
    job.params.index_words = (uint)(bytes_of(indices->dtype) / 4);
    describe_inputs(&job, &desc);
    job.kernel.constants[SPEC_GROUPED] = job.params.groups.bytes != 0 ||
                                         job.params.max_per_class != STRUCK ||
                                         (job.classes > 1 && !desc.class_agnostic);
    job.kernel.constants[SPEC_ROTATED] = desc.box_format == TAMIS_BOX_ROTATED;
    tms_note_size(planner, "candidates", job.params.most_candidates);
    tms_note_size(planner, "kept", job.params.max_kept);
    tms_plan_variant(planner, tms_nms_variants, &job);
}
