// Cases of multiclass NMS on raw heads.
#include "conformance/suite/nms.h"

typedef tamis_multiclass_nms_desc Desc;

typedef struct {
    int64_t images, boxes, classes;
    tamis_layout cells[TAMIS_MAX_LEVELS]; // the axes of each level before its classes or numbers
    int levels;
    bool has_anchors, has_angles;
} Head;

static tamis_layout with_last_axis(tamis_layout layout, int64_t size)
{
    layout.shape[layout.rank++] = size;
    return layout;
}

static void draw_cells(Random *random, Desc *desc, Head *head)
{
    static const int64_t counts[] = {1, 30, 130, 700, 2300};
    int64_t most = RANDOM_PICK(random, counts) / (1 + head->classes / 8) + 1;
    if (!head->has_anchors || random_one_in(random, 3)) {
        head->levels = 1;
        head->boxes = most;
        head->cells[0] = (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, head->images, most);
        return;
    }
    desc->strides.count = head->levels = (int)random_between(random, 1, TAMIS_MAX_LEVELS);
    for (int level = 0; level < head->levels; level++) {
        int64_t longest = 1 + (int64_t)sqrt((double)most) / (1 + level / 2);
        int64_t height = random_one_in(random, 20) ? 0 : random_between(random, 1, longest);
        int64_t width = random_between(random, 1, longest);
        desc->strides.at[level] = random_one_in(random, 8) ? 7 : 8 << level;
        head->cells[level] = (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, head->images, height, width);
        head->boxes += height * width;
    }
}

static void draw_decoding(Random *random, Desc *desc, Head *head)
{
    static const int32_t bin_counts[] = {2, 3, 8, 16, 17, 64};
    static const float least_sizes[] = {0, 1e-3f, 4, 20, 60};
    bool is_rotated = desc->box_format == TAMIS_BOX_ROTATED;
    head->has_anchors = !random_one_in(random, 3);
    head->has_angles = is_rotated && (head->has_anchors || random_one_in(random, 2));
    if (head->has_anchors && (is_rotated || !random_one_in(random, 4)))
        desc->decode = TAMIS_DECODE_DISTANCES;
    if (desc->decode && random_one_in(random, 2))
        desc->bins = RANDOM_PICK(random, bin_counts);
    if (is_rotated)
        desc->overlap = random_one_in(random, 2);
    else if (random_one_in(random, 4))
        desc->clip_width = desc->clip_height = (tamis_optional_float)TAMIS_SET(200);
    if (random_one_in(random, 3))
        desc->min_size = (tamis_optional_float)TAMIS_SET(RANDOM_PICK(random, least_sizes));
}

static void draw_choices(Random *random, Desc *desc, const Head *head)
{
    int64_t most = random_one_in(random, 4) ? 1500 : 100;
    desc->max_output = (tamis_optional_int)TAMIS_SET(random_between(random, 0, most));
    desc->candidates = random_one_in(random, 2);
    desc->class_agnostic = random_one_in(random, 3);
    desc->background_class = maybe_up_to(random, head->classes - 1);
    desc->max_candidates = maybe_up_to(random, head->boxes * head->classes / 2);
    desc->max_per_class = maybe_up_to(random, 40);
    desc->suppression = !desc->soft && random_one_in(random, 4);
    desc->softmax = random_one_in(random, 4);
    desc->logits = !desc->softmax && random_one_in(random, 3);
    if (desc->logits || desc->softmax)
        desc->score_threshold.value =
            fabsf(desc->score_threshold.value) * (desc->logits ? 0.4f : 0.1f);
    desc->classes = random_one_in(random, 4) ? (int32_t)head->classes : 0;
}

static tamis_array draw_level_boxes(Random *random, const Desc *desc, const Head *head,
                                    tamis_layout layout, tamis_quantization *quantization)
{
    bool is_packed = desc->bins && random_one_in(random, 3);
    if (!is_packed && desc->bins <= 8 && random_one_in(random, 6))
        layout = with_last_axis(layout, head->classes);
    if (!head->has_anchors) {
        layout.dtype = random_float_dtype(random);
        return draw_boxes(random, layout, head->has_angles ? TAMIS_BOX_CENTER : desc->box_format);
    }
    layout = is_packed ? with_last_axis(with_last_axis(layout, desc->bins), 4)
                       : with_last_axis(layout, INT64_C(4) * (desc->bins ? desc->bins : 1));
    Values last = random_one_in(random, 4) ? VALUES_SPECIAL : VALUES_FEW;
    return draw_scores(random, layout, last, quantization);
}

static void draw_levels(Random *random, Case *c, const Head *head)
{
    Desc *desc = &c->desc.multiclass;
    for (int level = 0; level < head->levels; level++) {
        tamis_quantization *later = level ? desc->level_quantizations[level - 1] : NULL;
        tamis_layout scores = with_last_axis(head->cells[level], head->classes);
        if (desc->classes && !random_one_in(random, 4))
            scores = with_last_axis(with_last_axis(head->cells[level], (head->classes + 3) / 4), 4);
        case_set_input(c, TAMIS_HEAD_LEVEL(level),
                       draw_level_boxes(random, desc, head, head->cells[level],
                                        later ? &later[0] : &desc->boxes_quantization));
        case_set_input(c, TAMIS_HEAD_LEVEL(level) + 1,
                       draw_scores(random, scores, VALUES_RISING,
                                   later ? &later[1] : &desc->scores_quantization));
    }
}

static tamis_array draw_class_thresholds(Random *random, int64_t classes)
{
    const double wild[] = {INFINITY, -INFINITY, NAN, 0, 1, 0.5};
    tamis_array array = new_array(
        (tamis_layout)TAMIS_LAYOUT(random_one_in(random, 2) ? TAMIS_F32 : TAMIS_F64, classes));
    for (int64_t i = 0; i < classes; i++)
        store_number(array.layout.dtype, nth_element(&array, i),
                     random_one_in(random, 6) ? RANDOM_PICK(random, wild) : random_unit(random));
    return array;
}

static void draw_other_inputs(Random *random, Case *c, const Head *head)
{
    Desc *desc = &c->desc.multiclass;
    const tamis_layout each = TAMIS_LAYOUT(TAMIS_F32, head->images, head->boxes);
    tamis_layout shared =
        random_one_in(random, 2) ? each : (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, head->boxes);
    shared.dtype = random_float_dtype(random);
    if (head->has_anchors && !desc->strides.count)
        case_set_input(
            c, TAMIS_HEAD_ANCHORS,
            draw_boxes(random, shared, head->has_angles ? TAMIS_BOX_CENTER : desc->box_format));
    if (head->has_angles)
        case_set_input(c, TAMIS_HEAD_ANGLES,
                       draw_scores(random, each, VALUES_RISING, &desc->angles_quantization));
    if (random_one_in(random, 4))
        case_set_input(c, TAMIS_HEAD_OBJECTNESS,
                       draw_scores(random, each, VALUES_SPECIAL, &desc->objectness_quantization));
    if (random_one_in(random, 4))
        case_set_input(c, TAMIS_HEAD_CLASS_THRESHOLDS,
                       draw_class_thresholds(random, head->classes));
    if (random_one_in(random, 4))
        case_set_input(c, TAMIS_HEAD_GROUPS, draw_groups(random, shared));
    if (random_one_in(random, 3))
        case_set_input(c, TAMIS_HEAD_IMAGE, draw_letterboxes(random, head->images));
    if (random_one_in(random, 5)) {
        const tamis_layout layout = with_last_axis(each, random_between(random, 0, 5));
        case_set_input(
            c, TAMIS_HEAD_COEFFICIENTS,
            draw_scores(random, layout, VALUES_ANY_BITS, &desc->coefficients_quantization));
    }
    if (random_one_in(random, 5)) {
        tamis_layout layout = with_last_axis(each, random_between(random, 1, 3));
        layout = with_last_axis(layout, random_between(random, 2, 3));
        case_set_input(c, TAMIS_HEAD_KEYPOINTS,
                       draw_scores(random, layout, VALUES_RISING, &desc->keypoints_quantization));
    }
}

static void draw_raw_head(Random *random, Case *c)
{
    static const int64_t class_counts[] = {1, 1, 2, 3, 8, 17, 81};
    Desc *desc = &c->desc.multiclass;
    Head head = {.images = random_between(random, 1, 2)};
    head.classes = RANDOM_PICK(random, class_counts);
    draw_attributes(random, desc, 0);
    draw_decoding(random, desc, &head);
    draw_cells(random, desc, &head);
    draw_choices(random, desc, &head);
    draw_run_time_inputs(random, c, desc, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, head.images),
                         head.boxes);
    draw_levels(random, c, &head);
    draw_other_inputs(random, c, &head);
}

void draw_multiclass_nms(Random *random, Case *c)
{
    (random->types >= TYPES_HEADS ? draw_raw_head : draw_plain_head)(random, c);
}
