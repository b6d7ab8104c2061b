// NMS over several tiles: chains of rivals within one, and the bins of kept boxes between them.
#include "tests/support/support.h"

enum { BOXES = 2600 };

typedef struct {
    float iou;
    float scale, shift; // of every coordinate
    int octaves;        // that the sides span
    int groups;
} Scene;

// The second half are rivals of the first, with an IoU just either side of the limit. They come in
// the shapes that reach furthest: moved along an axis, or shrunk or grown at one end.
static void make_rivals(Random *random, const Scene *scene, float (*boxes)[4])
{
    for (int i = 0; i < BOXES / 2; i++) {
        float *box = boxes[i], *rival = boxes[BOXES / 2 + i];
        for (int axis = 0; axis < 2; axis++) {
            int octave = (int)random_between(random, 0, scene->octaves);
            box[axis] = 4000 * ((float)random_unit(random) - 0.5f);
            box[axis + 2] = box[axis] + ldexpf(i % 3 ? 1 + (float)random_unit(random) : 1, octave);
        }
        memcpy(rival, box, sizeof boxes[0]);
        int end = (int)random_between(random, 0, 3), other = end ^ 2;
        float iou = fmaxf(scene->iou, 0.01f) * (1 + 0.002f * ((float)random_unit(random) - 0.3f));
        float side = box[end] - box[other], move = side * (1 - iou) / (1 + iou);
        int64_t shape = random_between(random, 0, 2);
        rival[other] += shape == 0 ? move : 0;
        rival[end] = rival[other] + side * (shape == 0 ? 1 : shape == 1 ? iou : 1 / iou);
    }
    for (int i = 0; i < 4 * BOXES; i++)
        boxes[i / 4][i % 4] = boxes[i / 4][i % 4] * scene->scale + scene->shift;
}

// Its scores fall, so that the boxes are taken in their order.
static Case make_case(float iou, int64_t numbers)
{
    Case c = {"tiles", .op = TAMIS_OP_NMS,
              .desc.nms = TAMIS_DESC(tamis_nms_desc, .iou_threshold = iou)};
    case_set_input(&c, 0, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, BOXES, numbers)));
    case_set_input(&c, 1, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, BOXES)));
    for (int i = 0; i < BOXES; i++)
        ((float *)c.inputs[1].data.data)[i] = (float)(BOXES - i);
    return c;
}

// Groups of 32 make three tiles.
static Target open_tiled(Where where, uint32_t group_size)
{
    return open_on(
        where, (tamis_device_desc){.flags = TAMIS_DEVICE_GPU_FAMILY, .max_group_size = group_size});
}

KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, bins_miss_no_rival)
{
    static const Scene scenes[] = {
        {0.5f, 1, 0, 6},         {0.2f, 1, 0, 6},        {0.19f, 1, 0, 6},   {0.33f, 1, 0, 0},
        {0.9f, 1e-3f, 0, 9},     {0.5f, 1, 0, 4, 3},     {0.3f, 1, 3e6f, 4}, {0.4f, 1, -1e8f, 6},
        {0.25f, 0x1p-43f, 0, 6}, {0.25f, 0x1p37f, 0, 6}, {0, 1, 0, 4},
    };
    Target target = open_tiled(where, 32);
    Random random = {11};
    for (int i = 0; i < COUNT_OF(scenes); i++) {
        Case c = make_case(scenes[i].iou, 4);
        c.desc.nms.iou_inclusive = i % 2;
        make_rivals(&random, &scenes[i], c.inputs[0].data.data);
        if (scenes[i].groups)
            case_set_input(&c, 2, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_I64, BOXES)));
        for (int box = 0; scenes[i].groups && box < BOXES; box++)
            ((int64_t *)c.inputs[2].data.data)[box] = random_between(&random, 1, scenes[i].groups)
                                                      << 32;
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, a_full_bin_loses_no_box)
{
    Target target = open_tiled(where, 0);
    Random random = {12};
    Case c = make_case(0.97f, 4);
    for (int i = 0; i < 4 * BOXES; i++)
        ((float *)c.inputs[0].data.data)[i] =
            (i % 4 < 2 ? 0.0f : 100.0f) + 15 * (float)random_unit(&random);
    expect_case_passes(&target, &c);
    target_close(&target);
}

// Each box's fate hangs on the one before, all through a tile: the most steps that settling takes.
KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, the_longest_chains_settle)
{
    static const float steps[] = {30, 0.7f, 0.04f};
    for (uint32_t group_size = 0; group_size <= 64; group_size += 64) {
        Target target = open_tiled(where, group_size);
        for (int i = 0; i < COUNT_OF(steps); i++) {
            Case c = make_case(0.5f, 4);
            for (int box = 0; box < BOXES; box++) {
                float left = (float)box * steps[i];
                memcpy(nth_element(&c.inputs[0].data, 4 * (int64_t)box),
                       (float[]){left, 0, left + 100, 1}, 16);
            }
            expect_case_passes(&target, &c);
        }
        target_close(&target);
    }
}

// Rotated boxes take the most loop passes where all touch and all are kept.
KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, rotated_boxes_that_all_touch)
{
    Target target = open_tiled(where, 0);
    Random random = {13};
    for (int32_t soft = TAMIS_SOFT_NONE; soft <= TAMIS_SOFT_LINEAR; soft++) {
        Case c = make_case(0.6f, 5);
        c.desc.nms.box_format = TAMIS_BOX_ROTATED;
        c.desc.nms.soft = soft;
        c.desc.nms.max_output = (tamis_optional_int)TAMIS_SET(soft ? 700 : BOXES);
        for (int box = 0; box < BOXES; box++) {
            const float numbers[] = {(float)random_unit(&random), 0, 900, 1,
                                     3 * (float)random_unit(&random)};
            memcpy(nth_element(&c.inputs[0].data, 5 * (int64_t)box), numbers, sizeof numbers);
        }
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

// Where a rival may have any shape, boxes are filed by their longer side.
KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, bins_of_rotated_boxes_miss_no_rival)
{
    static const float limits[] = {0, 0.05f, 0.5f};
    Target target = open_tiled(where, 0);
    Random random = {14};
    for (int i = 0; i < COUNT_OF(limits); i++) {
        Case c = make_case(limits[i], 5);
        c.desc.nms.box_format = TAMIS_BOX_ROTATED;
        float(*boxes)[5] = c.inputs[0].data.data;
        for (int box = 0; box < BOXES; box++) {
            const float *first = boxes[box % (BOXES / 2)];
            bool is_rival = box >= BOXES / 2;
            for (int n = 0; n < 2; n++) {
                float side = is_rival ? first[2 + n] * (0.2f + (float)random_unit(&random))
                                      : exp2f(8 * (float)random_unit(&random));
                boxes[box][n] = ((float)random_unit(&random) - 0.5f) * (is_rival ? side : 9000) +
                                (is_rival ? first[n] : 0);
                boxes[box][2 + n] = side;
            }
            boxes[box][4] = is_rival ? first[4] : 7 * (float)random_unit(&random);
        }
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}

// Each large box has millions of cells, and its one rival is in the last of them.
KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, a_search_that_gives_up_loses_no_rival)
{
    Target target = open_tiled(where, 0);
    Case c = make_case(0, 4);
    float(*boxes)[4] = c.inputs[0].data.data;
    for (int box = 0; box < BOXES; box++) {
        float corner = 5000 * (float)(box % (BOXES / 2)), side = box < BOXES / 2 ? 1 : 4000;
        float end = corner + (box % 3 == 0 && side > 1 ? -2.0f : 0.0f);
        memcpy(boxes[box], (float[]){end - side, -side, end, 0}, sizeof boxes[0]);
    }
    expect_case_passes(&target, &c);
    target_close(&target);
}

// One class fills up in the second round, and the other never does.
KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, caps_count_the_boxes_that_are_in_bins)
{
    Target target = open_tiled(where, 0);
    Random random = {15};
    Case plain = make_case(0.5f, 4);
    make_rivals(&random, &(Scene){0.5f, 1, 0, 4}, plain.inputs[0].data.data);
    Case c = {"caps", .op = TAMIS_OP_MULTICLASS_NMS,
              .desc.multiclass = TAMIS_DESC(
                  tamis_multiclass_nms_desc, .iou_threshold = 0.5f, .score_threshold = TAMIS_SET(0),
                  .max_output = TAMIS_SET(BOXES), .max_per_class = TAMIS_SET(1200))};
    case_set_input(&c, 0, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, BOXES, 4)));
    case_set_input(&c, 1, new_array((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, BOXES, 2)));
    memcpy(c.inputs[0].data.data, plain.inputs[0].data.data, array_bytes(&c.inputs[0].data));
    for (int i = 0; i < 2 * BOXES; i++)
        ((float *)c.inputs[1].data.data)[i] =
            i % 2 == (i / 2 % 5 == 0) ? (float)(2 * BOXES - i) : 0;
    expect_case_passes(&target, &c);
    case_free(&plain);
    target_close(&target);
}

// A discrete GPU has the largest tiles, and from some size on every GPU counts its candidates.
KERNEL_TEST_ON_EACH_DRIVER(nms_tiles, large_tiles_and_long_lists)
{
    Target target = open_on(
        where, (tamis_device_desc){.flags = TAMIS_DEVICE_GPU_FAMILY | TAMIS_DEVICE_STAGING});
    Random random = {16};
    for (int64_t boxes = 10000; boxes <= 40000; boxes *= 4) {
        Case c = {"large", .op = TAMIS_OP_NMS,
                  .desc.nms = TAMIS_DESC(tamis_nms_desc, 0.5f,
                                         .score_threshold = TAMIS_SET(boxes > 10000 ? 1.2f : -9))};
        case_set_input(&c, 0, clustered_boxes(&random, boxes));
        case_set_input(
            &c, 1,
            random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, boxes), VALUES_NORMAL));
        expect_case_passes(&target, &c);
    }
    target_close(&target);
}
