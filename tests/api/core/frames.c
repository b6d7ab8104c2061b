// What an application that runs every frame relies on: memory and timing.
#include "tests/support/faults.h"
#include "tests/support/support.h"

static void expect_no_allocation(Where where)
{
    Target target = open_plain(where);
    const Sample sample = sample_create(&target);
    int made_at_first = 0;
    for (int frame = 0; frame < 60; frame++) {
        if (frame == 20)
            made_at_first = faults.allocations_made;
        ASSERT_OK(sample_run(&sample, target.stream));
    }
    cr_expect(made_at_first > 0 && faults.allocations_made == made_at_first);
    sample_check_and_free(&sample, target.stream);
    target_close(&target);
}

Test(frames, a_steady_state_allocates_nothing)
{
    expect_no_allocation(ON_OPENCL);
    expect_no_allocation(ON_VULKAN);
}

TEST_ON_EACH_DEVICE(frames, mapping_shows_what_kernels_read_and_write)
{
    Target target = open_plain(where);
    const Sample sample = sample_create(&target);
    void *data;
    tamis_status status = tamis_buffer_map(sample.x.buffer, target.stream, &data);
    if (status != TAMIS_UNSUPPORTED ||
        tamis_device_get_info(target.device)->type != TAMIS_DEVICE_GPU) {
        ASSERT_OK(status);
        ((int32_t *)data)[12345] = 777777;
        EXPECT_INVALID(sample_run(&sample, target.stream), "x is mapped");
        EXPECT_INVALID(tamis_buffer_map(sample.x.buffer, target.stream, &data), "is mapped");
        ASSERT_OK(tamis_buffer_unmap(sample.x.buffer, target.stream));
        EXPECT_INVALID(tamis_buffer_unmap(sample.x.buffer, target.stream), "not mapped");
        ASSERT_OK(sample_run(&sample, target.stream));
        ASSERT_OK(tamis_buffer_map(sample.best[0].buffer, target.stream, &data));
        EXPECT_ELEMENTS(data, int32_t, 777777, 19998);
        ASSERT_OK(tamis_buffer_unmap(sample.best[0].buffer, target.stream));
    }
    ASSERT_OK(sample_run(&sample, target.stream));
    sample_check_and_free(&sample, target.stream);
    target_close(&target);
}

Test(frames, memory_that_is_not_unified_is_not_mapped)
{
    for (Where where = ON_OPENCL; where <= ON_VULKAN; where++) {
        Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_STAGING});
        tamis_buffer *buffer;
        void *data;
        ASSERT_OK(tamis_buffer_create(target.device, 16, &buffer));
        EXPECT_ERROR(tamis_buffer_map(buffer, target.stream, &data), TAMIS_UNSUPPORTED,
                     "cannot be mapped");
        tamis_buffer_destroy(buffer);
        target_close(&target);
    }
}

TEST_ON_EACH_DEVICE(frames, device_time_counts_finished_runs_once)
{
    Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_TIMESTAMPS}),
           untimed = open_plain(where);
    const Sample sample = sample_create(&target);
    uint64_t nanoseconds;
    ASSERT_OK(sample_run(&sample, target.stream));
    ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER));
    ASSERT_OK(tamis_stream_device_time(target.stream, &nanoseconds));
    cr_expect_gt(nanoseconds, 0);
    ASSERT_OK(tamis_stream_device_time(target.stream, &nanoseconds));
    cr_expect_eq(nanoseconds, 0);
    EXPECT_INVALID(tamis_stream_device_time(untimed.stream, &nanoseconds),
                   "TAMIS_DEVICE_TIMESTAMPS");
    sample_check_and_free(&sample, target.stream);
    target_close(&target);
    target_close(&untimed);
}
