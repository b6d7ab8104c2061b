// Sizes past one binding, past 65,535 groups and past llvmpipe's loop cap, at Vulkan's minimum
// limits.
#include "tests/support/support.h"

#define F32(...) ((tamis_layout)TAMIS_LAYOUT(TAMIS_F32, __VA_ARGS__))
#define TOPK(...) \
    ((Case){"topk", .op = TAMIS_OP_TOPK, .desc.topk = TAMIS_DESC(tamis_topk_desc, __VA_ARGS__)})
#define POOL(kind, ...) \
    ((Case){#kind, .op = TAMIS_OP_##kind, .desc.pool = TAMIS_DESC(tamis_pool_desc, __VA_ARGS__)})
#define GATHER(kind, ...)                 \
    ((Case){#kind, .op = TAMIS_OP_##kind, \
            .desc.gather = TAMIS_DESC(tamis_gather_desc, __VA_ARGS__)})

// clang-format off
#define LARGE_TEST(name) \
    static void name(Where where); \
    Test(opencl, name) { name(ON_OPENCL); } \
    Test(vulkan, name) { name(ON_VULKAN); } \
    static void name(Where where)
// clang-format on

static Random random_source = {2024};

static void check(Where where, Case c, tamis_array first, tamis_array second)
{
    Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_MINIMUM_LIMITS});
    case_set_input(&c, 0, first);
    case_set_input(&c, 1, second);
    expect_case_passes(&target, &c);
    target_close(&target);
}

static void check_drawn(Where where, Case c, tamis_layout x, Values values)
{
    check(where, c, random_array(&random_source, x, values), (tamis_array){0});
}

LARGE_TEST(topk_of_one_row_of_40_million)
{
    check_drawn(where, TOPK(.k = 100), F32(40000000), VALUES_NORMAL);
}

LARGE_TEST(topk_of_200000_short_rows)
{
    check_drawn(where, TOPK(.k = 5), F32(200000, 24), VALUES_NORMAL);
    check_drawn(where, TOPK(.k = 10), F32(200000, 50), VALUES_FEW);
}

LARGE_TEST(topk_down_the_columns_of_160_mb)
{
    check_drawn(where, TOPK(.k = 3, .axis = TAMIS_SET(0)), F32(2000, 20000), VALUES_NORMAL);
}

LARGE_TEST(stable_sort_of_a_million)
{
    check_drawn(where, TOPK(.k = 1000000), (tamis_layout)TAMIS_LAYOUT(TAMIS_F16, 1000000),
                VALUES_NORMAL);
    check_drawn(where, TOPK(.k = 1000000, .smallest = 1), F32(1000000), VALUES_SPECIAL);
}

static void check_nms(Where where, tamis_array boxes, Values scores)
{
    const Case c = {"nms", .op = TAMIS_OP_NMS,
                    .desc.nms = TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0.5f)};
    check(where, c, boxes, random_array(&random_source, F32(boxes.layout.shape[0]), scores));
}

LARGE_TEST(nms_of_100000_boxes)
{
    check_nms(where, clustered_boxes(&random_source, 100000), VALUES_NORMAL);
}

// Boxes 4 wide, `step` apart: at 1 each suppresses the next, and at 4 none overlaps.
static tamis_array row_of_boxes(int64_t count, float step)
{
    tamis_array boxes = new_array(F32(count, 4));
    for (int64_t i = 0; i < count; i++)
        memcpy(nth_element(&boxes, 4 * i), (float[]){step * (float)i, 0, step * (float)i + 4, 1},
               4 * sizeof(float));
    return boxes;
}

LARGE_TEST(nms_of_a_chain_of_10000)
{
    check_nms(where, row_of_boxes(10000, 1), VALUES_FALLING);
}

LARGE_TEST(nms_that_keeps_more_than_the_loop_cap)
{
    // The last box repeats one that is late in the kept list.
    tamis_array boxes = row_of_boxes(70000, 4);
    memcpy(nth_element(&boxes, INT64_C(4) * 69999), nth_element(&boxes, INT64_C(4) * 67000),
           4 * sizeof(float));
    check_nms(where, boxes, VALUES_FALLING);
}

static void check_global(Where where, tamis_layout layout, int32_t channels)
{
    const Case cases[] = {
        POOL(MAX_POOL, .layout = channels, .output_size = TAMIS_LIST(1, 1),
             .indices = TAMIS_INDICES_PLANE),
        POOL(AVG_POOL, .layout = channels, .output_size = TAMIS_LIST(1, 1)),
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        tamis_array x = random_array(&random_source, layout, VALUES_NORMAL);
        for (int64_t at = 0, count = element_count(&layout); at < count; at++)
            ((float *)x.data)[at] += 100;
        check(where, cases[i], x, (tamis_array){0});
    }
}

LARGE_TEST(global_pooling_of_a_plane_with_a_large_mean)
{
    check_global(where, F32(1, 1, 1024, 1024), TAMIS_CHANNELS_FIRST);
}

LARGE_TEST(global_pooling_of_one_image_of_160_mb)
{
    check_global(where, F32(1, 4000, 2000, 5), TAMIS_CHANNELS_LAST);
}

LARGE_TEST(pooling_of_160_mb)
{
    // One plane, so that it is cut between overlapping windows.
    check_drawn(where,
                POOL(MAX_POOL, .kernel = TAMIS_LIST(3, 3), .strides = TAMIS_LIST(2, 2),
                     .padding = TAMIS_PADDING_SAME_LOWER, .indices = TAMIS_INDICES_PLANE),
                F32(1, 1, 5000, 8000), VALUES_NORMAL);
}

LARGE_TEST(pooling_into_160_mb)
{
    check_drawn(where,
                POOL(MAX_POOL, .kernel = TAMIS_LIST(2, 1), .padding = TAMIS_PADDING_SAME_UPPER),
                F32(2, 5, 2000, 2000), VALUES_NORMAL);
}

static void check_gather(Where where, Case c, tamis_layout x, tamis_layout layout)
{
    tamis_array indices = new_array(layout);
    int64_t size = x.shape[c.desc.gather.axis];
    for (int64_t i = 0, count = element_count(&layout); i < count; i++)
        store_integer(layout.dtype, nth_element(&indices, i),
                      random_between(&random_source, -size, size));
    c.desc.gather.out_of_range = TAMIS_OUT_OF_RANGE_FILL;
    check(where, c, random_array(&random_source, x, VALUES_ANY_BITS), indices);
}

LARGE_TEST(gather_from_and_into_160_mb)
{
    check_gather(where, GATHER(GATHER, .axis = 0), F32(40000, 1001),
                 (tamis_layout)TAMIS_LAYOUT(TAMIS_I32, 40000));
}

LARGE_TEST(gather_by_160_mb_of_indices)
{
    check_gather(where, GATHER(GATHER_ELEMENTS, .axis = 1),
                 (tamis_layout)TAMIS_LAYOUT(TAMIS_U8, 2001, 301),
                 (tamis_layout)TAMIS_LAYOUT(TAMIS_I64, 2001, 10001));
}
