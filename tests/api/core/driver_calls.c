// What a run asks of the driver.
#include "tests/support/faults.h"
#include "tests/support/support.h"

#include "api/core/objects.h"

enum { SETS = 3, TURNS = 4 * SETS };

static void run_in_turn(const Sample *samples, tamis_stream *stream, bool waits)
{
    for (int turn = 0; turn < TURNS; turn++) {
        Sample sample = samples[turn % SETS];
        sample.plan = samples[0].plan;
        ASSERT_OK(sample_run(&sample, stream));
        if (waits)
            ASSERT_OK(tamis_stream_wait(stream, TAMIS_FOREVER));
    }
    ASSERT_OK(tamis_stream_wait(stream, TAMIS_FOREVER));
}

Test(driver_calls, a_run_that_recurs_is_one_submit_on_vulkan)
{
    Target target = open_plain(ON_VULKAN);
    Sample samples[SETS];
    for (int i = 0; i < SETS; i++)
        samples[i] = sample_create(&target);
    run_in_turn(samples, target.stream, true);
    for (int waits = 1; waits >= 0; waits--) {
        faults.calls_made = 0;
        run_in_turn(samples, target.stream, waits);
        cr_expect_eq(count_driver_calls("vkQueueSubmit"), TURNS);
        cr_expect_eq(count_driver_calls("vkWaitForFences"), TURNS);
        cr_expect_eq(count_driver_calls("vkResetFences") + count_driver_calls("vkCreateFence"),
                     TURNS);
        cr_expect_eq(faults.calls_made, 3 * TURNS);
    }
    for (int i = 0; i < SETS; i++)
        sample_check_and_free(&samples[i], target.stream);
    target_close(&target);
}

static int count_calls_of_a_shuffle(Shuffle shuffle)
{
    faults.calls_made = 0;
    ASSERT_OK(run_shuffle(shuffle));
    ASSERT_OK(tamis_stream_wait(shuffle.target.stream, TAMIS_FOREVER));
    return faults.calls_made;
}

static const int32_t rotation[] = {10, 20, 30, 40, 1, 2, 3, 0};

TEST_ON_EACH_DRIVER(driver_calls, a_gather_and_its_verdict_are_one_round_trip)
{
    Target target = open_plain(where);
    const Shuffle shuffle = make_shuffle(target, rotation);
    count_calls_of_a_shuffle(shuffle);
    cr_expect_eq(count_calls_of_a_shuffle(shuffle), where == ON_VULKAN ? 3 : 4);
    cr_expect_eq(count_driver_calls(where == ON_VULKAN ? "vkQueueSubmit" : "clFlush"), 1);
    cr_expect_eq(count_driver_calls(where == ON_VULKAN ? "vkWaitForFences" : "clWaitForEvents"), 1);
    free_shuffle(&shuffle);
    target_close(&target);
}

Test(driver_calls, only_arguments_that_have_changed_are_set_on_opencl)
{
    Target target = open_plain(ON_OPENCL);
    Shuffle shuffle = make_shuffle(target, rotation);
    count_calls_of_a_shuffle(shuffle);
    count_calls_of_a_shuffle(shuffle);
    cr_expect_eq(count_driver_calls("clSetKernelArg"), 0);
    ASSERT_OK(tamis_buffer_create(target.device, 48, &shuffle.y.buffer));
    count_calls_of_a_shuffle(shuffle);
    cr_expect_eq(count_driver_calls("clSetKernelArg"), 1);
    tamis_buffer_destroy(shuffle.y.buffer);
    free_shuffle(&shuffle);
    target_close(&target);
}

// Drivers give a new buffer or plan the handle of one that has gone.
TEST_ON_EACH_DRIVER(driver_calls, nothing_that_is_kept_outlives_its_buffers)
{
    Target target = open_plain(where);
    int held = 0;
    for (int32_t turn = 0; turn < 200; turn++) {
        const Shuffle shuffle = make_shuffle(target, (int32_t[]){turn, 0, 0, 0, 1, 1, 1, 0});
        int32_t y[4];
        ASSERT_OK(run_shuffle(shuffle));
        ASSERT_OK(tamis_tensor_download(&shuffle.y, target.stream, y));
        cr_assert_eq(y[3], turn);
        free_shuffle(&shuffle);
        held = turn == 100 ? faults.objects_held + faults.allocations_held : held;
    }
    cr_expect_eq(faults.objects_held + faults.allocations_held, held);
    target_close(&target);
}
