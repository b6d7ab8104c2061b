#include "tests/host_ref/host.h"

TestSuite(reference_multiclass, .init = open_host, .fini = close_host);

#define DESC(...)                                                            \
    (&(const tamis_multiclass_nms_desc)TAMIS_DESC(tamis_multiclass_nms_desc, \
                                                  .max_output = TAMIS_SET(4), __VA_ARGS__))

static int32_t indices[4], classes[4], count, truncated;
static float scores[4], boxes[16];

// Neighbours have an IoU of 3 / 5, and the two ends of 2 / 6. Each box has two classes.
static const float chain[] = {0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1};
static const float pairs[] = {0.875f, 0.25f, 0.75f, 0.625f, 0.125f, 0.5f};

static void run(const tamis_multiclass_nms_desc *desc, const tamis_array *inputs,
                size_t input_count)
{
    const tamis_array outputs[] = {
        TAMIS_ARRAY(indices, TAMIS_I32, 1, 4),  TAMIS_ARRAY(&count, TAMIS_I32, 1),
        TAMIS_ARRAY(scores, TAMIS_F32, 1, 4),   TAMIS_ARRAY(classes, TAMIS_I32, 1, 4),
        TAMIS_ARRAY(boxes, TAMIS_F32, 1, 4, 4), TAMIS_ARRAY(&truncated, TAMIS_I32, 1)};
    ASSERT_OK(
        tamis_compute(host.device, TAMIS_OP_MULTICLASS_NMS, desc, inputs, input_count, outputs, 6));
}

#define CHAIN TAMIS_ARRAY(chain, TAMIS_F32, 1, 3, 4)
#define PAIRS TAMIS_ARRAY(pairs, TAMIS_F32, 1, 3, 2)

static void run_chain(const tamis_multiclass_nms_desc *desc)
{
    run(desc, (tamis_array[]){CHAIN, PAIRS}, 2);
}

Test(reference_multiclass, classes_are_suppressed_apart)
{
    // Class 0 keeps boxes 0 and 2. In class 1, box 1 comes first and suppresses both others.
    run_chain(DESC(.iou_threshold = 0.5f));
    EXPECT_ELEMENTS(indices, int32_t, 0, 1, 2, -1);
    EXPECT_ELEMENTS(classes, int32_t, 0, 1, 0, -1);
    EXPECT_ELEMENTS(scores, float, 0.875f, 0.625f, 0.125f, 0);
    EXPECT_ELEMENTS(boxes, float, 0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1, 0, 0, 0, 0);
    run_chain(DESC(.iou_threshold = 0.5f, .class_agnostic = 1));
    EXPECT_ELEMENTS(scores, float, 0.875f, 0.5f, 0);
}

Test(reference_multiclass, which_pairs_are_candidates)
{
    run_chain(DESC(.iou_threshold = 1, .candidates = TAMIS_CANDIDATES_BEST));
    EXPECT_ELEMENTS(classes, int32_t, 0, 0, 1, -1);
    run_chain(DESC(.iou_threshold = 1, .candidates = TAMIS_CANDIDATES_BEST,
                   .background_class = TAMIS_SET(0)));
    EXPECT_ELEMENTS(indices, int32_t, 1, 2, 0, -1);
    run_chain(DESC(.iou_threshold = 1, .max_candidates = TAMIS_SET(2)));
    cr_expect(count == 2 && truncated == 1);
    run_chain(DESC(.iou_threshold = 1, .max_candidates = TAMIS_SET(6)));
    cr_expect(count == 4 && truncated == 0);
    run(DESC(.iou_threshold = 1),
        (tamis_array[]){CHAIN, PAIRS, TAMIS_ARRAY(((float[]){0.5f, 0, 2}), TAMIS_F32, 1, 3)}, 3);
    EXPECT_ELEMENTS(scores, float, 1, 0.4375f, 0.25f, 0.125f);
}

Test(reference_multiclass, a_box_of_a_full_class_suppresses_nothing)
{
    // Box 1 is dropped from class 0, so it is still free to be kept in class 1.
    run_chain(DESC(.iou_threshold = 0.7f, .class_agnostic = 1, .max_per_class = TAMIS_SET(1)));
    EXPECT_ELEMENTS(indices, int32_t, 0, 1, -1);
    EXPECT_ELEMENTS(classes, int32_t, 0, 1, -1);
}

Test(reference_multiclass, inputs_set_the_count_and_the_thresholds)
{
    const tamis_array inputs[] = {CHAIN,
                                  PAIRS,
                                  {{0}},
                                  TAMIS_ARRAY((int32_t[]){2}, TAMIS_I32, 1),
                                  TAMIS_ARRAY(((float[]){7, 0.25f}), TAMIS_F32, 2)};
    run(DESC(.candidates = TAMIS_CANDIDATES_ALL), inputs, 5);
    EXPECT_ELEMENTS(scores, float, 0.875f, 0.75f, 0.625f, 0);
}

Test(reference_multiclass, logits_are_ordered_before_their_sigmoid)
{
    // The sigmoids of 30 and 40 are both 1 in f32, and that of 0 is not above one half.
    const float logits[] = {30, 0, -1, 40, 1e-3f, -INFINITY};
    run(DESC(.iou_threshold = 1, .score_threshold = TAMIS_SET(0.5f), .logits = 1),
        (tamis_array[]){CHAIN, TAMIS_ARRAY(logits, TAMIS_F32, 1, 3, 2)}, 2);
    EXPECT_ELEMENTS(indices, int32_t, 1, 0, 2, -1);
    cr_expect_float_eq(scores[2], 0.50025, 1e-7);
}

Test(reference_multiclass, quantised_offsets_from_an_anchor)
{
    // The offsets are (1, -2, 0, 0). The anchor is 8 by 4 round (14, 22), which moves to (18, 18).
    const tamis_array inputs[] = {TAMIS_ARRAY(((uint8_t[]){12, 6, 10, 10}), TAMIS_U8, 1, 1, 4),
                                  TAMIS_ARRAY((int8_t[]){-125}, TAMIS_I8, 1, 1, 1),
                                  [5] = TAMIS_ARRAY(((float[]){10, 20, 18, 24}), TAMIS_F32, 1, 4)};
    run(DESC(.boxes_quantization = {0.5f, 10}, .scores_quantization = {0.25f, -128},
             .center_variance = TAMIS_SET(0.5f), .clip_width = TAMIS_SET(21)),
        inputs, 6);
    EXPECT_ELEMENTS(boxes, float, 14, 16, 21, 20);
    EXPECT_ELEMENTS(scores, float, 0.75f);
}

Test(reference_multiclass, soft_nms_picks_by_the_lowered_scores)
{
    // Box 0 lowers box 1 to 0.75 * (1 - 3 / 5), below box 2, which then lowers it again.
    const tamis_array inputs[] = {CHAIN,
                                  TAMIS_ARRAY(((float[]){1, 0.75f, 0.5f}), TAMIS_F32, 1, 3, 1)};
    run(DESC(.iou_threshold = 0.5f, .soft = TAMIS_SOFT_LINEAR), inputs, 2);
    EXPECT_ELEMENTS(indices, int32_t, 0, 2, 1, -1);
    cr_expect_float_eq(scores[2], 0.75 * 0.4 * 0.4, 1e-7);
    run(DESC(.iou_threshold = 0.5f, .score_threshold = TAMIS_SET(0.2f), .soft = TAMIS_SOFT_LINEAR),
        inputs, 2);
    cr_expect_eq(count, 2);
    run(DESC(.iou_threshold = 0.5f, .soft = TAMIS_SOFT_GAUSSIAN, .sigma = 0.5f), inputs, 2);
    cr_expect_float_eq(scores[2], 0.75 * exp(-2 * 0.36 / 0.5), 1e-7);
}

Test(reference_multiclass, the_one_call_form_fills_only_what_is_asked_for)
{
    const tamis_detections wanted = {.classes = TAMIS_ARRAY(classes, TAMIS_I32, 1, 4)};
    ASSERT_OK(tamis_multiclass_nms(host.device, DESC(.iou_threshold = 0.5f), &(tamis_array)CHAIN,
                                   &(tamis_array)PAIRS, NULL, &wanted));
    EXPECT_ELEMENTS(classes, int32_t, 0, 1, 0, -1);
}
