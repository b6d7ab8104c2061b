// The cpu device: its builds, its threads, and what it leaves to the reference.
#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for usleep
#include "tests/support/mixed_calls.h"
#include "tests/support/support.h"

#include "backends/cpu/processor.h"
#include "backends/cpu/quota.h"
#include "cases/execute.h"
#include "conformance/suite/typical.h"

#include <dirent.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static Target open_cpu(tamis_device_desc desc)
{
    return open_on(ON_CPU, desc);
}

Test(cpu, each_build_that_this_processor_runs_is_right)
{
    const Processor processor = tms_find_processor();
    for (int set = 0; set < processor.sets; set++) {
        char selector[32];
        snprintf(selector, sizeof selector, "cpu:%s", processor.set_names[set]);
        const tamis_device_desc desc = TAMIS_DESC(tamis_device_desc, .selector = selector,
                                                  .flags = TAMIS_DEVICE_CHECK_SCRATCH);
        Target target;
        Failure failure;
        cr_assert(target_open(&target, &desc, &failure), "%s", failure.text);
        cr_expect(strstr(tamis_device_get_info(target.device)->driver, processor.set_names[set]));
        target.guarded = true;
        for (tamis_op op = 1; tamis_op_name(op); op++) {
            for (int number = 0; number < 5 * setting("TAMIS_TEST_CASES", 12); number++) {
                Case c;
                if (suite_drawn(op, (Types)(number % TYPES_KINDS), number, 2, &c))
                    expect_case_passes(&target, &c);
            }
        }
        target_close(&target);
    }
}

static void expect_kernels(const Target *target, Case *c)
{
    tamis_plan *plan;
    Failure failure;
    cr_assert(plan_case(target, c, &plan, &failure), "%s: %s", c->name, failure.text);
    cr_expect_str_neq(tamis_plan_get_info(plan)->variant, "reference", "%s", c->name);
    tamis_plan_destroy(plan);
    case_free(c);
}

// A planner that asks for a form that was not built ahead would end there.
Test(cpu, no_drawn_case_is_left_to_the_reference)
{
    Target target = open_plain(ON_CPU);
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        for (int number = 0; number < 50 * setting("TAMIS_TEST_CASES", 12); number++) {
            Case c;
            if (suite_drawn(op, (Types)(number % TYPES_KINDS), number, 3, &c))
                expect_kernels(&target, &c);
        }
    }
    target_close(&target);
}

Test(cpu, what_the_kernels_cannot_count_is_not_refused)
{
    Target target = open_plain(ON_CPU);
    const float x[] = {1, 2};
    float y[2];
    const int64_t far = INT64_C(1) << 33;
    const tamis_pool_desc pool =
        TAMIS_DESC(tamis_pool_desc, .kernel = TAMIS_LIST(2), .strides = TAMIS_LIST(far),
                   .pads_begin = TAMIS_LIST(far), .pads_end = TAMIS_LIST(0));
    ASSERT_OK(tamis_max_pool(target.device, &pool, &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, 1, 1, 2),
                             &(tamis_array)TAMIS_ARRAY(y, TAMIS_F32, 1, 1, 2), NULL));
    EXPECT_ELEMENTS(y, float, -INFINITY, 2);
    target_close(&target);
}

#ifndef __SANITIZE_ADDRESS__ // which aborts at such a request
Test(cpu, a_job_too_large_for_memory_is_an_error_and_no_more)
{
    Target target = open_plain(ON_CPU);
    tamis_buffer *buffer;
    EXPECT_ERROR(tamis_buffer_create(target.device, UINT64_C(1) << 60, &buffer),
                 TAMIS_OUT_OF_DEVICE_MEMORY, "no memory");
    cr_expect(is_right(target.device, 0));
    target_close(&target);
}
#endif

static int count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    cr_assert_not_null(tasks);
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static bool runs_a_large_job(tamis_device *device)
{
    enum { ROWS = 64, SIZE = 20000 };
    static float x[ROWS][SIZE];
    int32_t best[ROWS];
    for (int row = 0; row < ROWS; row++)
        x[row][row] = 1;
    bool is_well = !tamis_argmax(device, 1, &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, ROWS, SIZE),
                                 &(tamis_array)TAMIS_ARRAY(best, TAMIS_I32, ROWS));
    for (int row = 0; row < ROWS; row++)
        is_well = is_well && best[row] == row;
    return is_well;
}

static double busy_seconds(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

Test(cpu, threads_start_with_a_large_job_sleep_after_it_and_end_with_the_device)
{
    const int before = count_threads();
    Target one = open_cpu((tamis_device_desc){.threads = 1});
    Target four = open_cpu((tamis_device_desc){.threads = 4});
    cr_expect(runs_a_large_job(one.device) && is_right(four.device, 0));
    cr_expect_eq(count_threads(), before);
    cr_expect(runs_a_large_job(four.device));
    cr_expect_eq(count_threads(), before + 3);
    usleep(50000);
    double start = busy_seconds();
    usleep(300000);
    cr_expect_lt(busy_seconds() - start, 0.05);
    target_close(&one);
    target_close(&four);
    usleep(50000); // a thread that has been joined may be listed a moment longer
    cr_expect_eq(count_threads(), before);
}

// Takes the tasks backwards, in a mode that rounds and flushes otherwise.
static void lend_backwards(void *calls, tamis_task task, void *context, size_t count)
{
    ++*(int *)calls;
    fenv_t own;
    fegetenv(&own);
    fesetround(FE_UPWARD);
    while (count-- > 0)
        task(context, count);
    cr_expect_eq(fegetround(), FE_UPWARD);
    fesetenv(&own);
}

static void expect_same_bits(const Outcome *a, const Outcome *b, const char *name)
{
    cr_assert_eq(a->failure.status, TAMIS_OK, "%s: %s", name, a->failure.text);
    cr_assert_eq(b->failure.status, TAMIS_OK, "%s: %s", name, b->failure.text);
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        uint64_t bytes = 0;
        if (a->outputs[i].data && tamis_layout_bytes(&a->outputs[i].layout, &bytes) == TAMIS_OK)
            cr_expect(!memcmp(a->outputs[i].data, b->outputs[i].data, bytes), "%s", name);
    }
}

Test(cpu, results_do_not_depend_on_the_threads)
{
    const int before = count_threads();
    int calls = 0;
    Target one = open_cpu((tamis_device_desc){.threads = 1});
    Target lent = open_cpu((tamis_device_desc){
        .threads = 5, .parallel_for = lend_backwards, .parallel_for_user = &calls});
    Target many = open_cpu((tamis_device_desc){.threads = 23});
    Case c;
    for (int number = 0; typical_case(number, &c); number++) {
        Outcome wanted, got;
        execute(&one, &c, &wanted);
        execute(&lent, &c, &got);
        cr_expect(number > 0 || count_threads() == before);
        expect_same_bits(&wanted, &got, c.name);
        outcome_free(&got);
        execute(&many, &c, &got);
        expect_same_bits(&wanted, &got, c.name);
        outcome_free(&got);
        outcome_free(&wanted);
        case_free(&c);
    }
    cr_expect_gt(calls, 10);
    target_close(&one);
    target_close(&lent);
    target_close(&many);
}

Test(cpu, it_works_in_the_child_of_a_fork)
{
    tamis_device *chosen; // which starts the drivers
    ASSERT_OK(tamis_device_open(NULL, &chosen));
    bool has_gpu = tamis_device_get_info(chosen)->type == TAMIS_DEVICE_GPU;
    Target target = open_cpu((tamis_device_desc){.threads = 3});
    cr_assert(runs_a_large_job(target.device));
    pid_t child = fork();
    if (child == 0) {
        alarm(100);
        bool is_well = runs_a_large_job(target.device) && count_threads() == 3;
        target_close(&target);
        _exit(!is_well || !(has_gpu || (!tamis_device_open(NULL, &chosen) && is_right(chosen, 0))));
    }
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(status, 0);
    cr_expect(runs_a_large_job(target.device));
    target_close(&target);
    tamis_device_close(chosen);
}

Test(cpu, a_containers_quota_is_the_tightest_above_its_group, .init = enter_scratch_folder,
     .fini = leave_scratch_folder)
{
    cr_assert(!mkdir("outer", 0700) && !mkdir("outer/inner", 0700) && !mkdir("cpu", 0700));
    write_text("groups", "0::/outer/inner\n");
    write_text("outer/inner/cpu.max", "max 100000\n");
    cr_expect_eq(tms_read_quota("groups", "."), INT_MAX);
    write_text("outer/cpu.max", "250000 100000\n");
    cr_expect_eq(tms_read_quota("groups", "."), 3);

    // In version 1, a container sees its own group at the top, and not at the path that is listed.
    write_text("groups", "5:cpuset:/outer\n4:cpu,cpuacct:/docker/abc\n");
    write_text("cpu/cpu.cfs_period_us", "100000\n");
    write_text("cpu/cpu.cfs_quota_us", "-1\n");
    cr_expect_eq(tms_read_quota("groups", "."), INT_MAX);
    write_text("cpu/cpu.cfs_quota_us", "50000\n");
    cr_expect_eq(tms_read_quota("groups", "."), 1);
    cr_expect_eq(tms_read_quota("missing", "."), INT_MAX);
}

Test(cpu, is_passed_over_where_the_kernels_of_a_gpu_are_asked_for)
{
    tamis_device *device;
    ASSERT_OK(tamis_device_open(
        &(tamis_device_desc)TAMIS_DESC(tamis_device_desc, .flags = TAMIS_DEVICE_GPU_FAMILY),
        &device));
    cr_expect_str_neq(tamis_device_get_info(device)->id, "cpu");
    tamis_device_close(device);
}
