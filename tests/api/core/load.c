// Many threads, and many runs. TAMIS_TEST_RUNS sets how many of the second.
#include "tests/support/faults.h"
#include "tests/support/mixed_calls.h"
#include "tests/support/shell.h"

#include "api/core/objects.h"

#include <sys/resource.h>

TestSuite(load, .init = enter_scratch_folder, .fini = leave_scratch_folder);

TEST_ON_EACH_DEVICE(load, eight_threads)
{
    ShortText command;
    snprintf(command.text, sizeof command.text, "tamis_threads '%s' cache", selector_for(where));
    expect_run(command.text, 0, "all right");
}

static long peak_kilobytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

TEST_ON_EACH_DEVICE(load, memory_stays_flat_over_changing_shapes)
{
    enum { WARM_UP = 600 };
    int runs = setting("TAMIS_TEST_RUNS", 2000), kernels = 0;
    Target target = open_plain(where);
    const Sample sample = sample_create(&target);
    Faults warm = {0};
    long warm_kilobytes = 0;
    for (int run = -WARM_UP; run < runs; run++) {
        if (run == 0) {
            warm = faults;
            warm_kilobytes = peak_kilobytes();
            kernels = target.device->kernel_count;
        }
        int kernels_before = target.device->kernel_count;
        long kilobytes_before = peak_kilobytes();
        // One stream lives through it all.
        if (!is_right(target.device, run + WARM_UP) ||
            (run % 8 == 0 && sample_run(&sample, target.stream) != TAMIS_OK))
            cr_assert_fail("run %d is wrong, or: %s", run, tamis_last_error());
        if (target.device->kernel_count > kernels_before) // a compiler takes megabytes
            warm_kilobytes += peak_kilobytes() - kilobytes_before;
    }
    // A rare shape may still need a kernel, which is one allocation and one object.
    int later_kernels = target.device->kernel_count - kernels;
    cr_expect_lt(later_kernels, 4);
    cr_expect_eq(faults.allocations_held, warm.allocations_held + later_kernels);
    cr_expect_eq(faults.objects_held, warm.objects_held + later_kernels);
    long growth = peak_kilobytes() - warm_kilobytes;
    cr_log_info("%d runs grew the process by %ld KiB", runs, growth);
#ifndef __SANITIZE_ADDRESS__ // which holds freed memory back
    cr_expect_lt(growth, 4096, "the process grew by %ld KiB", growth);
#endif
    sample_check_and_free(&sample, target.stream);
    target_close(&target);
}

TEST_ON_EACH_DRIVER(load, large_scratch_is_reused_and_goes_with_its_plan)
{
    Target target = open_plain(where);
    const Sample sample = sample_create(&target);
    // No large plan is quick to run, so this one only claims the room.
    sample.plan->info.scratch_bytes = 100 << 20;
    tms_scratch_add_plan(sample.plan);
    const tamis_buffer *scratch = NULL;
    for (int run = 0; run < 2; run++) {
        ASSERT_OK(sample_run(&sample, target.stream));
        cr_expect(run == 0 || target.stream->large_scratch == scratch);
        ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER));
        scratch = target.device->spare_scratch;
        cr_assert_not_null(scratch);
    }
    // This run's stream is never waited for.
    tamis_stream *reader;
    ASSERT_OK(tamis_stream_create(target.device, &reader));
    ASSERT_OK(sample_run(&sample, target.stream));
    sample_check_and_free(&sample, reader);
    tamis_stream_destroy(reader);
    cr_expect(!target.stream->large_scratch && !target.device->spare_scratch);
    target_close(&target);
}
