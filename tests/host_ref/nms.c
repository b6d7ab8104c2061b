#include "tests/host_ref/host.h"

TestSuite(reference_nms, .init = open_host, .fini = close_host);

#define NMS(...) (&(const tamis_nms_desc)TAMIS_DESC(tamis_nms_desc, __VA_ARGS__))

static int32_t kept[3], count;

static void suppress(const tamis_nms_desc *desc, const float *boxes, const float *scores,
                     const int64_t *groups)
{
    int64_t most = desc->max_output.is_set ? desc->max_output.value : 3;
    ASSERT_OK(tamis_nms(host.device, desc, ARRAY(boxes, TAMIS_F32, 3, 4),
                        ARRAY(scores, TAMIS_F32, 3), groups ? ARRAY(groups, TAMIS_I64, 3) : NULL,
                        ARRAY(kept, TAMIS_I32, most),
                        &(tamis_array)TAMIS_SCALAR(&count, TAMIS_I32)));
}

// Neighbours have an IoU of 3 / 5, and the two ends of 2 / 6.
static const float chain[] = {0, 0, 4, 1, 1, 0, 5, 1, 2, 0, 6, 1};
static const float falling[] = {3, 2, 1};

Test(reference_nms, a_suppressed_box_suppresses_nothing)
{
    suppress(NMS(.iou_threshold = 0.5f), chain, falling, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 0, 2, -1);
    cr_expect_eq(count, 2);
    suppress(NMS(.iou_threshold = 0.5f), chain, (float[]){1, 2, 2}, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 1, -1, -1);
}

Test(reference_nms, iou_is_rounded_to_f32_before_the_comparison)
{
    // 3 / 5 rounds to exactly 0.6f.
    suppress(NMS(.iou_threshold = 0.6f), chain, falling, NULL);
    cr_expect_eq(count, 3);
    suppress(NMS(.iou_threshold = 0.6f, .iou_inclusive = 1), chain, falling, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 0, 2, -1);
}

Test(reference_nms, which_scores_take_part)
{
    suppress(NMS(.iou_threshold = 1, .score_threshold = TAMIS_SET(2)), chain, falling, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 0, -1, -1);
    suppress(NMS(.iou_threshold = 1, .score_threshold = TAMIS_SET(2), .score_inclusive = 1), chain,
             falling, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 0, 1, -1);
    suppress(NMS(.iou_threshold = 1), chain, (float[]){-INFINITY, NAN, 0}, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 2, 0, -1);
}

Test(reference_nms, the_cap_stops_it)
{
    suppress(NMS(.iou_threshold = 1, .max_output = TAMIS_SET(2)), chain, (float[]){1, 2, 3}, NULL);
    EXPECT_ELEMENTS(kept, int32_t, 2, 1);
    cr_expect_eq(count, 2);
}

Test(reference_nms, groups_are_compared_whole)
{
    suppress(NMS(.iou_threshold = 0.1f), chain, falling, (int64_t[]){5, 5 + (INT64_C(1) << 32), 5});
    EXPECT_ELEMENTS(kept, int32_t, 0, 1, -1);
}

Test(reference_nms, formats_describe_the_same_chain)
{
    const float boxes[][12] = {
        [TAMIS_BOX_CORNERS] = {4, 1, 0, 0, 1, 1, 5, 0, 6, 0, 2, 1},
        [TAMIS_BOX_CENTER] = {2, 0.5f, 4, 1, 3, 0.5f, -4, 1, 4, 0.5f, 4, 1},
        [TAMIS_BOX_XYWH] = {0, 0, 4, 1, 5, 0, -4, 1, 2, 0, 4, 1},
    };
    for (int32_t format = 0; format < COUNT_OF(boxes); format++) {
        suppress(NMS(.iou_threshold = 0.5f, .box_format = format), boxes[format], falling, NULL);
        EXPECT_ELEMENTS(kept, int32_t, 0, 2, -1);
    }
}

Test(reference_nms, touching_and_endless_boxes_stay)
{
    const float boxes[] = {0, 0, 1, 1, 1, 0, 2, 1, 0, 0, INFINITY, 1};
    suppress(NMS(.iou_threshold = 0, .iou_inclusive = 1), boxes, falling, NULL);
    cr_expect_eq(count, 3);
}
