#include "conformance/suite/nms.h"

typedef enum {
    SCENE_CLUSTERS,
    SCENE_LATTICE, // small whole numbers, so that many an IoU is exactly the threshold
    SCENE_CHAIN,   // each box overlaps the next
    SCENE_WILD,    // sizes over many orders of magnitude, flipped corners, NaN and infinity
    SCENE_KINDS,
} Scene;

static void draw_box(Random *random, Scene scene, int64_t position, float *box)
{
    const float not_finite[] = {NAN, INFINITY, -INFINITY};
    for (int axis = 0; axis < 2; axis++) {
        if (scene == SCENE_LATTICE) {
            box[axis] = (float)random_between(random, 0, 12);
            box[axis + 2] = box[axis] + (float)random_between(random, 0, 6);
        } else if (scene == SCENE_CHAIN) {
            box[axis] = axis ? 0 : (float)position;
            box[axis + 2] = box[axis] + 4;
        } else if (scene == SCENE_WILD) {
            float scale = ldexpf(1, (int)random_between(random, -4, 10));
            box[axis] = scale * (float)random_normal(random);
            box[axis + 2] = random_one_in(random, 30) ? RANDOM_PICK(random, not_finite)
                                                      : scale * (float)random_normal(random);
        }
    }
}

static float draw_angle(Random *random, Scene scene)
{
    const float wild[] = {0, -0.0f, NAN, INFINITY, 8192, -9000, 100, -3, 1e-40f, -2e-38f};
    if (scene == SCENE_LATTICE)
        return (float)random_between(random, -4, 4) * 0.785398163f;
    return scene == SCENE_WILD ? RANDOM_PICK(random, wild) : 0.3f * (float)random_normal(random);
}

// One that uses all the bits of an f64, or goes to the ends of its range.
static double draw_wide_scale(Random *random, double otherwise)
{
    static const int extremes[] = {-1060, -1026, -516, -512, -404, 490, 499, 504, 1010};
    if (random_one_in(random, 6))
        return ldexp(1, RANDOM_PICK(random, extremes));
    return random_one_in(random, 2) ? otherwise : otherwise * 1.1;
}

tamis_array draw_boxes(Random *random, tamis_layout layout, int32_t format)
{
    Scene scene = (Scene)random_between(random, 0, SCENE_KINDS - 1);
    int64_t numbers = layout.shape[layout.rank++] = format == TAMIS_BOX_ROTATED ? 5 : 4;
    int64_t count = element_count(&layout) / numbers;
    // Now and then the whole scene is so small or large that its areas, or it, leave f32's range.
    static const int extremes[] = {-140, -131, -68, -65, -62, -52, 52, 58, 62, 116};
    bool is_extreme = layout.dtype != TAMIS_F16 && random_one_in(random, 5);
    double scale = is_extreme ? ldexp(1, RANDOM_PICK(random, extremes)) : 1;
    if (layout.dtype == TAMIS_F64)
        scale = draw_wide_scale(random, scale);
    tamis_array corners = clustered_boxes(random, count), boxes = new_array(layout);
    for (int64_t i = 0; i < count; i++) {
        float *box = nth_element(&corners, 4 * i);
        draw_box(random, scene, i, box);
        for (int axis = 0; axis < 2 && format != TAMIS_BOX_CORNERS; axis++) {
            box[axis + 2] -= box[axis];
            box[axis] += format == TAMIS_BOX_XYWH ? 0 : box[axis + 2] / 2;
        }
        for (int j = 0; j < numbers; j++)
            store_number(layout.dtype, nth_element(&boxes, numbers * i + j),
                         j < 4 ? scale * box[j] : draw_angle(random, scene));
    }
    array_free(&corners);
    return boxes;
}

tamis_array draw_groups(Random *random, tamis_layout layout)
{
    layout.dtype = random_index_dtype(random);
    tamis_array groups = new_array(layout);
    // Some i64 groups differ in their high words alone.
    int64_t scale = layout.dtype == TAMIS_I64 && random_one_in(random, 2) ? INT64_C(1) << 32 : 1;
    for (int64_t i = 0, count = element_count(&layout); i < count; i++)
        store_integer(layout.dtype, nth_element(&groups, i), scale * random_between(random, -1, 2));
    return groups;
}

void draw_attributes(Random *random, tamis_multiclass_nms_desc *desc, int64_t count)
{
    const float thresholds[] = {0, 0.1f, 0.2f, 0.25f, 1.0f / 3, 0.45f, 0.5f, 0.6f, 0.75f, 1};
    desc->iou_threshold = RANDOM_PICK(random, thresholds);
    desc->iou_inclusive = random_one_in(random, 3);
    desc->score_inclusive = random_one_in(random, 3);
    desc->box_format = (int32_t)random_between(random, 0, TAMIS_BOX_ROTATED);
    desc->index_dtype = random_index_dtype(random);
    if (random_one_in(random, 2))
        desc->score_threshold =
            (tamis_optional_float)TAMIS_SET((float)random_between(random, -2, 2));
    if (random_one_in(random, 2))
        desc->max_output = (tamis_optional_int)TAMIS_SET(random_between(random, 0, count + 3));
    if (random_one_in(random, 5))
        desc->soft = (int32_t)random_between(random, TAMIS_SOFT_LINEAR, TAMIS_SOFT_GAUSSIAN);
    if (desc->soft == TAMIS_SOFT_GAUSSIAN)
        desc->sigma = random_one_in(random, 4) ? 0.005f : 0.5f;
    if (random->types != TYPES_USUAL && random_one_in(random, 2)) {
        desc->iou_threshold_f64 = (double)random_between(random, 1, 9) / 9;
        desc->iou_threshold = 0;
    }
    // Scores in f64 need no arithmetic only where they stay as they are.
    if (random->types == TYPES_RARE) {
        desc->soft = TAMIS_SOFT_NONE;
        desc->sigma = 0;
    }
}

// Some thresholds move from the description to an input, where they may be out of range.
void draw_run_time_inputs(Random *random, Case *c, tamis_multiclass_nms_desc *desc,
                          tamis_layout images, int64_t count)
{
    const float wild[] = {NAN, -1, 2, -0.0f, INFINITY, -INFINITY};
    if (random_one_in(random, 5))
        case_set_input(c, 3, random_counts(random, images, count));
    if (!random_one_in(random, 5))
        return;
    images.dtype = random->types == TYPES_USUAL ? TAMIS_F32 : TAMIS_F64;
    images.rank = random_one_in(random, 2) ? images.rank : 0;
    images.shape[images.rank++] = 2;
    tamis_array thresholds = new_array(images);
    for (int64_t i = 0; i < element_count(&images); i++) {
        double usual = i % 2 ? (double)desc->score_threshold.value
                             : (double)desc->iou_threshold + desc->iou_threshold_f64;
        store_number(images.dtype, nth_element(&thresholds, i),
                     random_one_in(random, 5) ? (double)RANDOM_PICK(random, wild) : usual);
    }
    case_set_input(c, 4, thresholds);
    desc->iou_threshold_f64 = desc->iou_threshold = 0;
    desc->score_threshold = (tamis_optional_float){.is_set = 0};
}

static int64_t draw_count(Random *random)
{
    static const int64_t counts[] = {1, 8, 32, 64, 128, 256, 700, 1024, 2048, 2500};
    int64_t count = RANDOM_PICK(random, counts);
    return count + random_between(random, -1, 1);
}

void draw_nms(Random *random, Case *c)
{
    int64_t count = draw_count(random);
    tamis_multiclass_nms_desc drawn = {0};
    draw_attributes(random, &drawn, count);
    tamis_layout layout = {random_float_dtype(random), 0};
    if (random_one_in(random, 3))
        layout.shape[layout.rank++] = random_between(random, 1, 3);
    draw_run_time_inputs(random, c, &drawn, layout, count);
    c->desc.nms = (tamis_nms_desc)TAMIS_DESC(
        tamis_nms_desc, .iou_threshold = drawn.iou_threshold,
        .iou_threshold_f64 = drawn.iou_threshold_f64, .score_threshold = drawn.score_threshold,
        .max_output = drawn.max_output, .iou_inclusive = drawn.iou_inclusive,
        .score_inclusive = drawn.score_inclusive, .box_format = drawn.box_format,
        .index_dtype = drawn.index_dtype, .soft = drawn.soft, .sigma = drawn.sigma);
    layout.shape[layout.rank++] = count;
    case_set_input(c, 0, draw_boxes(random, layout, c->desc.nms.box_format));
    layout.dtype = random->types == TYPES_RARE ? TAMIS_F64 : random_float_dtype(random);
    Values values = (Values)random_between(random, 0, VALUES_RISING);
    case_set_input(c, 1, random_array(random, layout, values));
    if (random_one_in(random, 3))
        case_set_input(c, 2, draw_groups(random, layout));
}

static tamis_array draw_quantized(Random *random, tamis_layout layout,
                                  tamis_quantization *quantization)
{
    layout.dtype = random_one_in(random, 2) ? TAMIS_I8 : TAMIS_U8;
    quantization->scale = 0.02f * (float)(0.1 + random_unit(random));
    quantization->zero_point = (int32_t)random_between(random, 0, 127);
    return random_array(random, layout, VALUES_ANY_BITS);
}

tamis_array draw_scores(Random *random, tamis_layout layout, Values last,
                        tamis_quantization *quantization)
{
    if (random_one_in(random, 5))
        return draw_quantized(random, layout, quantization);
    layout.dtype = random_float_dtype(random);
    Values values = (Values)random_between(random, 0, last);
    return random_array(random, layout, values);
}

tamis_optional_int maybe_up_to(Random *random, int64_t most)
{
    if (!random_one_in(random, 3))
        return (tamis_optional_int){.is_set = 0};
    return (tamis_optional_int)TAMIS_SET(random_between(random, 0, most));
}

static void draw_head_boxes(Random *random, Case *c, tamis_layout layout)
{
    tamis_multiclass_nms_desc *desc = &c->desc.multiclass;
    bool is_upright = desc->box_format != TAMIS_BOX_ROTATED;
    if (is_upright && random_one_in(random, 4)) {
        desc->clip_width = (tamis_optional_float)TAMIS_SET(900);
        desc->clip_height = (tamis_optional_float)TAMIS_SET(random_one_in(random, 2) ? 8 : 700);
    }
    bool has_anchors = is_upright && random_one_in(random, 3);
    if (has_anchors) {
        tamis_layout anchors = {random_float_dtype(random), 2, {layout.shape[0], layout.shape[1]}};
        if (random_one_in(random, 2))
            anchors = (tamis_layout){anchors.dtype, 1, {layout.shape[1]}};
        case_set_input(c, 5, draw_boxes(random, anchors, desc->box_format));
        desc->center_variance = (tamis_optional_float)TAMIS_SET(0.1f);
        if (random_one_in(random, 2))
            desc->size_variance = (tamis_optional_float)TAMIS_SET(0.2f);
    }
    layout.rank = random_one_in(random, 4) ? 3 : 2;
    layout.dtype = random_float_dtype(random);
    if (!has_anchors && !random_one_in(random, 6)) {
        case_set_input(c, 0, draw_boxes(random, layout, desc->box_format));
        return;
    }
    layout.shape[layout.rank++] = is_upright ? 4 : 5;
    case_set_input(c, 0,
                   has_anchors
                       ? draw_scores(random, layout, VALUES_SPECIAL, &desc->boxes_quantization)
                       : draw_quantized(random, layout, &desc->boxes_quantization));
}

void draw_plain_head(Random *random, Case *c)
{
    static const int64_t class_counts[] = {1, 2, 3, 8, 17, 80, 300};
    tamis_layout layout = {TAMIS_F32, 1, {random_between(random, 1, 3)}};
    int64_t classes = RANDOM_PICK(random, class_counts), count = draw_count(random);
    count = count * classes > 20000 ? count / classes + 1 : count;
    tamis_multiclass_nms_desc *desc = &c->desc.multiclass;
    draw_attributes(random, desc, count);
    draw_run_time_inputs(random, c, desc, layout, count);
    desc->max_output = (tamis_optional_int)TAMIS_SET(
        random_between(random, 0, random_one_in(random, 6) ? 1500 : 300));
    desc->candidates = random_one_in(random, 2);
    desc->class_agnostic = random_one_in(random, 3);
    desc->background_class = maybe_up_to(random, classes - 1);
    desc->max_candidates = maybe_up_to(random, count * classes / 2);
    desc->max_per_class = maybe_up_to(random, 40);
    desc->logits = random->types != TYPES_RARE && random_one_in(random, 4);
    if (desc->logits)
        desc->score_threshold.value = fabsf(desc->score_threshold.value) * 0.4f;

    layout = (tamis_layout){TAMIS_F32, 3, {layout.shape[0], count, classes}};
    draw_head_boxes(random, c, layout);
    if (random->types == TYPES_RARE) {
        layout.dtype = TAMIS_F64;
        Values values = (Values)random_between(random, 0, VALUES_KINDS - 1);
        case_set_input(c, 1, random_array(random, layout, values));
        return;
    }
    bool has_objectness = random_one_in(random, 3);
    case_set_input(c, 1, draw_scores(random, layout, VALUES_RISING, &desc->scores_quantization));
    layout.rank = 2;
    if (has_objectness)
        case_set_input(
            c, 2, draw_scores(random, layout, VALUES_ANY_BITS, &desc->objectness_quantization));
}

// A case's own expectation may have other bits for a NaN in a box.
bool loosen_detections(const Case *c, Leeway *leeway, Failure *why)
{
    (void)why;
    leeway->any_nan = c->expected.given;
    return true;
}
