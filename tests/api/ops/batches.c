// How plans are cut for a GPU's watchdog. The work of a launch is counted here from what its kernel
// is told to do, and not from the planner's own estimate.
#include "tests/support/support.h"

#include "api/core/objects.h"
#include "api/ops/nms/job.h"
#include "tests/support/launches.h"

#include <stdlib.h>

typedef int64_t (*Count)(const Launch *launch);

static Limits phone(void)
{
    Limits limits = gpu_limits;
    limits.is_wide = false;
    limits.batch_steps = SLOW_PHONE_STEPS;
    return limits;
}

// Gives the most that any batch has, and checks that the whole has at least `least_in_all`.
static int64_t most_in_a_batch(tamis_op op, const void *desc, const tamis_layout *inputs,
                               size_t input_count, Count count, int64_t least_in_all)
{
    Problem problem;
    LaunchList list;
    const Limits limits = phone();
    ASSERT_OK(tms_problem_init(&problem, op, desc, inputs, input_count));
    ASSERT_OK(tms_problem_plan(&problem, &limits, NULL, &list));
    int64_t all = 0, batch = 0, most = 0;
    for (const Launch *launch = list.launches; launch < list.launches + list.count; launch++) {
        batch = count(launch) + (launch->starts_batch ? 0 : batch);
        all += count(launch);
        most = max64(most, batch);
        if (launch->first_group > 0)
            cr_assert_eq(launch->first_group, launch[-1].first_group + launch[-1].groups);
    }
    cr_expect_geq(all, least_in_all);
    free(list.launches);
    return most;
}

static bool is_of(const Launch *launch, const char *kernel, NmsParams *params)
{
    memcpy(params, launch->params, sizeof *params);
    return strcmp(launch->kernel.code->name, kernel) == 0;
}

static int64_t most_of_nms(const tamis_nms_desc *desc, int64_t boxes, int64_t numbers, Count count,
                           int64_t least_in_all)
{
    const tamis_layout inputs[] = {TAMIS_LAYOUT(TAMIS_F32, boxes, numbers),
                                   TAMIS_LAYOUT(TAMIS_F32, boxes)};
    return most_in_a_batch(TAMIS_OP_NMS, desc, inputs, 2, count, least_in_all);
}

static int64_t serial_passes_of_soft_nms(const Launch *launch)
{
    NmsParams params;
    return is_of(launch, "nms_soft", &params)
               ? params.round_size * divide_up(params.most_candidates, launch->kernel.group_size)
               : 0;
}

Test(batches, soft_nms_is_cut_by_its_serial_passes)
{
    const tamis_nms_desc desc = TAMIS_DESC(tamis_nms_desc, 0.5f, .soft = TAMIS_SOFT_LINEAR);
    cr_expect_leq(most_of_nms(&desc, 20000, 4, serial_passes_of_soft_nms, 1500000), 65536);
}

// If every earlier box was kept. A strip's groups follow each other, and share its pairs.
static int64_t pairs_against_kept(const Launch *launch)
{
    NmsParams params;
    if (!is_of(launch, "nms_overlap", &params))
        return 0;
    return launch->groups * launch->kernel.group_size * params.round_first /
           (params.tile_groups + params.kept_groups + params.bin_groups);
}

Test(batches, one_round_of_a_large_nms_is_cut_by_its_pairs)
{
    tamis_nms_desc desc = TAMIS_DESC(tamis_nms_desc, 0.1f);
    const int64_t boxes = 500000, pairs = boxes * (boxes - 20000) / 2;
    cr_expect_leq(most_of_nms(&desc, boxes, 4, pairs_against_kept, pairs), SLOW_PHONE_STEPS);
    desc.box_format = TAMIS_BOX_ROTATED;
    cr_expect_leq(most_of_nms(&desc, boxes / 10, 5, pairs_against_kept, pairs / 110),
                  SLOW_PHONE_STEPS / 16);
}

static int64_t lanes_of(const Launch *launch)
{
    return launch->groups * launch->kernel.group_size;
}

Test(batches, wide_launches_are_cut_by_what_they_read)
{
    const tamis_topk_desc argmax = TAMIS_DESC(tamis_topk_desc, .k = 1, .axis = TAMIS_SET(0));
    const tamis_layout columns = TAMIS_LAYOUT(TAMIS_U8, 500, 1600000);
    cr_expect_leq(500 * most_in_a_batch(TAMIS_OP_TOPK, &argmax, &columns, 1, lanes_of, 400000),
                  SLOW_PHONE_STEPS);

    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    const tamis_layout inputs[] = {TAMIS_LAYOUT(TAMIS_U8, 1000, 4096),
                                   TAMIS_LAYOUT(TAMIS_I32, 400000)};
    cr_expect_leq(16 * most_in_a_batch(TAMIS_OP_GATHER, &gather, inputs, 2, lanes_of, 100000000),
                  SLOW_PHONE_STEPS);

    // A pass for each axis, with an invocation for each output.
    const tamis_pool_desc pool =
        TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(200, 200), .dilations = TAMIS_LIST(6, 6));
    const tamis_layout image = TAMIS_LAYOUT(TAMIS_F32, 1, 1, 3000, 3000);
    cr_expect_leq(200 * most_in_a_batch(TAMIS_OP_MAX_POOL, &pool, &image, 1, lanes_of, 3000000),
                  SLOW_PHONE_STEPS);
}

static int64_t starts_batch(const Launch *launch)
{
    cr_expect_not(launch->starts_batch, "%s", launch->kernel.code->name);
    return 1;
}

Test(batches, a_frame_of_a_detector_is_one_submission_even_on_a_phone)
{
    const tamis_layout head[] = {TAMIS_LAYOUT(TAMIS_F32, 1, 8400, 4),
                                 TAMIS_LAYOUT(TAMIS_F32, 1, 8400, 80)};
    const tamis_multiclass_nms_desc predict =
        TAMIS_DESC(tamis_multiclass_nms_desc, .max_output = TAMIS_SET(300),
                   .candidates = TAMIS_CANDIDATES_BEST);
    most_in_a_batch(TAMIS_OP_MULTICLASS_NMS, &predict, head, 2, starts_batch, 1);
}

static void expect_cut_and_right(const Target *target, Case *c)
{
    tamis_plan *plan;
    Failure why;
    cr_assert(plan_case(target, c, &plan, &why), "%s", why.text);
    int cuts = 0;
    for (int i = 0; i < plan->list.count; i++) {
        cuts += plan->list.launches[i].first_group > 0;
        if (i > 0)
            cr_expect_eq(plan->dispatches[i - 1].ends_batch, plan->list.launches[i].starts_batch);
    }
    cr_expect_gt(cuts, 0, "%s", c->name);
    tamis_plan_destroy(plan);
    expect_case_passes(target, c);
}

KERNEL_TEST_ON_EACH_DRIVER(batches, a_launch_that_is_cut_gives_the_same_result)
{
    Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_GPU_FAMILY});
    target.device->limits.batch_steps = 1 << 24;
    Random random = {7};
    Case sort = {"sort", .op = TAMIS_OP_TOPK, .desc.topk = TAMIS_DESC(tamis_topk_desc, .k = 2000)};
    case_set_input(
        &sort, 0,
        random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 300, 2000), VALUES_NORMAL));
    expect_cut_and_right(&target, &sort);

    Case nms = {"nms", .op = TAMIS_OP_NMS, .desc.nms = TAMIS_DESC(tamis_nms_desc, 0.5f)};
    case_set_input(&nms, 0, clustered_boxes(&random, 10000));
    case_set_input(
        &nms, 1,
        random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, 10000), VALUES_NORMAL));
    expect_cut_and_right(&target, &nms);
    target_close(&target);
}
