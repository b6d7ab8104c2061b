// Many threads, and many runs. TAMIS_TEST_RUNS sets how many of the second.
#include "tests/support/faults.h"
#include "tests/support/support.h"

#include "api/core/objects.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { THREADS = 8, TURNS = 25, LONGEST = 3000 };

// One of four operations, on a shape that follows from `number`. Every element is 0 but the last.
static bool is_right(tamis_device *device, int64_t number)
{
    static _Thread_local float x[4 * LONGEST];
    int64_t size = 8 + number * 7919 % (LONGEST - 8), last = size - 1, cap = 1 + number % 3;
    float got[4] = {0};
    int32_t indices[3] = {0}, count = 0;
    memset(x, 0, sizeof x);
    x[last] = 1;
    const tamis_array row = TAMIS_ARRAY(x, TAMIS_F32, size);
    const tamis_array kept = TAMIS_ARRAY(indices, TAMIS_I32, cap);
    switch (number % 4) {
    case 0:
        return !tamis_topk(device, &(tamis_topk_desc)TAMIS_DESC(tamis_topk_desc, .k = cap), &row,
                           NULL, &kept) &&
               indices[0] == last;
    case 1:
        return !tamis_max_pool(
                   device,
                   &(tamis_pool_desc)TAMIS_DESC(tamis_pool_desc, .output_size = TAMIS_LIST(1)),
                   &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, 1, 1, size),
                   &(tamis_array)TAMIS_ARRAY(got, TAMIS_F32, 1, 1, 1), NULL) &&
               got[0] == 1;
    case 2:
        return !tamis_gather(device, &(tamis_gather_desc)TAMIS_DESC(tamis_gather_desc, .axis = 0),
                             &row, &(tamis_array)TAMIS_SCALAR(&last, TAMIS_I64),
                             &(tamis_array)TAMIS_SCALAR(got, TAMIS_F32)) &&
               got[0] == 1;
    default:
        return !tamis_nms(device,
                          &(tamis_nms_desc)TAMIS_DESC(tamis_nms_desc,
                                                      .score_threshold = TAMIS_SET(0.5f),
                                                      .max_output = TAMIS_SET(cap)),
                          &(tamis_array)TAMIS_ARRAY(x, TAMIS_F32, size, 4), &row, NULL, &kept,
                          &(tamis_array)TAMIS_SCALAR(&count, TAMIS_I32)) &&
               indices[0] == last && count == 1;
    }
}

typedef struct {
    pthread_t thread;
    int number;
    const char *selector;
    tamis_device *shared; // NULL to open one
    const Sample *sample; // of the shared device: its plan and its input serve every thread
    char failure[1024];
} Worker;

static bool runs_shared_plan(const Worker *worker)
{
    Sample own = *worker->sample;
    tamis_stream *stream = NULL;
    int32_t indices[2] = {0};
    own.best[0].buffer = own.best[1].buffer = NULL;
    bool is_done = !tamis_stream_create(worker->shared, &stream) &&
                   !tamis_tensor_allocate(worker->shared, &own.best[0].layout, &own.best[0]) &&
                   !tamis_tensor_allocate(worker->shared, &own.best[1].layout, &own.best[1]) &&
                   !sample_run(&own, stream) && !sample_run(&own, stream) &&
                   !tamis_tensor_download(&own.best[1], stream, indices);
    tamis_buffer_destroy(own.best[0].buffer);
    tamis_buffer_destroy(own.best[1].buffer);
    tamis_stream_destroy(stream);
    return is_done && indices[0] == 12345;
}

static void *work(void *user)
{
    Worker *worker = user;
    tamis_device *device = worker->shared;
    const tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc, .selector = worker->selector, .cache_folder = "cache");
    bool is_well = device || tamis_device_open(&desc, &device) == TAMIS_OK;
    // A device of its own builds every kernel again, so it keeps to one operation.
    for (int turn = 0; turn < TURNS && is_well; turn++)
        is_well = worker->shared
                      ? is_right(device, worker->number + turn) && runs_shared_plan(worker)
                      : is_right(device, worker->number + 4 * turn);
    if (!is_well)
        snprintf(worker->failure, sizeof worker->failure, "wrong, or: %s", tamis_last_error());
    if (!worker->shared)
        tamis_device_close(device);
    return NULL;
}

static void run_workers(Worker model)
{
    static Worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = model;
        workers[i].number = i;
        cr_assert_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        cr_assert_eq(pthread_join(workers[i].thread, NULL), 0);
        cr_expect_str_empty(workers[i].failure, "thread %d: %s", i, workers[i].failure);
    }
}

TestSuite(threads, .init = enter_scratch_folder, .fini = leave_scratch_folder);

TEST_ON_EACH_DEVICE(threads, eight_share_a_device)
{
    Target target = open_on(where, (tamis_device_desc){.cache_folder = "cache"});
    const Sample sample = sample_create(&target);
    run_workers((Worker){.shared = target.device, .sample = &sample});
    sample_free(&sample);
    target_close(&target);
}

TEST_ON_EACH_DEVICE(threads, eight_have_their_own)
{
    run_workers((Worker){.selector = selector_for(where)});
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
        // One stream lives through it all.
        if (!is_right(target.device, run + WARM_UP) ||
            (run % 8 == 0 && sample_run(&sample, target.stream) != TAMIS_OK))
            cr_assert_fail("run %d is wrong, or: %s", run, tamis_last_error());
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
