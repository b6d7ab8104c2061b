#include "cli/suite/random.h"

typedef enum {
    SCENE_CLUSTERS,
    SCENE_LATTICE, // small whole numbers, so that many an IoU is exactly the threshold
    SCENE_CHAIN,   // each box overlaps the next
    SCENE_WILD,    // sizes over many orders of magnitude, flipped corners, NaN and infinity
    SCENE_KINDS,
} Scene;

static void draw_box(Random *random, Scene scene, int64_t position, float *box)
{
    static const float not_finite[] = {NAN, INFINITY, -INFINITY};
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

static tamis_array draw_boxes(Random *random, Scene scene, tamis_layout layout, int32_t format)
{
    int64_t count = element_count(&layout) / 4;
    tamis_array corners = clustered_boxes(random, count), boxes = new_array(layout);
    for (int64_t i = 0; i < count; i++) {
        float *box = nth_element(&corners, 4 * i);
        draw_box(random, scene, i, box);
        for (int axis = 0; axis < 2 && format != TAMIS_BOX_CORNERS; axis++) {
            box[axis + 2] -= box[axis];
            box[axis] += format == TAMIS_BOX_CENTER ? box[axis + 2] / 2 : 0;
        }
        for (int j = 0; j < 4; j++)
            store_number(layout.dtype, nth_element(&boxes, 4 * i + j), box[j]);
    }
    array_free(&corners);
    return boxes;
}

static tamis_array draw_groups(Random *random, tamis_layout layout)
{
    layout.dtype = random_index_dtype(random);
    tamis_array groups = new_array(layout);
    // Some i64 groups differ in their high words alone.
    int64_t scale = layout.dtype == TAMIS_I64 && random_one_in(random, 2) ? INT64_C(1) << 32 : 1;
    for (int64_t i = 0, count = element_count(&layout); i < count; i++)
        store_integer(layout.dtype, nth_element(&groups, i), scale * random_between(random, -1, 2));
    return groups;
}

static void draw_attributes(Random *random, tamis_nms_desc *desc, int64_t count)
{
    static const float thresholds[] = {0, 0.1f, 0.2f, 0.25f, 1.0f / 3, 0.45f, 0.5f, 0.6f, 0.75f, 1};
    desc->iou_threshold = RANDOM_PICK(random, thresholds);
    desc->iou_inclusive = random_one_in(random, 3);
    desc->score_inclusive = random_one_in(random, 3);
    desc->box_format = (int32_t)random_between(random, 0, TAMIS_BOX_XYWH);
    desc->index_dtype = random_index_dtype(random);
    if (random_one_in(random, 2))
        desc->score_threshold =
            (tamis_optional_float)TAMIS_SET((float)random_between(random, -2, 2));
    if (random_one_in(random, 2))
        desc->max_output = (tamis_optional_int)TAMIS_SET(random_between(random, 0, count + 3));
}

void draw_nms(Random *random, Case *c)
{
    static const int64_t counts[] = {1, 8, 32, 64, 128, 256, 700, 1024, 2048, 2500};
    int64_t count = RANDOM_PICK(random, counts);
    count += random_between(random, -1, 1);
    draw_attributes(random, &c->desc.nms, count);

    tamis_layout scores = {random_float_dtype(random), 0};
    if (random_one_in(random, 3))
        scores.shape[scores.rank++] = random_between(random, 1, 3);
    scores.shape[scores.rank++] = count;
    tamis_layout boxes = scores;
    boxes.dtype = random_float_dtype(random);
    boxes.shape[boxes.rank++] = 4;

    Scene scene = (Scene)random_between(random, 0, SCENE_KINDS - 1);
    Values values = (Values)random_between(random, 0, VALUES_RISING);
    case_set_input(c, 0, draw_boxes(random, scene, boxes, c->desc.nms.box_format));
    case_set_input(c, 1, random_array(random, scores, values));
    if (random_one_in(random, 3))
        case_set_input(c, 2, draw_groups(random, scores));
}
