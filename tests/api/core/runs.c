// Buffers, plans and streams.
#include "tests/support/support.h"

#include "api/core/objects.h"

#include <stdlib.h>

static void close_shuffle(Shuffle *shuffle)
{
    free_shuffle(shuffle);
    target_close(&shuffle->target);
}

static const int32_t rotation[] = {10, 20, 30, 40, 1, 2, 3, 0};

TEST_ON_EACH_DEVICE(runs, many_in_flight_keep_their_order)
{
    Shuffle shuffle = make_shuffle(open_plain(where), rotation);
    for (int i = 0; i < 4 * MAX_FLIGHTS + 3; i++) {
        ASSERT_OK(run_shuffle(shuffle));
        tamis_tensor x = shuffle.inputs[0];
        shuffle.inputs[0] = shuffle.y;
        shuffle.y = x;
    }
    int32_t y[4];
    ASSERT_OK(tamis_tensor_download(&shuffle.inputs[0], shuffle.target.stream, y));
    EXPECT_ELEMENTS(y, int32_t, 40, 10, 20, 30);
    close_shuffle(&shuffle);
}

TEST_ON_EACH_DEVICE(runs, objects_may_go_in_any_order_with_work_in_flight)
{
    Shuffle shuffle = make_shuffle(open_plain(where), rotation);
    tamis_tensor y;
    ASSERT_OK(tamis_tensor_allocate(shuffle.target.device, &shuffle.y.layout, &y));
    shuffle.y = y;
    ASSERT_OK(run_shuffle(shuffle));
    tamis_device_close(shuffle.target.device);
    tamis_plan_destroy(shuffle.plan);
    tamis_buffer_destroy(shuffle.buffer);
    int32_t got[4];
    ASSERT_OK(tamis_tensor_download(&y, shuffle.target.stream, got));
    EXPECT_ELEMENTS(got, int32_t, 20, 30, 40, 10);
    tamis_stream_destroy(shuffle.target.stream);
    tamis_buffer_destroy(y.buffer);
}

Test(runs, tensors_must_match_the_plan)
{
    Shuffle good = make_shuffle(open_plain(ON_HOST), rotation),
            other = make_shuffle(open_plain(ON_HOST), rotation);
    Shuffle bad = good;
    bad.y.layout.shape[0] = 3;
    EXPECT_INVALID(run_shuffle(bad), "gather: y is i32 [3], but must be i32 [4]");
    bad = good;
    bad.inputs[0].layout = (tamis_layout){TAMIS_I32, 1, {4}, {2}, TAMIS_LAYOUT_STRIDED};
    EXPECT_INVALID(run_shuffle(bad), "x has strides [2], but must have [1]");
    bad = good;
    bad.y.offset = 9;
    EXPECT_INVALID(run_shuffle(bad), "past the end of its buffer");
    bad.y.offset = UINT64_C(1) << 62;
    EXPECT_INVALID(run_shuffle(bad), "past the end of its buffer");
    bad.y.offset = 7;
    EXPECT_INVALID(run_shuffle(bad), "output y overlaps indices");
    bad.y.buffer = NULL;
    EXPECT_INVALID(run_shuffle(bad), "y has no buffer");
    bad.y = other.y;
    EXPECT_INVALID(run_shuffle(bad), "y belongs to another device");
    bad = good;
    bad.target = other.target;
    EXPECT_INVALID(run_shuffle(bad), "different devices");
    EXPECT_INVALID(tamis_plan_run(good.plan, good.target.stream, good.inputs, 1, &good.y, 1),
                   "indices is missing");
    EXPECT_INVALID(tamis_plan_run(good.plan, good.target.stream, good.inputs, 2, good.inputs, 2),
                   "the plan has none");
    EXPECT_INVALID(tamis_plan_run(NULL, good.target.stream, good.inputs, 2, &good.y, 1),
                   "plan is NULL");

    char bytes[8];
    EXPECT_INVALID(tamis_buffer_read(good.buffer, good.target.stream, 41, bytes, 8),
                   "pass the end");
    EXPECT_INVALID(tamis_buffer_write(good.buffer, other.target.stream, 0, bytes, 8),
                   "different devices");
    EXPECT_INVALID(tamis_buffer_write(good.buffer, good.target.stream, 0, NULL, 8), "NULL");
    close_shuffle(&good);
    close_shuffle(&other);
}

TEST_ON_EACH_DEVICE(runs, copies_through_staging_keep_every_byte)
{
    // Larger than the staging buffer, and at odd offsets.
    enum { SIZE = (17 << 20) + 3 };
    Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_STAGING});
    Random random = {5};
    const tamis_layout layout = TAMIS_LAYOUT(TAMIS_U8, SIZE);
    tamis_array sent = random_array(&random, layout, VALUES_ANY_BITS), received = new_array(layout);
    tamis_buffer *buffer;
    ASSERT_OK(tamis_buffer_create(target.device, SIZE + 1, &buffer));
    ASSERT_OK(tamis_buffer_write(buffer, target.stream, 1, sent.data, SIZE));
    ASSERT_OK(tamis_buffer_read(buffer, target.stream, 2, received.data, SIZE - 1));
    cr_expect_eq(memcmp(nth_element(&sent, 1), received.data, SIZE - 1), 0);
    tamis_buffer_destroy(buffer);
    EXPECT_ERROR(tamis_buffer_create(target.device, UINT64_MAX, &buffer), TAMIS_UNSUPPORTED,
                 "limit");
    array_free(&sent);
    array_free(&received);
    target_close(&target);
}

// The Vulkan backend, with faults that no software driver shows by itself.
static Backend faulty;
static uint32_t smallest_group_built = UINT32_MAX;

static Target open_faulty(void)
{
    Target target = open_plain(ON_VULKAN);
    faulty = tms_vulkan_backend;
    target.device->driver.backend = &faulty;
    return target;
}

static tamis_status build_with_small_groups(void *device, KernelBuild *job)
{
    tamis_status status = tms_vulkan_backend.kernel_create(device, job);
    job->max_group_size = 48;
    smallest_group_built = (uint32_t)min64(smallest_group_built, job->key->group_size);
    return status;
}

TEST_ON_EACH_DRIVER(runs, parameter_blocks_fit_the_smallest_constant_buffer)
{
    Target target = open_plain(where);
    target.device->described.facts.params_blocks = 2;
    Case c = small_case(TAMIS_OP_NMS);
    expect_case_passes(&target, &c);
    target_close(&target);
}

Test(runs, a_kernel_that_allows_only_small_groups_is_planned_again)
{
    Target target = open_faulty();
    faulty.kernel_create = build_with_small_groups;
    Case c;
    suite_case(TAMIS_OP_NMS, 1, 0, &c);
    expect_case_passes(&target, &c);
    cr_expect_eq(smallest_group_built, 32);
    target_close(&target);
}
