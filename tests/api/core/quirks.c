// The faults of drivers that api/core/quirks.c works round. Each test fails without its workaround.
#include "tests/support/shell.h"

#include "api/core/objects.h"
#include "backends/vulkan/vulkan.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

TestSuite(quirks, .init = enter_scratch_folder, .fini = leave_scratch_folder);

static tamis_plan *plan_pooling(const Target *target, const tamis_layout *x)
{
    const tamis_pool_desc pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(5, 5));
    tamis_plan *plan;
    ASSERT_OK(tamis_plan_create(
        target->device,
        &(tamis_plan_desc)TAMIS_DESC(tamis_plan_desc, TAMIS_OP_MAX_POOL, &pool, x, 1), &plan));
    return plan;
}

// Launches grow wider while those of other queues are running. Each queue has buffers of its own,
// as PoCL orders the commands that share one.
Test(quirks, growing_grids_on_several_queues_do_not_abort_pocl)
{
    enum { STREAMS = 4, MOST_PLANES = 200, PLANE = 20 * 36 };
    static uint8_t ones[MOST_PLANES * PLANE];
    memset(ones, 1, sizeof ones);
    Target target = open_plain(ON_OPENCL);
    tamis_stream *streams[STREAMS];
    tamis_buffer *x[STREAMS], *y[STREAMS];
    for (int i = 0; i < STREAMS; i++) {
        ASSERT_OK(tamis_stream_create(target.device, &streams[i]));
        ASSERT_OK(tamis_buffer_create(target.device, sizeof ones, &x[i]));
        ASSERT_OK(tamis_buffer_create(target.device, sizeof ones, &y[i]));
        ASSERT_OK(tamis_buffer_write(x[i], streams[i], 0, ones, sizeof ones));
    }
    // Each plane is a group. A wrong release shows only once the queues have run dry.
    for (int planes = 1; planes <= MOST_PLANES; planes++) {
        int i = planes % STREAMS;
        const tamis_tensor input = {TAMIS_LAYOUT(TAMIS_U8, 1, planes, 20, 36), 0, x[i]};
        tamis_plan *plan = plan_pooling(&target, &input.layout);
        const tamis_tensor pooled = {tamis_plan_get_info(plan)->outputs[0], 0, y[i]};
        ASSERT_OK(tamis_plan_run(plan, streams[i], &input, 1, &pooled, 1));
        tamis_plan_destroy(plan);
        for (int other = 0; i == 0 && other < STREAMS; other++)
            ASSERT_OK(tamis_stream_wait(streams[other], TAMIS_FOREVER));
    }
    for (int i = 0; i < STREAMS; i++) {
        uint8_t last = 0;
        ASSERT_OK(tamis_buffer_read(y[i], streams[i], 16 * 32 - 1, &last, 1));
        cr_expect_eq(last, 1);
        tamis_stream_destroy(streams[i]);
        tamis_buffer_destroy(x[i]);
        tamis_buffer_destroy(y[i]);
    }
    target_close(&target);
}

// AddressSanitizer holds freed memory back, and reserves more address space than any limit.
#ifndef __SANITIZE_ADDRESS__
Test(quirks, lavapipe_does_not_compile_a_kernel_again_for_each_run)
{
    Target target = open_plain(ON_VULKAN);
    const tamis_pool_desc pool =
        TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(2, 2), .strides = TAMIS_LIST(2, 2));
    float x[16] = {0}, y[4];
    long before = 0;
    for (int run = -5; run < 30; run++) {
        before = run == 0 ? resident_kilobytes() : before;
        ASSERT_OK(tamis_max_pool(target.device, &pool,
                                 &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, 1, 1, 4, 4),
                                 &(tamis_array)TAMIS_ARRAY(y, TAMIS_F32, 1, 1, 2, 2), NULL));
    }
    cr_expect_lt(resident_kilobytes() - before, 2048);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(quirks, want_of_memory_is_an_error_and_the_device_goes_on)
{
    enum { ROW = 1000, ROWS = 1 << 17 };
    static float x[ROW];
    static int32_t indices[ROWS];
    Target target = open_plain(where);
    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .axis = 0);
    tamis_array inputs[] = {TAMIS_ARRAY(x, TAMIS_F32, 1, ROW), TAMIS_ARRAY(indices, TAMIS_I32, 2)};
    const tamis_array unwanted = {0};
    ASSERT_OK(tamis_compute(target.device, TAMIS_OP_GATHER, &gather, inputs, 2, &unwanted, 1));

    struct rlimit usual, tight;
    getrlimit(RLIMIT_AS, &usual);
    tight = (struct rlimit){(rlim_t)(mapped_kilobytes() + (200 << 10)) << 10, usual.rlim_max};
    cr_assert_eq(setrlimit(RLIMIT_AS, &tight), 0);
    inputs[1].layout.shape[0] = ROWS;
    tamis_status status =
        tamis_compute(target.device, TAMIS_OP_GATHER, &gather, inputs, 2, &unwanted, 1);
    cr_expect(is_out_of_memory(status) ||
              tamis_device_get_info(target.device)->type == TAMIS_DEVICE_GPU);
    inputs[1].layout.shape[0] = 2;
    ASSERT_OK(tamis_compute(target.device, TAMIS_OP_GATHER, &gather, inputs, 2, &unwanted, 1));
    setrlimit(RLIMIT_AS, &usual);
    target_close(&target);
}
#endif

static size_t count_compiled(void)
{
    glob_t files;
    size_t count = glob("*/*/*/*/*.so", 0, NULL, &files) == 0 ? files.gl_pathc : 0;
    globfree(&files);
    return count;
}

// The first has no barrier, and the second has.
Test(quirks, pocl_has_compiled_a_run_by_the_time_it_is_queued)
{
    char folder[256];
    setenv("POCL_CACHE_DIR", getcwd(folder, sizeof folder), 1);
    setenv("TAMIS_TEST_OPENCL", "opencl:portable", 1);
    Target target = open_plain(ON_OPENCL);
    const tamis_layout layouts[] = {TAMIS_LAYOUT(TAMIS_U8, 1, 1, 16, 16),
                                    TAMIS_LAYOUT(TAMIS_U8, 1, 1, 5, 5)};
    const tamis_pool_desc pool = TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(5, 5));
    const char *const variants[] = {"windows", "reduce"};
    tamis_tensor x, y;
    ASSERT_OK(tamis_tensor_allocate(target.device, layouts, &x));
    ASSERT_OK(tamis_tensor_allocate(target.device, layouts, &y));
    for (size_t i = 0; i < 2; i++) {
        tamis_plan *plan;
        x.layout = layouts[i];
        const tamis_plan_desc desc =
            TAMIS_DESC(tamis_plan_desc, TAMIS_OP_MAX_POOL, &pool, &x.layout, 1, variants[i]);
        ASSERT_OK(tamis_plan_create(target.device, &desc, &plan));
        y.layout = tamis_plan_get_info(plan)->outputs[0];
        ASSERT_OK(tamis_plan_run(plan, target.stream, &x, 1, &y, 1));
        cr_expect_eq(count_compiled(), i + 1);
        ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER));
        cr_expect_eq(count_compiled(), i + 1);
        tamis_plan_destroy(plan);
    }
    tamis_buffer_destroy(x.buffer);
    tamis_buffer_destroy(y.buffer);
    target_close(&target);
}

static PFN_vkCmdDispatch real_dispatch;
static int dispatches;

static VKAPI_ATTR void VKAPI_CALL count_dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y,
                                                 uint32_t z)
{
    dispatches++;
    real_dispatch(commands, x, y, z);
}

Test(quirks, lavapipe_has_launched_each_kernel_by_the_time_it_is_planned)
{
    setenv("TAMIS_TEST_VULKAN", "vulkan:llvmpipe", 1);
    Target target = open_plain(ON_VULKAN);
    VulkanDevice *device = target.device->handle;
    real_dispatch = device->vk.vkCmdDispatch;
    device->vk.vkCmdDispatch = count_dispatch;
    const Sample sample = sample_create(&target);
    cr_expect(dispatches > 0 && dispatches == target.device->kernel_count);
    sample_free(&sample);
    target_close(&target);
}

// No one can make a folder inside a file, whatever their rights.
Test(quirks, a_home_that_hides_pocl_is_named)
{
    write_text("home", "");
#define NO_HOME "env -u POCL_CACHE_DIR -u XDG_CACHE_HOME HOME=$PWD/home "
    expect_run(NO_HOME "tamis devices", 0, "set POCL_CACHE_DIR");
    expect_run(NO_HOME "tamis check --quick --include 'gather.drawn.1*'", 1, "set POCL_CACHE_DIR");
}
