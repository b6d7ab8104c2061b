// Streams that wait for each other, and calls that are interrupted.
#include "tests/support/faults.h"
#include "tests/support/support.h"

#include "api/core/objects.h"

static int polls_left;

static int32_t interrupt_at_last(void *user)
{
    cr_assert_eq(user, &polls_left);
    return polls_left > 0 && --polls_left == 0;
}

static Target open_interruptible(Where where)
{
    return open_on(
        where, (tamis_device_desc){.interrupt = interrupt_at_last, .interrupt_user = &polls_left});
}

#define EXPECT_WAITS(call)                                    \
    do {                                                      \
        polls_left = 1;                                       \
        EXPECT_ERROR(call, TAMIS_INTERRUPTED, "interrupted"); \
    } while (0)

// The first stream's work never seems to end, so a call that waits for it must be interrupted.
TEST_ON_EACH_DRIVER(waiting, a_stream_waits_for_another_only_where_they_touch_the_same_bytes)
{
    Target target = open_interruptible(where);
    const Shuffle first = make_shuffle(target, (int32_t[]){10, 20, 30, 40, 1, 2, 3, 0});
    Shuffle second = first;
    ASSERT_OK(tamis_stream_create(target.device, &second.target.stream));
    tamis_stream *other = second.target.stream;
    int32_t got[4] = {0};
    faults.is_stalled = true;
    ASSERT_OK(run_shuffle(first));

    ASSERT_OK(tamis_tensor_download(&first.inputs[0], other, got));
    EXPECT_WAITS(tamis_tensor_download(&first.y, other, got));
    EXPECT_WAITS(tamis_tensor_upload(&first.inputs[0], other, got));
    EXPECT_WAITS(tamis_buffer_map(first.buffer, other, &(void *){NULL}));
    EXPECT_WAITS(run_shuffle(second));
    EXPECT_WAITS(tamis_stream_wait(target.stream, TAMIS_FOREVER));
    faults.is_stalled = false;

    second.inputs[0] = first.y;
    second.y = first.inputs[0];
    ASSERT_OK(run_shuffle(second));
    ASSERT_OK(tamis_tensor_download(&second.y, target.stream, got));
    EXPECT_ELEMENTS(got, int32_t, 30, 40, 10, 20);
    tamis_stream_destroy(other);
    free_shuffle(&first);
    target_close(&target);
}

static tamis_status compute_case(const Target *target, const Case *c)
{
    const tamis_array inputs[] = {c->inputs[0].data, c->inputs[1].data}, none = {0};
    return tamis_compute(target->device, c->op, &c->desc, inputs, 2, &none, 1);
}

// Whole, this would take each device minutes.
TEST_ON_EACH_DEVICE(waiting, an_interrupt_abandons_a_long_call_and_the_device_goes_on)
{
    Target target = open_interruptible(where);
    Random random = {2};
    for (int64_t boxes = 100; boxes <= 200000; boxes *= 2000) {
        Case c = {"long", .op = TAMIS_OP_NMS,
                  .desc.nms = TAMIS_DESC(tamis_nms_desc, .soft = TAMIS_SOFT_LINEAR)};
        case_set_input(&c, 0, clustered_boxes(&random, boxes));
        case_set_input(
            &c, 1,
            random_array(&random, (tamis_layout)TAMIS_LAYOUT(TAMIS_F32, boxes), VALUES_NORMAL));
        polls_left = boxes > 100 ? 12 : 0;
        cr_expect_eq(compute_case(&target, &c), boxes > 100 ? TAMIS_INTERRUPTED : TAMIS_OK);
        case_free(&c);
    }
    cr_expect_lt(target.device->flights_started, 40);
    Case c = small_case(TAMIS_OP_GATHER);
    expect_case_passes(&target, &c);
    target_close(&target);
}

Test(waiting, the_reference_can_be_interrupted_in_every_operation)
{
    Target host = open_interruptible(ON_HOST);
    // A view with strides of 0 makes much work of little memory.
    const tamis_layout line = {TAMIS_F32, 3, {1, 1, 1 << 22}, {0}, TAMIS_LAYOUT_STRIDED};
    const tamis_layout indices = {TAMIS_I32, 1, {1 << 22}, {0}, TAMIS_LAYOUT_STRIDED};
    int32_t zero = 0;
    const Case cases[] = {
        {"", .op = TAMIS_OP_MAX_POOL,
         .desc.pool = TAMIS_DESC(tamis_pool_desc, .output_size = TAMIS_LIST(1))},
        {"", .op = TAMIS_OP_LOCAL_PEAKS,
         .desc.peaks = TAMIS_DESC(tamis_local_peaks_desc, .kernel = TAMIS_LIST(999))},
        {"", .op = TAMIS_OP_TOPK, .desc.topk = TAMIS_DESC(tamis_topk_desc, .k = 1 << 22)},
        {"", .op = TAMIS_OP_GATHER, .desc.gather = TAMIS_DESC(tamis_gather_desc, .axis = 2),
         .inputs[1].data = {indices, &zero}},
    };
    for (int i = 0; i < COUNT_OF(cases); i++) {
        Case c = cases[i];
        c.inputs[0].data = (tamis_array){line, &zero};
        EXPECT_WAITS(compute_case(&host, &c));
    }
    target_close(&host);
}

// With a callback, a run that is waited for is several flights.
TEST_ON_EACH_DRIVER(waiting, a_bad_index_in_an_early_part_of_a_run_is_not_forgotten)
{
    enum { COUNT = 5000 };
    static int32_t indices[COUNT] = {7};
    Target target = open_on(where, (tamis_device_desc){.max_binding_bytes = 4096,
                                                       .interrupt = interrupt_at_last,
                                                       .interrupt_user = &polls_left});
    const tamis_layout layouts[] = {TAMIS_LAYOUT(TAMIS_I32, 1), TAMIS_LAYOUT(TAMIS_I32, COUNT)};
    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    tamis_plan *plan;
    tamis_tensor inputs[2], y;
    ASSERT_OK(tamis_plan_create(
        target.device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_GATHER, &gather, layouts, 2),
        &plan));
    cr_assert_gt(plan->list.count, 2);
    for (int i = 0; i < plan->list.count; i++)
        plan->dispatches[i].ends_batch = true;
    for (int i = 0; i < 2; i++) {
        ASSERT_OK(tamis_tensor_allocate(target.device, &layouts[i], &inputs[i]));
        ASSERT_OK(tamis_tensor_upload(&inputs[i], target.stream, indices));
    }
    ASSERT_OK(tamis_tensor_allocate(target.device, &layouts[1], &y));
    EXPECT_ERROR(tamis_plan_run_and_wait(plan, target.stream, inputs, 2, &y, 1), TAMIS_INDEX,
                 "out of range");
    cr_expect_eq(target.device->flights_started, (uint64_t)plan->list.count);
    tamis_plan_destroy(plan);
    tamis_buffer_destroy(inputs[0].buffer);
    tamis_buffer_destroy(inputs[1].buffer);
    tamis_buffer_destroy(y.buffer);
    target_close(&target);
}

// Every pair of these meets and none is suppressed, so the one launch would take minutes. A helper
// may get the long image, while the caller has nothing left to do.
Test(waiting, the_cpu_device_can_be_interrupted_within_a_launch)
{
    enum { BOXES = 40000 };
    static float boxes[2][BOXES][5], scores[2][BOXES];
    const tamis_nms_desc nms =
        TAMIS_DESC(tamis_nms_desc, .iou_threshold = 0.999f, .box_format = TAMIS_BOX_ROTATED);
    const tamis_array inputs[] = {{TAMIS_LAYOUT(TAMIS_F32, 2, BOXES, 5), boxes},
                                  {TAMIS_LAYOUT(TAMIS_F32, 2, BOXES), scores}};
    Target target = open_interruptible(ON_CPU);
    for (int image = 0; image < 2; image++) {
        memset(boxes, 0, sizeof boxes);
        for (int i = 0; i < BOXES; i++)
            memcpy(boxes[image][i],
                   (float[]){(float)(i % 200), (float)i / 200, 500, 500, (float)i / 8},
                   sizeof boxes[0][0]);
        polls_left = 3;
        EXPECT_ERROR(
            tamis_compute(target.device, TAMIS_OP_NMS, &nms, inputs, 2, &(tamis_array){0}, 1),
            TAMIS_INTERRUPTED, "interrupted");
    }
    Case c = small_case(TAMIS_OP_NMS);
    expect_case_passes(&target, &c);
    target_close(&target);
}
