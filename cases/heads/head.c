#include "cases/heads/head.h"

enum { BOXES = TAMIS_HEAD_BOXES, SCORES = TAMIS_HEAD_SCORES };

// `count` of the numbers of each box, from `first` on.
static Input view_of(const Head *head, int64_t first, int64_t count)
{
    const HeadShape shape = shape_of_head(head);
    const tamis_layout view = {
        .dtype = head->array.layout.dtype,
        .rank = 3,
        .shape = {shape.images, shape.boxes, count},
        .strides = {shape.boxes * shape.numbers, shape.box_step, shape.number_step},
        .flags = TAMIS_LAYOUT_STRIDED};
    return (Input){.data = head->array,
                   .view = view,
                   .offset = is_empty(&view) ? 0 : first * shape.number_step,
                   .is_borrowed = first > 0};
}

static Input view_of_one(const Head *head, int64_t number)
{
    Input input = view_of(head, number, 1);
    input.view.rank = 2;
    return input;
}

// With a visibility each, where their number allows that.
static Input view_of_keypoints(const Head *head, int64_t first, int64_t count)
{
    Input input = view_of(head, first, count);
    tamis_layout *view = &input.view;
    view->rank = 4;
    view->shape[3] = count % 3 == 0 ? 3 : 2;
    view->shape[2] = count / view->shape[3];
    view->strides[3] = view->strides[2];
    view->strides[2] *= view->shape[3];
    return input;
}

// Gives each box its score in its own class, and in the others NaN, which never takes part.
static bool spread_scores(const Head *head, Case *c, Failure *failure)
{
    const HeadShape shape = shape_of_head(head);
    int64_t boxes = shape.images * shape.boxes, classes = head->classes ? head->classes : 1;
    for (int64_t box = 0; box < boxes; box++) {
        int64_t own = (int64_t)nth_number(&head->array, place_in_head(&shape, box, FINAL_CLASS));
        classes = own < classes ? classes : own + 1;
    }
    tamis_dtype dtype = head->array.layout.dtype == TAMIS_F64 ? TAMIS_F64 : TAMIS_F32;
    const tamis_layout layout = TAMIS_LAYOUT(dtype, shape.images, shape.boxes, classes);
    tamis_array scores;
    if (!array_create(&scores, &layout, failure))
        return false;
    for (int64_t box = 0; box < boxes; box++) {
        int64_t own = (int64_t)nth_number(&head->array, place_in_head(&shape, box, FINAL_CLASS));
        double score = nth_number(&head->array, place_in_head(&shape, box, FINAL_SCORE));
        for (int64_t i = 0; i < classes; i++)
            store_number(dtype, nth_element(&scores, box * classes + i),
                         i == own ? score : (double)NAN);
    }
    case_set_input(c, SCORES, scores);
    return true;
}

// One tensor has one scale, so that of the boxes serves where no other is given.
static void take_from_head(Case *c, int input, Input view, tamis_quantization *quantization)
{
    c->inputs[input] = view;
    if (quantization->scale == 0)
        *quantization = c->desc.multiclass.boxes_quantization;
}

static bool holds(const HeadKind *kind, int input)
{
    return input == SCORES || input == TAMIS_HEAD_OBJECTNESS ||
           (input == TAMIS_HEAD_ANGLES && kind->has_angle) ||
           (input == TAMIS_HEAD_COEFFICIENTS && kind->has_coefficients) ||
           (input == TAMIS_HEAD_KEYPOINTS && kind->has_keypoints);
}

bool split_head(const HeadKind *kind, Case *c, Failure *failure)
{
    if (kind->is_in_levels)
        return split_levels(c, failure);
    for (int input = 0; input < TAMIS_HEAD_INPUTS; input++) {
        if (holds(kind, input) && c->inputs[input].data.data)
            return REJECT(failure, "a %s head holds its own %s, if it has any", kind->name,
                          tamis_op_input_name(c->op, (size_t)input));
    }
    tamis_multiclass_nms_desc *desc = &c->desc.multiclass;
    const Head head = {
        .array = c->inputs[BOXES].data, .kind = kind, .classes = desc->classes, .desc = desc};
    if (!require_fitting_head(&head, failure))
        return false;
    const HeadShape shape = shape_of_head(&head);
    int64_t after_scores = shape.first_class + shape.classes, rest = shape.numbers - after_scores;
    c->inputs[BOXES] = view_of(&head, 0, BOX_NUMBERS);
    if (kind->is_final)
        return spread_scores(&head, c, failure);
    c->inputs[SCORES] = view_of(&head, shape.first_class, shape.classes);
    if (kind->has_objectness)
        c->inputs[TAMIS_HEAD_OBJECTNESS] = view_of_one(&head, BOX_NUMBERS);
    if (kind->has_angle)
        take_from_head(c, TAMIS_HEAD_ANGLES, view_of_one(&head, shape.numbers - 1),
                       &desc->angles_quantization);
    if (kind->has_coefficients)
        take_from_head(c, TAMIS_HEAD_COEFFICIENTS, view_of(&head, after_scores, rest),
                       &desc->coefficients_quantization);
    if (kind->has_keypoints)
        take_from_head(c, TAMIS_HEAD_KEYPOINTS, view_of_keypoints(&head, after_scores, rest),
                       &desc->keypoints_quantization);
    return true;
}

void add_head_defaults(const HeadKind *kind, const Case *c, json_t *attributes)
{
    bool is_rotated = kind->has_angle || c->inputs[TAMIS_HEAD_ANGLES].data.data;
    json_t *usual = json_pack("{ss, ss, si}", "box_format",
                              is_rotated       ? "rotated"
                              : kind->is_final ? "corners"
                                               : "center",
                              "candidates", "best", "max_output", 300);
    if (!c->inputs[TAMIS_HEAD_THRESHOLDS].data.data)
        json_object_update_new(usual,
                               json_pack("{sf, sf}", "iou_threshold", kind->is_final ? 1.0 : 0.45,
                                         "score_threshold", 0.25));
    if (is_rotated && !json_object_get(attributes, "soft"))
        json_object_update_new(usual, json_pack("{ss, ss, sb}", "overlap", "probiou", "suppression",
                                                "fast", "iou_inclusive", true));
    if (kind->is_in_levels)
        json_object_set_new(usual, "decode", json_string("distances"));
    json_object_update_missing_new(attributes, usual);
}
