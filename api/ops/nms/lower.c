// Lowers either kind of NMS to a job.
#include "api/ops/nms/job.h"

#include "api/ops/gather/gather.h"

#include <math.h>

_Static_assert(sizeof(NmsParams) <= PARAMS_ROOM, "the block must fit its slot");

tamis_multiclass_nms_desc tms_nms_settings(const Problem *problem)
{
    if (problem->op == TAMIS_OP_MULTICLASS_NMS)
        return problem->desc.multiclass;
    const tamis_nms_desc *desc = &problem->desc.nms;
    return (tamis_multiclass_nms_desc){
        .iou_threshold = desc->iou_threshold,
        .iou_threshold_f64 = desc->iou_threshold_f64,
        .score_threshold = desc->score_threshold,
        .score_threshold_f64 = desc->score_threshold_f64,
        .max_output = desc->max_output,
        .iou_inclusive = desc->iou_inclusive,
        .score_inclusive = desc->score_inclusive,
        .box_format = desc->box_format,
        .index_dtype = desc->index_dtype,
        .soft = desc->soft,
        .sigma = desc->sigma,
        .sigma_f64 = desc->sigma_f64,
    };
}

static bool has_raw_scores(const Problem *problem, const tamis_multiclass_nms_desc *desc)
{
    return problem->op == TAMIS_OP_MULTICLASS_NMS &&
           (desc->strides.count > 0 || desc->softmax ||
            has_input(problem, TAMIS_HEAD_CLASS_THRESHOLDS) ||
            has_packed_scores(desc, &problem->inputs[NMS_SCORES]));
}

NmsPrecision tms_nms_precision(const Problem *problem, int *cause)
{
    const tamis_multiclass_nms_desc desc = tms_nms_settings(problem);
    bool has_objectness =
        problem->op == TAMIS_OP_MULTICLASS_NMS && has_input(problem, NMS_OBJECTNESS);
    bool computes_scores =
        has_objectness || desc.logits || desc.soft || has_raw_scores(problem, &desc);
    for (int i = 0; i < NMS_INPUTS; i++) {
        bool is_computed_with = is_of_a_level(i) ? computes_scores || !holds_scores(i)
                                                 : i == NMS_OBJECTNESS || i == TAMIS_HEAD_ANCHORS ||
                                                       i == TAMIS_HEAD_ANGLES;
        if (!is_computed_with || problem->inputs[i].dtype != TAMIS_F64)
            continue;
        if (cause)
            *cause = i;
        return IN_F64;
    }
    return problem->inputs[NMS_SCORES].dtype == TAMIS_F64 ? WIDE_SCORES : IN_F32;
}

#define AXIS(name) (1u << name##_AXIS)

// An input's axes are these, in order: the image axis where its rank leaves room.
static unsigned axes_of(const Problem *problem, const tamis_multiclass_nms_desc *desc, int input)
{
    static const unsigned others[TAMIS_HEAD_LEVEL_1] = {
        [NMS_OBJECTNESS] = AXIS(BOX),
        [NMS_THRESHOLDS] = AXIS(NUMBER),
        [TAMIS_HEAD_ANCHORS] = AXIS(BOX) | AXIS(NUMBER),
        [TAMIS_HEAD_CLASS_THRESHOLDS] = AXIS(CLASS),
        [TAMIS_HEAD_GROUPS] = AXIS(BOX),
        [TAMIS_HEAD_IMAGE] = AXIS(NUMBER),
        [TAMIS_HEAD_ANGLES] = AXIS(BOX),
        [TAMIS_HEAD_COEFFICIENTS] = AXIS(BOX) | AXIS(NUMBER),
        [TAMIS_HEAD_KEYPOINTS] = AXIS(BOX) | AXIS(CLASS) | AXIS(NUMBER),
    };
    const tamis_layout *layout = &problem->inputs[input];
    if (!is_of_a_level(input))
        return AXIS(IMAGE) | others[input];
    unsigned axes = AXIS(IMAGE) | AXIS(BOX) | (desc->strides.count ? AXIS(ROW) : 0);
    if (problem->op == TAMIS_OP_NMS)
        return axes | (holds_scores(input) ? 0 : AXIS(NUMBER));
    if (holds_scores(input))
        return axes | AXIS(CLASS) | (has_packed_scores(desc, layout) ? AXIS(PACK) : 0);
    if (layout->rank == first_inner_axis(desc) + 2)
        axes |= has_packed_boxes(desc, layout) ? AXIS(PACK) : AXIS(CLASS);
    return axes | AXIS(NUMBER);
}

static NmsOperand find_operand(const Problem *problem, const tamis_multiclass_nms_desc *desc,
                               int input)
{
    const tamis_layout *layout = &problem->inputs[input];
    unsigned axes = axes_of(problem, desc, input);
    NmsOperand operand = {input_place(input),
                          layout->dtype,
                          {1, 1, 1, 1, 1, 1},
                          .quantization = tms_nms_quantization(desc, input),
                          .is_packed = axes & AXIS(PACK)};
    for (int axis = NUMBER_AXIS, from = layout->rank - 1; axis >= 0 && from >= 0; axis--) {
        if (axes >> axis & 1) {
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

static void describe_inputs(NmsJob *job)
{
    NmsParams *params = &job->params;
    params->boxes = tms_nms_describe(&job->inputs[NMS_BOXES]);
    params->scores = tms_nms_describe(&job->inputs[NMS_SCORES]);
    *(job->is_multiclass ? &params->objectness : &params->groups) =
        tms_nms_describe(&job->inputs[NMS_GROUPS]);
    params->anchors = tms_nms_describe(&job->inputs[TAMIS_HEAD_ANCHORS]);
    params->valid_count = tms_nms_describe(&job->inputs[NMS_VALID_COUNT]);
    params->thresholds = tms_nms_describe(&job->inputs[NMS_THRESHOLDS]);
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
        .iou_inclusive = desc->iou_inclusive != 0,
        .score_inclusive = desc->score_inclusive || !has_score,
        .background_class =
            desc->background_class.is_set ? (uint)desc->background_class.value : NO_INDEX,
        .best_class_only = desc->candidates == TAMIS_CANDIDATES_BEST,
        .has_logits = desc->logits != 0,
        .box_format = (uint)desc->box_format,
        .keeps_scores = job->is_multiclass || desc->soft,
        .shows_boxes = job->is_multiclass || has_bounds(job),
        .is_agnostic = desc->class_agnostic != 0,
        .max_per_class = per_class < max_kept ? (uint)per_class : STRUCK,
        .max_kept = (uint)min64(max_kept, per_class * job->classes),
        .is_soft = desc->soft != TAMIS_SOFT_NONE,
        .end_box = (uint)job->boxes,
        .has_softmax = desc->softmax != 0,
        .has_class_limits = is_given(job, TAMIS_HEAD_CLASS_THRESHOLDS),
        .has_distances = desc->decode == TAMIS_DECODE_DISTANCES,
        .side_bins = (uint)desc->bins,
        .is_gaussian = desc->overlap == TAMIS_OVERLAP_PROBIOU,
        .is_fast = desc->suppression == TAMIS_SUPPRESSION_FAST,
        .starts_struck = desc->min_size.is_set || desc->suppression == TAMIS_SUPPRESSION_FAST,
    };
}

static void set_number(uint *low, uint *high, uint64_t bits)
{
    *low = (uint)bits;
    *high = (uint)(bits >> 32);
}

// As SETTING() in the kernels reads it.
static uint64_t setting_bits(const NmsJob *job, bool is_set, double given, double otherwise)
{
    double value = is_set ? given : otherwise;
    return job->precision == IN_F64 ? bits_of_f64(value) : bits_of((float)value);
}

static void describe_numbers(NmsJob *job, const tamis_multiclass_nms_desc *desc)
{
    NmsParams *params = &job->params;
    set_number(&params->iou_low, &params->iou_high, bits_of_f64(desc->iou_threshold_f64));
    set_number(&params->score_low, &params->score_high,
               bits_of_f64(desc->score_threshold.is_set ? desc->score_threshold_f64 : -INFINITY));
    set_number(&params->sigma, &params->sigma_high, setting_bits(job, true, desc->sigma_f64, 0));
    set_number(&params->center_variance, &params->center_variance_high,
               setting_bits(job, desc->center_variance.is_set, desc->center_variance_f64, 1));
    set_number(&params->size_variance, &params->size_variance_high,
               setting_bits(job, desc->size_variance.is_set, desc->size_variance_f64, 1));
    set_number(&params->clip_x, &params->clip_x_high,
               setting_bits(job, desc->clip_width.is_set, desc->clip_width_f64, -1));
    set_number(&params->clip_y, &params->clip_y_high,
               setting_bits(job, desc->clip_height.is_set, desc->clip_height_f64, -1));
    set_number(&params->min_size, &params->min_size_high,
               setting_bits(job, true, desc->min_size_f64, 0));
}

static void plan_no_candidates(Planner *planner, const Problem *problem)
{
    for (int i = 0; i < MAX_OUTPUTS; i++)
        tms_plan_fill(planner, output_place(i), tms_layout_span_bytes(&problem->outputs[i]) / 4,
                      i == KEPT_INDICES || i == KEPT_CLASSES ? NO_INDEX : 0);
}

void tms_nms_plan(Planner *planner, const Problem *problem)
{
    const tamis_multiclass_nms_desc desc = tms_nms_settings(problem);
    const tamis_layout *indices = &problem->outputs[KEPT_INDICES];
    int cause = 0;
    NmsJob job = {.precision = tms_nms_precision(problem, &cause),
                  .max_output = indices->shape[indices->rank - 1],
                  .iou_threshold = desc.iou_threshold_f64,
                  .strides = desc.strides,
                  .is_multiclass = problem->op == TAMIS_OP_MULTICLASS_NMS};
    for (int i = 0; i < NMS_INPUTS; i++)
        job.inputs[i] = find_operand(problem, &desc, i);
    job.images = job.inputs[NMS_SCORES].shape[IMAGE_AXIS];
    for (int level = 0; level < count_levels(&desc); level++) {
        const int64_t *shape = job.inputs[TAMIS_HEAD_LEVEL(level) + 1].shape;
        job.boxes += shape[ROW_AXIS] * shape[BOX_AXIS];
    }
    job.classes = desc.classes ? desc.classes : job.inputs[NMS_SCORES].shape[CLASS_AXIS];
    job.most_passing = job.boxes * (desc.candidates == TAMIS_CANDIDATES_BEST ? 1 : job.classes);
    if (tms_layout_elements(&problem->outputs[KEPT_COUNT]) == 0 || job.boxes * job.classes == 0 ||
        (job.is_multiclass && problem->inputs[NMS_SCORES].rank < 3) ||
        (job.max_output == 0 && !desc.max_candidates.is_set)) {
        plan_no_candidates(planner, problem);
        return;
    }
    if (job.most_passing > planner->binding_room / nms_entry_bytes(&job) ||
        job.boxes * job.classes > INT32_MAX) {
        PLAN_UNSUPPORTED(planner,
                         "an image has %" PRId64 " scores, but the device's bindings limit "
                         "it to %" PRId64 " that may pass, and 2^31 in all",
                         job.boxes * job.classes, planner->binding_room / nms_entry_bytes(&job));
        return;
    }

    if (job.precision == IN_F64)
        tms_require_f64(planner, problem->operation->inputs[cause].name);
    for (int i = 0; i < NMS_INPUTS; i++)
        pack_if_spread(planner, &job.inputs[i]);
    job.kernel.constants[SPEC_ROTATED] = desc.box_format == TAMIS_BOX_ROTATED;
    job.params = describe_settings(&job, &desc);
    job.params.index_words = (uint)(bytes_of(indices->dtype) / 4);
    describe_inputs(&job);
    job.has_raw_scores = job.precision == IN_F64 || has_raw_scores(problem, &desc);
    job.has_raw_boxes = job.precision == IN_F64 || desc.strides.count > 0 || desc.decode ||
                        desc.min_size.is_set || desc.overlap || is_given(&job, TAMIS_HEAD_ANGLES);
    describe_numbers(&job, &desc);
    job.kernel.constants[SPEC_GROUPED] =
        job.params.groups.bytes != 0 || is_given(&job, TAMIS_HEAD_GROUPS) ||
        job.params.max_per_class != STRUCK || (job.classes > 1 && !desc.class_agnostic);
    tms_note_size(planner, "candidates", job.params.most_candidates);
    tms_note_size(planner, "kept", job.params.max_kept);
    tms_plan_variant(planner, tms_nms_variants, &job);
}
