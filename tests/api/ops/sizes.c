// Once the kernels for all sizes are built, sizes that are drawn at random need no other.
#include "tests/support/support.h"

#include "api/core/objects.h"
#include "api/ops/common/sizes.h"
#include "conformance/suite/typical.h"
#include "tests/support/launches.h"

#include <stdlib.h>

typedef struct {
    const Limits *limits;
    KernelKey keys[128];
    int count;
} Met;

static tamis_status note_kernels(const Problem *problem, void *context)
{
    Met *met = context;
    LaunchList list = {0};
    tms_problem_plan(problem, met->limits, NULL, &list);
    for (int i = 0; i < list.count; i++) {
        int at = 0;
        while (at < met->count && !is_same_kernel(&met->keys[at], &list.launches[i].kernel))
            at++;
        if (at == COUNT_OF(met->keys))
            cr_assert_fail("too many kernels");
        met->keys[at] = list.launches[i].kernel;
        met->count += at == met->count;
    }
    free(list.launches);
    return TAMIS_OK;
}

static int64_t draw_size(Random *random, int most_bits)
{
    return random_between(random, 1, INT64_C(1) << random_between(random, 1, most_bits));
}

static void expect_no_new_kernel(Case *c, const Limits *limits, Random *random)
{
    tamis_layout inputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        inputs[i] = c->inputs[i].view;
    Problem problem, resized;
    Met met = {limits};
    ASSERT_OK(tms_problem_init(&problem, c->op, &c->desc, inputs, MAX_CASE_TENSORS));
    ASSERT_OK(tms_visit_sizes(&problem, note_kernels, &met));
    int built = met.count;
    for (int i = 0; i < 200 && met.count == built; i++) {
        const int64_t sizes[FREE_SIZES] = {draw_size(random, 18),
                                           i % 2 ? -1 : draw_size(random, 10),
                                           i % 3 ? -1 : draw_size(random, 10)};
        if (tms_problem_resize(&problem, sizes, &resized) == TAMIS_OK &&
            tms_layout_elements(&resized.inputs[0]) < 1 << 26 &&
            tms_layout_elements(&resized.outputs[0]) < 1 << 26)
            note_kernels(&resized, &met);
        if (met.count > built)
            cr_expect_fail("%s at %s needs %s too", c->name, SHAPE_TEXT(&resized.inputs[0]),
                           met.keys[built].code->name);
    }
}

Test(sizes, the_ladder_meets_the_kernels_of_drawn_sizes)
{
    const Limits *all_limits[] = {&floor_limits, &gpu_limits, &cpu_limits};
    Random random = {3};
    Case c;
    for (int number = 0; typical_case(number, &c); number++, case_free(&c)) {
        for (int i = 0; i < COUNT_OF(all_limits); i++)
            expect_no_new_kernel(&c, all_limits[i], &random);
    }
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < 12; number++, case_free(&c)) {
            suite_case(op, number, 0, &c);
            expect_no_new_kernel(&c, all_limits[number % COUNT_OF(all_limits)], &random);
        }
    }
}

TEST_ON_EACH_DRIVER(sizes, nms_builds_nothing_after_its_first_frame)
{
    static const int64_t counts[] = {7, 0, 300, 2500};
    const tamis_nms_desc nms = TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0.5f);
    Target target = open_plain(where);
    Random random = {4};
    int built = 0;
    for (int i = 0; i < COUNT_OF(counts); i++) {
        tamis_array boxes = clustered_boxes(&random, counts[i]);
        tamis_array scores =
            random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, counts[i]), VALUES_NORMAL);
        ASSERT_OK(tamis_nms(target.device, &nms, &boxes, &scores, NULL, NULL, NULL));
        built = i == 0 ? target.device->kernel_count : built;
        cr_expect_eq(target.device->kernel_count, built);
        array_free(&boxes);
        array_free(&scores);
    }
    target_close(&target);
}

Test(sizes, a_plan_s_own_group_size_and_variant_are_built_for_on_vulkan)
{
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 2);
    tamis_layout x = TAMIS_LAYOUT(TAMIS_F32, 4, 10);
    const tamis_plan_desc desc = TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top, &x, 1,
                                            .variant = "sort", .max_group_size = 32);
    Target target = open_plain(ON_VULKAN);
    tamis_plan *small, *large;
    ASSERT_OK(tamis_plan_create(target.device, &desc, &small));
    ASSERT_OK(tamis_plan_build_for_all_sizes(small));
    int built = target.device->kernel_count;
    x.shape[1] = 100000;
    ASSERT_OK(tamis_plan_create(target.device, &desc, &large));
    cr_expect(tamis_plan_get_info(large)->launches > 1 && target.device->kernel_count == built);
    tamis_plan_destroy(small);
    tamis_plan_destroy(large);
    target_close(&target);
}
