// RoIAlign, unpooling and instance masks.
#include "tests/host_ref/host.h"

TestSuite(reference_regions, .init = open_host, .fini = close_host);

#define DESC(type, ...) (&(const tamis_##type##_desc)TAMIS_DESC(tamis_##type##_desc, __VA_ARGS__))

// x + 10 y, which bilinear interpolation gives back, so that a bin is the value at its middle.
static const float ramp[] = {0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23};
static float bins[2];

static tamis_status align(const tamis_roi_align_desc *desc, const float *box, int32_t image)
{
    return tamis_roi_align(host.device, desc, ARRAY(ramp, TAMIS_F32, 1, 1, 3, 4),
                           ARRAY(box, TAMIS_F32, 1, 4), ARRAY(&image, TAMIS_I32, 1),
                           ARRAY(bins, TAMIS_F32, 1, 1, 1, 2));
}

#define ALIGN(box, image, ...) \
    align(DESC(roi_align, .output_size = TAMIS_LIST(1, 2), __VA_ARGS__), box, image)

Test(reference_regions, roi_align)
{
    const float box[] = {1, 0, 3, 2}, dot[] = {1, 1, 1, 1}, leaving[] = {3, 0, 7, 2};
    ASSERT_OK(ALIGN(box, 0, .sampling_ratio = 0));
    EXPECT_ELEMENTS(bins, float, 11.5f, 12.5f);
    ASSERT_OK(ALIGN(box, 0, .aligned = 1));
    EXPECT_ELEMENTS(bins, float, 6, 7);
    ASSERT_OK(ALIGN(box, 0, .spatial_scale = TAMIS_SET(0.5f)));
    EXPECT_ELEMENTS(bins, float, 5.75f, 6.25f);
    // A point is given sides of 1; or if it is aligned, it has no samples.
    ASSERT_OK(ALIGN(dot, 0, .aligned = 0));
    EXPECT_ELEMENTS(bins, float, 16.25f, 16.75f);
    ASSERT_OK(ALIGN(dot, 0, .aligned = 1));
    EXPECT_ELEMENTS(bins, float, 0, 0);
    // The sample at 3.5 is clamped to 3, and those from 4.5 on are 0.
    ASSERT_OK(ALIGN(leaving, 0, .sampling_ratio = 2));
    EXPECT_ELEMENTS(bins, float, 6.5f, 0);
    ASSERT_OK(ALIGN(box, -1, .aligned = 0));
    EXPECT_ELEMENTS(bins, float, 0, 0);
    EXPECT_INVALID(ALIGN(box, 0, .sampling_ratio = 257), "sampling_ratio");
    EXPECT_INVALID(ALIGN(box, 0, .spatial_scale = TAMIS_SET(0)), "spatial_scale");
}

static uint8_t cells[6];

static tamis_status unpool(int32_t layout, int64_t mode, const int32_t *indices)
{
    const uint8_t x[] = {1, 2, 3, 4};
    bool is_last = layout == TAMIS_CHANNELS_LAST;
    return tamis_max_unpool(
        host.device,
        DESC(max_unpool, .output_size = TAMIS_LIST(3), .layout = layout, .index_mode = mode),
        ARRAY(x, TAMIS_U8, 1, 2, 2), ARRAY(indices, TAMIS_I32, 1, 2, 2),
        ARRAY(cells, TAMIS_U8, 1, is_last ? 3 : 2, is_last ? 2 : 3));
}

Test(reference_regions, max_unpool)
{
    ASSERT_OK(unpool(TAMIS_CHANNELS_FIRST, TAMIS_INDICES_PLANE, (int32_t[]){2, 2, -1, 0}));
    EXPECT_ELEMENTS(cells, uint8_t, 0, 0, 2, 4, 0, 0);
    ASSERT_OK(unpool(TAMIS_CHANNELS_LAST, TAMIS_INDICES_IMAGE, (int32_t[]){4, 1, 0, 3}));
    EXPECT_ELEMENTS(cells, uint8_t, 3, 2, 0, 4, 1, 0);
    // Cell 3 is in the other plane.
    EXPECT_ERROR(unpool(TAMIS_CHANNELS_FIRST, TAMIS_INDICES_IMAGE, (int32_t[]){3, 1, 3, 5}),
                 TAMIS_INDEX, "index");
    EXPECT_ELEMENTS(cells, uint8_t, 0, 2, 0, 3, 0, 4);
}

Test(reference_regions, instance_masks)
{
    // The first detection's logits are 3 and -1, which cross 0 at three quarters of a cell.
    const float prototypes[] = {1, 1, 1, -1}, coefficients[] = {1, 2, 1, 0, 1, 0};
    const float boxes[] = {1, 0, 8, 4, 1, 0, 6, 4, 0, 0, 8, 4};
    const int32_t count = 2;
    uint8_t masks[24];
    for (int64_t width = 2; width <= 8; width += 6) {
        ASSERT_OK(tamis_instance_masks(
            host.device,
            DESC(instance_masks, .output_size = TAMIS_LIST(1, width),
                 .step = TAMIS_SET(8 / (float)width)),
            ARRAY(prototypes, TAMIS_F32, 1, 2, 1, 2), ARRAY(coefficients, TAMIS_F32, 1, 3, 2),
            ARRAY(boxes, TAMIS_F32, 1, 3, 4), ARRAY(&count, TAMIS_I32, 1),
            ARRAY(masks, TAMIS_U8, 1, 3, 1, width)));
        if (width == 2)
            EXPECT_ELEMENTS(masks, uint8_t, 0, 0, 0, 1, 0, 0);
    }
    // Pixel 4 lies at 0.625 of a cell, and pixel 5 at 0.875.
    EXPECT_ELEMENTS(masks, uint8_t, 0, 1, 1, 1, 1, 0, 0, 0, 0, 1, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0,
                    0, 0, 0);
}
