#include "cases/heads/head.h"

enum { BOXES, SCORES, OBJECTNESS, THRESHOLDS = 4 };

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

// No view can put the angle beside the box, so these five numbers are copied.
static bool join_angles(const Head *head, Case *c, Failure *failure)
{
    const HeadShape shape = shape_of_head(head);
    tamis_dtype dtype = head->array.layout.dtype;
    const tamis_layout layout = TAMIS_LAYOUT(dtype, shape.images, shape.boxes, BOX_NUMBERS + 1);
    tamis_array boxes;
    if (!array_create(&boxes, &layout, failure))
        return false;
    for (int64_t i = 0, count = element_count(&layout); i < count; i++) {
        int64_t box = i / (BOX_NUMBERS + 1), number = i % (BOX_NUMBERS + 1);
        int64_t place =
            place_in_head(&shape, box, number < BOX_NUMBERS ? number : shape.numbers - 1);
        memcpy(nth_element(&boxes, i), nth_element(&head->array, place), tamis_dtype_size(dtype));
    }
    case_set_input(c, BOXES, boxes);
    c->inputs[SCORES].is_borrowed = false;
    return true;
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

bool split_head(const HeadKind *kind, int64_t classes, Case *c, Failure *failure)
{
    const Head head = {.array = c->inputs[BOXES].data,
                       .kind = kind,
                       .classes = classes,
                       .desc = &c->desc.multiclass};
    if (!require_fitting_head(&head, failure))
        return false;
    const HeadShape shape = shape_of_head(&head);
    c->inputs[BOXES] = view_of(&head, 0, BOX_NUMBERS);
    if (kind->is_final)
        return spread_scores(&head, c, failure);
    c->inputs[SCORES] = view_of(&head, shape.first_class, shape.classes);
    if (kind->has_objectness) {
        c->inputs[OBJECTNESS] = view_of(&head, BOX_NUMBERS, 1);
        c->inputs[OBJECTNESS].view.rank = 2;
    }
    return !kind->has_angle || join_angles(&head, c, failure);
}

void add_head_defaults(const HeadKind *kind, const Case *c, json_t *attributes)
{
    const char *format = kind->has_angle ? "rotated" : "center";
    json_t *usual = json_pack("{ss, ss, si}", "box_format", kind->is_final ? "corners" : format,
                              "candidates", "best", "max_output", 300);
    if (!c->inputs[THRESHOLDS].data.data)
        json_object_update_new(usual,
                               json_pack("{sf, sf}", "iou_threshold", kind->is_final ? 1.0 : 0.45,
                                         "score_threshold", 0.25));
    json_object_update_missing_new(attributes, usual);
}
