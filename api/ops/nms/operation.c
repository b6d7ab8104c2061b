// The tables and rules of both kinds of NMS.
#include "api/ops/nms/nms.h"

#include "api/ops/common/table.h"

typedef tamis_multiclass_nms_desc Settings;

static tamis_status check_optional(const char *name, tamis_optional_int given, int64_t highest)
{
    return given.is_set ? tms_require_range(name, given.value, 0, highest) : TAMIS_OK;
}

static tamis_status check_suppression(const Problem *problem, const Settings *desc)
{
    double iou =
        tms_nms_precision(problem, NULL) == IN_F64 ? desc->iou_threshold_f64 : desc->iou_threshold;
    if (!(iou >= 0 && iou <= 1))
        return INVALID("iou_threshold is %.15g, but must be 0 to 1", iou);
    TRY(check_optional("max_output", desc->max_output, MAX_EXTENT));
    if (desc->soft == TAMIS_SOFT_GAUSSIAN)
        return tms_require_positive("sigma", desc->sigma);
    return desc->sigma == 0 ? TAMIS_OK : INVALID("sigma is given, but soft is not gaussian");
}

// `counts` is the layout of the output count: the batch axis, if there is one.
static tamis_status check_run_time_inputs(const Problem *problem, const Settings *desc,
                                          const tamis_layout *counts)
{
    const tamis_layout *valid_count = &problem->inputs[NMS_VALID_COUNT];
    const tamis_layout *thresholds = &problem->inputs[NMS_THRESHOLDS];
    if (has_input(problem, NMS_VALID_COUNT))
        TRY(tms_require_shape("valid_count", valid_count, "boxes", counts->rank, counts->shape));
    if (!has_input(problem, NMS_THRESHOLDS))
        return TAMIS_OK;
    if (desc->iou_threshold != 0 || desc->score_threshold.is_set)
        return INVALID(
            "the input thresholds is given, which excludes iou_threshold and score_threshold");
    const int64_t shape[] = {counts->shape[0], 2};
    int rank = thresholds->rank == 2 ? 1 + counts->rank : 1;
    return tms_require_shape("thresholds", thresholds, "boxes", rank, shape + 2 - rank);
}

static tamis_dtype type_of_scores(const Problem *problem)
{
    return tms_nms_precision(problem, NULL) == IN_F32 ? TAMIS_F32 : TAMIS_F64;
}

static tamis_status check_boxes(const Problem *problem, const Settings *desc)
{
    const tamis_layout *boxes = &problem->inputs[NMS_BOXES];
    int numbers = (int)numbers_in_box(desc);
    int box_axis = problem->inputs[NMS_SCORES].rank - 1;
    if ((box_axis == 0 || box_axis == 1) && tms_nms_is_bare_frame(problem, box_axis))
        return TAMIS_OK;
    if ((boxes->rank != 2 && boxes->rank != 3) || boxes->shape[boxes->rank - 1] != numbers)
        return INVALID("boxes has shape %s, but must be [N, %d] or [B, N, %d]", SHAPE_TEXT(boxes),
                       numbers, numbers);
    return tms_require_shape("scores", &problem->inputs[NMS_SCORES], "boxes", boxes->rank - 1,
                             boxes->shape);
}

static tamis_status infer(Problem *problem)
{
    const Settings desc = tms_nms_settings(problem);
    const tamis_layout *scores = &problem->inputs[NMS_SCORES];
    const tamis_layout *groups = &problem->inputs[NMS_GROUPS];
    TRY(check_suppression(problem, &desc));
    TRY(check_boxes(problem, &desc));
    if (has_input(problem, NMS_GROUPS))
        TRY(tms_require_shape("groups", groups, "boxes", scores->rank, scores->shape));

    int box_axis = scores->rank - 1;
    int64_t box_count = scores->shape[box_axis];
    tamis_layout kept = *scores;
    kept.shape[box_axis] = desc.max_output.is_set ? desc.max_output.value : box_count;
    kept.dtype = type_of_scores(problem);
    if (desc.soft)
        problem->outputs[KEPT_SCORES] = kept;
    TRY(tms_resolve_index_type(desc.index_dtype, box_count - 1, &kept.dtype));
    problem->outputs[KEPT_INDICES] = kept;
    problem->is_padded[KEPT_INDICES] = true;
    problem->outputs[KEPT_COUNT] = (tamis_layout){TAMIS_I32, box_axis, {scores->shape[0]}};
    return check_run_time_inputs(problem, &desc, &problem->outputs[KEPT_COUNT]);
}

static void infer_carried(Problem *problem, int input, int output)
{
    if (!has_input(problem, input))
        return;
    problem->outputs[output] = problem->inputs[input];
    problem->outputs[output].dtype = problem->outputs[KEPT_BOXES].dtype;
    problem->outputs[output].shape[1] = problem->desc.multiclass.max_output.value;
}

static tamis_status infer_multiclass(Problem *problem)
{
    const Settings *desc = &problem->desc.multiclass;
    HeadSize size;
    TRY(tms_nms_check_head(problem, &size));
    TRY(check_suppression(problem, desc));
    if (desc->soft && desc->suppression == TAMIS_SUPPRESSION_FAST)
        return INVALID("suppression is fast, which excludes soft");
    if (desc->overlap == TAMIS_OVERLAP_PROBIOU && desc->box_format != TAMIS_BOX_ROTATED)
        return INVALID("overlap is probiou, but box_format is not rotated");
    if (desc->softmax && desc->logits)
        return INVALID("softmax is given, which excludes logits");
    TRY(check_optional("background_class", desc->background_class,
                       problem->inputs[NMS_SCORES].rank < 3 ? INT32_MAX : size.classes - 1));
    TRY(check_optional("max_candidates", desc->max_candidates, INT64_MAX));
    TRY(check_optional("max_per_class", desc->max_per_class, INT64_MAX));

    tamis_layout *outputs = problem->outputs;
    tamis_layout kept = {type_of_scores(problem), 2, {size.images, desc->max_output.value}};
    outputs[KEPT_SCORES] = kept;
    bool is_in_f64 = tms_nms_precision(problem, NULL) == IN_F64;
    outputs[KEPT_BOXES] = (tamis_layout){
        is_in_f64 ? TAMIS_F64 : TAMIS_F32, 3, {size.images, kept.shape[1], numbers_in_box(desc)}};
    TRY(tms_resolve_index_type(desc->index_dtype, max64(size.boxes, size.classes) - 1,
                               &kept.dtype));
    outputs[KEPT_INDICES] = outputs[KEPT_CLASSES] = kept;
    problem->is_padded[KEPT_INDICES] = problem->is_padded[KEPT_CLASSES] = true;
    outputs[KEPT_COUNT] = outputs[KEPT_TRUNCATED] = (tamis_layout){TAMIS_I32, 1, {size.images}};
    infer_carried(problem, TAMIS_HEAD_COEFFICIENTS, KEPT_COEFFICIENTS);
    infer_carried(problem, TAMIS_HEAD_KEYPOINTS, KEPT_KEYPOINTS);
    return check_run_time_inputs(problem, desc, &outputs[KEPT_COUNT]);
}

// The number of images decides no kernel.
static FreeSize size_of_axis(const Problem *problem, int input, int axis)
{
    int rank = problem->inputs[input].rank;
    if (input == NMS_VALID_COUNT || input == NMS_THRESHOLDS ||
        input == TAMIS_HEAD_CLASS_THRESHOLDS || input == TAMIS_HEAD_IMAGE)
        return FIXED_SIZE;
    int boxes = input == NMS_BOXES || input == TAMIS_HEAD_ANCHORS ? rank - 2 : rank - 1;
    if (problem->op == TAMIS_OP_NMS || input == TAMIS_HEAD_ANCHORS || input == TAMIS_HEAD_GROUPS)
        return axis == boxes ? MAIN_SIZE : FIXED_SIZE;
    if (!is_of_a_level(input) || problem->desc.multiclass.strides.count == 0)
        return axis == 1 ? MAIN_SIZE : FIXED_SIZE;
    // All the boxes go to one row of the first level.
    return axis == 2             ? MAIN_SIZE
           : axis != 1           ? FIXED_SIZE
           : input <= NMS_SCORES ? BECOMES_ONE
                                 : BECOMES_ZERO;
}

static const int64_t telling_sizes[] = {1, 100, 1500, 5000, 15000, 40000, 0};
static const int64_t telling_head_sizes[] = {1, 100, 1500, 5000, 15000, 40000, 120000, 300000, 0};

static const char *const box_formats[] = {"corners", "center", "xywh", "rotated"};
static const char *const softenings[] = {"none", "linear", "gaussian"};
static const char *const candidate_kinds[] = {"all", "best"};
static const char *const decodings[] = {"offsets", "distances"};
static const char *const overlaps[] = {"iou", "probiou"};
static const char *const suppressions[] = {"greedy", "fast"};

// clang-format off
#define SUPPRESSION_ATTRIBUTES(type) \
    ATTRIBUTE(type, iou_threshold, FLOAT, WITH_F64(type, iou_threshold), \
              .flags = TAMIS_ATTRIBUTE_REQUIRED, .replaced_by = "thresholds", .example = "0.5", \
              .help = "suppress where IoU is above this"), \
    OPTIONAL_ATTRIBUTE(type, score_threshold, FLOAT, WITH_F64(type, score_threshold), \
                       .default_text = "none", .help = "only scores above this take part"), \
    ATTRIBUTE(type, box_format, CHOICE, CHOICES(box_formats), .default_text = "corners", \
              .help = "what a box's numbers are"), \
    ATTRIBUTE(type, iou_inclusive, FLAG, .help = "suppress at the threshold too"), \
    ATTRIBUTE(type, score_inclusive, FLAG, .help = "a score at the threshold takes part too"), \
    ATTRIBUTE(type, soft, CHOICE, CHOICES(softenings), .default_text = "none", \
              .help = "lower scores in place of suppressing"), \
    ATTRIBUTE(type, sigma, FLOAT, WITH_F64(type, sigma), .help = "width of the gaussian"), \
    INDEX_DTYPE_ATTRIBUTE(type)

static const tamis_attribute_info attributes[] = {
    SUPPRESSION_ATTRIBUTES(tamis_nms_desc),
    OPTIONAL_ATTRIBUTE(tamis_nms_desc, max_output, INT, .flags = TAMIS_ATTRIBUTE_CAP,
                       .default_text = "all", .help = "keep at most so many"),
    {0}};

// NOLINTBEGIN(bugprone-macro-parentheses): a field's name cannot be bracketed
#define QUANTIZATION_IN(field, input) \
    NAMED_ATTRIBUTE(input "_scale", Settings, field.scale, FLOAT, \
                    .help = "the step between values of i8 or u8 " input), \
    NAMED_ATTRIBUTE(input "_zero_point", Settings, field.zero_point, INT, \
                    .default_text = "0", .help = "the element that stands for 0")
#define QUANTIZATION_ATTRIBUTES(input) QUANTIZATION_IN(input##_quantization, #input)
#define LEVEL_ATTRIBUTES(n) \
    QUANTIZATION_IN(level_quantizations[n - 1][0], "boxes" #n), \
    QUANTIZATION_IN(level_quantizations[n - 1][1], "scores" #n)
// NOLINTEND(bugprone-macro-parentheses)
#define LENGTH_ATTRIBUTE(field, ...) \
    OPTIONAL_ATTRIBUTE(Settings, field, FLOAT, WITH_F64(Settings, field), __VA_ARGS__)

static const tamis_attribute_info multiclass_attributes[] = {
    SUPPRESSION_ATTRIBUTES(Settings),
    OPTIONAL_ATTRIBUTE(Settings, max_output, INT, .example = "100",
                       .flags = TAMIS_ATTRIBUTE_CAP | TAMIS_ATTRIBUTE_REQUIRED,
                       .help = "keep at most so many"),
    ATTRIBUTE(Settings, candidates, CHOICE, CHOICES(candidate_kinds), .default_text = "all",
              .help = "which classes of a box take part"),
    OPTIONAL_ATTRIBUTE(Settings, background_class, INT, .default_text = "none",
                       .help = "leave this class out"),
    ATTRIBUTE(Settings, class_agnostic, FLAG, .help = "different classes suppress each other too"),
    OPTIONAL_ATTRIBUTE(Settings, max_candidates, INT, .default_text = "all",
                       .help = "only the best so many take part"),
    OPTIONAL_ATTRIBUTE(Settings, max_per_class, INT, .default_text = "all",
                       .help = "keep at most so many of a class"),
    ATTRIBUTE(Settings, logits, FLAG, .help = "scores and objectness come before their sigmoid"),
    QUANTIZATION_ATTRIBUTES(boxes),
    QUANTIZATION_ATTRIBUTES(scores),
    QUANTIZATION_ATTRIBUTES(objectness),
    LENGTH_ATTRIBUTE(center_variance, .default_text = "1",
                     .help = "scales offsets from an anchor's centre"),
    LENGTH_ATTRIBUTE(size_variance, .default_text = "1",
                     .help = "scales logarithms of an anchor's size"),
    LENGTH_ATTRIBUTE(clip_width, .default_text = "none", .help = "clamp each x between 0 and this"),
    LENGTH_ATTRIBUTE(clip_height, .default_text = "none", .help = "clamp each y between 0 and this"),
    ATTRIBUTE(Settings, strides, LIST, .default_text = "none",
              .help = "of a head's levels, whose cells are then the anchors"),
    ATTRIBUTE(Settings, decode, CHOICE, CHOICES(decodings), .default_text = "offsets",
              .help = "what boxes holds, from the anchors"),
    ATTRIBUTE(Settings, bins, INT, .default_text = "none",
              .help = "each distance is a softmax over so many numbers"),
    ATTRIBUTE(Settings, classes, INT, .default_text = "none", .help = "how many there are, where the shape does not say"),
    ATTRIBUTE(Settings, softmax, FLAG, .help = "scores come before a softmax over the classes"),
    ATTRIBUTE(Settings, overlap, CHOICE, CHOICES(overlaps), .default_text = "iou",
              .help = "how rotated boxes are compared"),
    ATTRIBUTE(Settings, suppression, CHOICE, CHOICES(suppressions), .default_text = "greedy",
              .help = "fast: a box that has fallen suppresses too"),
    LENGTH_ATTRIBUTE(min_size, .default_text = "none", .help = "drop a box with a shorter side"),
    QUANTIZATION_ATTRIBUTES(angles),
    QUANTIZATION_ATTRIBUTES(coefficients),
    QUANTIZATION_ATTRIBUTES(keypoints),
    LEVEL_ATTRIBUTES(1), LEVEL_ATTRIBUTES(2), LEVEL_ATTRIBUTES(3), LEVEL_ATTRIBUTES(4),
    {0}};

#define HEAD_TYPES (FLOAT_TYPES | TYPE_BIT(TAMIS_I8) | TYPE_BIT(TAMIS_U8))
#define RUN_TIME_INPUTS \
    TENSOR("valid_count", COUNT_TYPE, .role = TAMIS_ROLE_COUNTS, .is_optional = true, \
           .help = "how many boxes of each image take part"), \
    TENSOR("thresholds", FULL_TYPES, .is_optional = true, \
           .help = "of IoU and of scores, in place of the attributes")
#define HEAD_INPUT(name, text) TENSOR(name, HEAD_TYPES, .is_optional = true, .help = (text))
#define LEVEL_INPUTS(n) \
    HEAD_INPUT("boxes" #n, "of level " #n), HEAD_INPUT("scores" #n, "of level " #n)
#define KEPT_OUTPUTS \
    TENSOR("indices", INDEX_TYPES, .role = TAMIS_ROLE_INDICES, .help = "of the kept boxes"), \
    TENSOR("count", COUNT_TYPE, .role = TAMIS_ROLE_COUNTS, .help = "how many were kept")

const Operation tms_nms = {
    OPERATION(TAMIS_OP_NMS, "nms", tamis_nms_desc, index_dtype, "non-maximum suppression of boxes"),
    .attributes = attributes,
    .inputs = {TENSOR("boxes", FLOAT_TYPES, .help = "[N, 4], perhaps after a batch axis"),
               TENSOR("scores", FLOAT_TYPES, .help = "[N]"),
               TENSOR("groups", INDEX_TYPES, .role = TAMIS_ROLE_LABELS, .is_optional = true,
                      .help = "a box suppresses only its own group"),
               RUN_TIME_INPUTS},
    .outputs = {KEPT_OUTPUTS,
                TENSOR("scores", FULL_TYPES, .is_optional = true, .help = "as soft-NMS left them")},
    .infer = infer, .plan = tms_nms_plan, .variants = tms_nms_variants,
    .size_of_axis = size_of_axis, .telling_sizes = telling_sizes, .sizes_always_vary = true};

const Operation tms_multiclass_nms = {
    OPERATION(TAMIS_OP_MULTICLASS_NMS, "multiclass_nms", Settings, logits,
              "a detector's detections"),
    .attributes = multiclass_attributes,
    .inputs = {TENSOR("boxes", HEAD_TYPES, .help = "[B, N, 4] or [B, N, C, 4]"),
               TENSOR("scores", HEAD_TYPES, .help = "[B, N, C]"),
               TENSOR("objectness", HEAD_TYPES, .is_optional = true,
                      .help = "[B, N]; it multiplies the scores"),
               RUN_TIME_INPUTS,
               TENSOR("anchors", FLOAT_TYPES, .is_optional = true,
                      .help = "boxes are offsets or distances from these"),
               TENSOR("class_thresholds", FULL_TYPES, .is_optional = true,
                      .help = "[C]; a score must be above its class's"),
               TENSOR("groups", INDEX_TYPES, .role = TAMIS_ROLE_LABELS, .is_optional = true,
                      .help = "a box suppresses only its own group"),
               TENSOR("image", FULL_TYPES, .is_optional = true,
                      .help = "[B, 6]: scales, shifts and size that undo a letterbox"),
               HEAD_INPUT("angles", "[B, N], of rotated boxes"),
               HEAD_INPUT("coefficients", "[B, N, M], of masks"),
               HEAD_INPUT("keypoints", "[B, N, K, 2] or [B, N, K, 3]"),
               LEVEL_INPUTS(1), LEVEL_INPUTS(2), LEVEL_INPUTS(3), LEVEL_INPUTS(4)},
    .outputs = {KEPT_OUTPUTS,
                TENSOR("scores", FULL_TYPES, .help = "of the detections"),
                TENSOR("classes", INDEX_TYPES, .role = TAMIS_ROLE_INDICES, .help = "likewise"),
                TENSOR("boxes", FULL_TYPES, .help = "as corners, unless they are rotated"),
                TENSOR("truncated", TYPE_BIT(TAMIS_I32), .help = "1 where max_candidates cut any"),
                TENSOR("coefficients", FULL_TYPES, .is_optional = true, .help = "of the detections"),
                TENSOR("keypoints", FULL_TYPES, .is_optional = true, .help = "likewise")},
    .infer = infer_multiclass, .plan = tms_nms_plan, .variants = tms_nms_variants,
    .size_of_axis = size_of_axis, .telling_sizes = telling_head_sizes};
// clang-format on
