// The planners, with no device.
#include "tests/support/support.h"

#include "tests/support/launches.h"

#include <stdlib.h>

// Checks every launch of a plan. The list that comes back has only its totals.
static tamis_status try_plan(tamis_op op, const void *desc, const tamis_layout *inputs,
                             size_t count, const Limits *limits, LaunchList *list)
{
    Problem problem;
    ASSERT_OK(tms_problem_init(&problem, op, desc, inputs, count));
    TRY(tms_problem_plan(&problem, limits, NULL, list));
    for (int i = 0; i < list->count; i++) {
        if (!is_within_limits(&problem, list, &list->launches[i], limits))
            cr_assert_fail("%s: launch %d, of %s, passes a limit or a buffer", tamis_op_name(op), i,
                           list->launches[i].kernel.code->name);
    }
    free(list->launches);
    list->launches = NULL;
    return TAMIS_OK;
}

static LaunchList plan(tamis_op op, const void *desc, const tamis_layout *inputs, size_t count,
                       const Limits *limits)
{
    LaunchList list;
    ASSERT_OK(try_plan(op, desc, inputs, count, limits, &list));
    return list;
}

static LaunchList plan_topk(int64_t rows, int64_t size, int64_t k, const Limits *limits)
{
    const tamis_topk_desc desc = TAMIS_DESC(tamis_topk_desc, .k = k, .index_dtype = TAMIS_I64);
    return plan(TAMIS_OP_TOPK, &desc, &(tamis_layout)TAMIS_LAYOUT(TAMIS_F32, rows, size), 1,
                limits);
}

static tamis_status try_nms(int64_t boxes, const Limits *limits, LaunchList *list)
{
    const tamis_nms_desc desc = TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0.5f);
    const tamis_layout inputs[] = {TAMIS_LAYOUT(TAMIS_F32, boxes, 4),
                                   TAMIS_LAYOUT(TAMIS_F32, boxes)};
    return try_plan(TAMIS_OP_NMS, &desc, inputs, 2, limits, list);
}

Test(planners, a_window_that_is_too_large_is_named_with_the_cure)
{
    const tamis_pool_desc desc = TAMIS_DESC(tamis_pool_desc, .output_size = TAMIS_LIST(1, 1));
    const tamis_layout x = TAMIS_LAYOUT(TAMIS_U8, 1, 1, 65536, 65536);
    EXPECT_ERROR(try_plan(TAMIS_OP_MAX_POOL, &desc, &x, 1, &gpu_limits, &(LaunchList){0}),
                 TAMIS_UNSUPPORTED, "pool in two steps");
}

Test(planners, launches_stay_within_limits_and_buffers)
{
    const Limits *all_limits[] = {&floor_limits, &gpu_limits, &cpu_limits, &cramped_limits};
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < 150; number++) {
            Case c;
            suite_case(op, number, 7, &c);
            tamis_layout inputs[MAX_CASE_TENSORS];
            for (int i = 0; i < MAX_CASE_TENSORS; i++)
                inputs[i] = c.inputs[i].view;
            for (int i = 0; i < COUNT_OF(all_limits); i++) {
                LaunchList list;
                tamis_status status =
                    try_plan(op, &c.desc, inputs, MAX_CASE_TENSORS, all_limits[i], &list);
                cr_expect(status == TAMIS_OK ||
                              (status == TAMIS_UNSUPPORTED && all_limits[i] == &cramped_limits),
                          "%s: %s", c.name, tamis_last_error());
            }
            case_free(&c);
        }
    }
}

Test(planners, an_empty_output_needs_no_launch)
{
    cr_expect_eq(plan_topk(5, 100, 0, &gpu_limits).count, 0);
    cr_expect_eq(plan_topk(0, 100, 3, &gpu_limits).count, 0);
}

Test(planners, topk_picks_by_shape)
{
    cr_expect_str_eq(plan_topk(200000, 16, 3, &gpu_limits).variant, "lanes");
    cr_expect_str_eq(plan_topk(4096, 256, 8, &gpu_limits).variant, "select");
    cr_expect_str_eq(plan_topk(1, 1000000, 1000000, &gpu_limits).variant, "sort");
    cr_expect_str_eq(plan_topk(1, 1 << 24, 100, &cpu_limits).variant, "cpu_select");
    cr_expect_str_eq(plan_topk(8, 201600, 2000, &gpu_limits).variant, "filter");
    cr_expect_leq(plan_topk(64, 128256, 50, &gpu_limits).count, 6);
    cr_expect_eq(plan_topk(1024, 1000, 5, &gpu_limits).count, 1);
    cr_expect_leq(plan_topk(1, 1 << 24, 100, &gpu_limits).count, 6);
}

Test(planners, pooling_picks_by_shape_and_needs_one_launch)
{
    static const struct {
        int64_t side, size, stride;
        const char *variant;
    } rows[] = {{112, 3, 2, "strips"}, {224, 2, 2, "strips"}, {20, 5, 1, "tiles"},
                {1080, 9, 1, "tiles"}, {96, 4, 4, "windows"}, {7, 7, 7, "planes"},
                {64, 64, 64, "reduce"}};
    for (int i = 0; i < COUNT_OF(rows); i++) {
        const tamis_pool_desc desc =
            TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(rows[i].size, rows[i].size),
                       .strides = TAMIS_LIST(rows[i].stride, rows[i].stride),
                       .padding = TAMIS_PADDING_SAME_UPPER);
        const LaunchList list =
            plan(TAMIS_OP_MAX_POOL, &desc,
                 &(tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 1, 16, rows[i].side, rows[i].side), 1,
                 &gpu_limits);
        cr_expect_str_eq(list.variant, rows[i].variant);
        cr_expect_eq(list.count, 1);
    }
}

Test(planners, a_row_past_32_bits_needs_little_scratch)
{
    cr_expect_lt(plan_topk(1, INT64_C(5) << 30, 100, &floor_limits).scratch_bytes, 4 << 20);
}

Test(planners, the_state_between_pieces_is_bounded)
{
    const tamis_topk_desc pieces =
        TAMIS_DESC(tamis_topk_desc, .k = 1000, .partitions = TAMIS_SET(2));
    const tamis_topk_desc columns = TAMIS_DESC(tamis_topk_desc, .k = 12000, .axis = TAMIS_SET(0));
    const tamis_layout x = TAMIS_LAYOUT(TAMIS_F32, 12000, 10000);
    cr_expect_lt(plan(TAMIS_OP_TOPK, &pieces, &x, 1, &floor_limits).scratch_bytes, 256 << 20);
    cr_expect_lt(plan(TAMIS_OP_TOPK, &columns, &x, 1, &floor_limits).scratch_bytes, 256 << 20);
}

Test(planners, nms_scratch_is_linear)
{
    const Limits *all_limits[] = {&floor_limits, &cpu_limits};
    for (int i = 0; i < COUNT_OF(all_limits); i++) {
        for (int64_t boxes = 1000; boxes <= 1000000; boxes *= 10) {
            LaunchList list;
            ASSERT_OK(try_nms(boxes, all_limits[i], &list));
            cr_expect_leq(list.scratch_bytes, 100 * boxes + (600 << 10), "%" PRId64 " boxes",
                          boxes);
        }
    }
}

Test(planners, a_yolo_head_needs_few_launches_and_bounded_scratch)
{
    const tamis_layout head[] = {{TAMIS_F32, 3, {1, 8400, 4}, {0, 1, 8400}, TAMIS_LAYOUT_STRIDED},
                                 {TAMIS_F32, 3, {1, 8400, 80}, {0, 1, 8400}, TAMIS_LAYOUT_STRIDED}};
    const tamis_multiclass_nms_desc predict =
        TAMIS_DESC(tamis_multiclass_nms_desc, .max_output = TAMIS_SET(300),
                   .candidates = TAMIS_CANDIDATES_BEST);
    const tamis_multiclass_nms_desc validate =
        TAMIS_DESC(tamis_multiclass_nms_desc, .max_output = TAMIS_SET(300),
                   .max_candidates = TAMIS_SET(30000));
    cr_expect_leq(plan(TAMIS_OP_MULTICLASS_NMS, &predict, head, 2, &gpu_limits).count, 6);
    const Limits *all_limits[] = {&floor_limits, &gpu_limits, &cpu_limits};
    for (int i = 0; i < COUNT_OF(all_limits); i++)
        cr_expect_lt(plan(TAMIS_OP_MULTICLASS_NMS, &validate, head, 2, all_limits[i]).scratch_bytes,
                     16000000);
}

Test(planners, raw_levels_need_six_launches_and_scratch_for_their_candidates_alone)
{
    const tamis_multiclass_nms_desc desc =
        TAMIS_DESC(tamis_multiclass_nms_desc, .max_output = TAMIS_SET(300),
                   .candidates = TAMIS_CANDIDATES_BEST, .logits = 1,
                   .strides = TAMIS_LIST(8, 16, 32), .decode = TAMIS_DECODE_DISTANCES, .bins = 16);
    tamis_layout inputs[TAMIS_HEAD_INPUTS] = {{0}};
    for (int level = 0; level < 3; level++) {
        int64_t side = 80 >> level;
        for (int i = 0; i < 2; i++)
            inputs[TAMIS_HEAD_LEVEL(level) + i] = (tamis_layout){TAMIS_F32,
                                                                 4,
                                                                 {1, side, side, i ? 80 : 64},
                                                                 {0, side, 1, side * side},
                                                                 TAMIS_LAYOUT_STRIDED};
    }
    cr_expect_leq(
        plan(TAMIS_OP_MULTICLASS_NMS, &desc, inputs, TAMIS_HEAD_INPUTS, &gpu_limits).count, 6);
    cr_expect_leq(plan(TAMIS_OP_MULTICLASS_NMS, &desc, inputs, TAMIS_HEAD_INPUTS, &floor_limits)
                      .scratch_bytes,
                  200 * 8400 + (600 << 10));
}

Test(planners, sampling_needs_few_launches_and_little_scratch)
{
    for (int64_t rows = 1; rows <= 64; rows *= 64) {
        const tamis_layout inputs[] = {TAMIS_LAYOUT(TAMIS_F32, rows, 151936),
                                       TAMIS_LAYOUT(TAMIS_F32, rows)};
        for (int k = 0; k <= 50; k += 50) {
            const tamis_sample_desc desc =
                TAMIS_DESC(tamis_sample_desc, .k = {.is_set = k > 0, .value = k});
            const LaunchList list = plan(TAMIS_OP_SAMPLE, &desc, inputs, 2, &gpu_limits);
            cr_expect_leq(list.count, k ? 3 : 6);
            cr_expect_leq(list.scratch_bytes, rows * 151936 * 4 / 10);
        }
    }
}

Test(planners, past_a_limit_the_message_names_it)
{
    LaunchList list;
    EXPECT_ERROR(try_nms(5000000, &floor_limits, &list), TAMIS_UNSUPPORTED,
                 "limit it to about 3728");

    const tamis_topk_desc sort = TAMIS_DESC(tamis_topk_desc, .k = 40000000);
    EXPECT_ERROR(try_plan(TAMIS_OP_TOPK, &sort, &(tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 40000000), 1,
                          &floor_limits, &list),
                 TAMIS_UNSUPPORTED, "limit it to 8388592");

    const tamis_pool_desc pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(1));
    EXPECT_ERROR(try_plan(TAMIS_OP_MAX_POOL, &pool,
                          &(tamis_layout)TAMIS_LAYOUT(TAMIS_U8, 1, 1, INT64_C(1) << 32), 1,
                          &floor_limits, &list),
                 TAMIS_UNSUPPORTED, "2^32");
    EXPECT_ERROR(try_plan(TAMIS_OP_MAX_POOL, &pool,
                          &(tamis_layout)TAMIS_LAYOUT(TAMIS_U8, INT64_C(1) << 50, 1, 1), 1,
                          &floor_limits, &list),
                 TAMIS_UNSUPPORTED, "more than 131072 launches");

    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    const tamis_layout inputs[] = {TAMIS_LAYOUT(TAMIS_U8, 1 << 20, 1 << 20),
                                   TAMIS_LAYOUT(TAMIS_I32, 1)};
    EXPECT_ERROR(try_plan(TAMIS_OP_GATHER, &gather, inputs, 2, &floor_limits, &list),
                 TAMIS_UNSUPPORTED, "more than 2^32 elements");
}

Test(planners, divisors_are_exact_below_2_to_the_31)
{
    Random random = {1};
    int wrong = 0;
    for (int i = 0; i < 200000; i++) {
        int64_t by = random_between(&random, 1, INT32_MAX >> i % 31);
        uint64_t value = (uint64_t)random_between(&random, 0, INT32_MAX);
        // Errors show first just below a multiple.
        value = i % 2 && value >= (uint64_t)by ? value / (uint64_t)by * (uint64_t)by - 1 : value;
        Divisor divisor = tms_divisor(by);
        wrong += (uint32_t)((value * divisor.magic >> 32) + value) >> divisor.shift !=
                 value / (uint64_t)by;
    }
    cr_expect_eq(wrong, 0);
}
