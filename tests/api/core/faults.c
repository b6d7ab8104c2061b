// Each allocation and each call of a driver fails in turn.
#include "tests/support/sweep.h"

#include "api/core/objects.h"

#include <stdlib.h>

// A case with room for its results, which must come out as they did the first time.
typedef struct {
    Case c;
    tamis_array inputs[MAX_CASE_TENSORS];
    Outcome wanted, got;
} Job;

static void prepare_job(const Target *target, Job *job)
{
    Failure why;
    execute(target, &job->c, &job->wanted);
    cr_assert_eq(judge(&job->c, &job->wanted, &why), PASSED, "%s", why.text);
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        const Input *input = &job->c.inputs[i];
        if (input->data.data)
            job->inputs[i] = (tamis_array){input->view, nth_element(&input->data, input->offset)};
        if (job->wanted.outputs[i].data)
            job->got.outputs[i] = new_array(job->wanted.outputs[i].layout);
    }
}

static void free_job(Job *job)
{
    case_free(&job->c);
    outcome_free(&job->wanted);
    outcome_free(&job->got);
}

static tamis_status compute(tamis_device *device, void *user)
{
    Job *job = user;
    const tamis_array *got = job->got.outputs;
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        if (got[i].data)
            memset(got[i].data, POISON, array_bytes(&got[i]));
    }
    tamis_status status = tamis_compute(device, job->c.op, &job->c.desc, job->inputs,
                                        MAX_CASE_TENSORS, got, MAX_CASE_TENSORS);
    tms_drop_kept(device);
    TRY(status);
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        if (got[i].data &&
            memcmp(got[i].data, job->wanted.outputs[i].data, array_bytes(&got[i])) != 0)
            cr_assert_fail("%s is silently wrong after %s failed", job->c.name, faults.struck);
    }
    return TAMIS_OK;
}

static void sweep_every_operation(Where where, uint32_t flags)
{
    Target target = open_on(where, (tamis_device_desc){.flags = flags});
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        Job job = {small_case(op)};
        prepare_job(&target, &job);
        sweep_faults(target.device, compute, &job);
        free_job(&job);
    }
    target_close(&target);
}

TEST_ON_EACH_DEVICE(faults, in_a_run_of_every_operation)
{
    sweep_every_operation(where, TAMIS_DEVICE_STAGING | TAMIS_DEVICE_TIMESTAMPS);
}

Test(faults, in_a_run_on_the_callers_memory)
{
    sweep_every_operation(ON_CPU, 0);
    sweep_every_operation(ON_OPENCL, 0);
}

static tamis_status open_device(tamis_device *none, void *user)
{
    const tamis_device *first = user;
    const tamis_device_info *wanted = tamis_device_get_info(first);
    TRY(tamis_device_open(&(tamis_device_desc)TAMIS_DESC(tamis_device_desc,
                                                         .selector = wanted->backend,
                                                         .cache_folder = "unused"),
                          &none));
    // A fact that a failed query left out could be one that a workaround hangs on.
    bool is_same = strcmp(none->described.facts.name, wanted->name) == 0 &&
                   strcmp(none->described.facts.driver, wanted->driver) == 0 &&
                   memcmp(&none->limits, &first->limits, offsetof(Limits, has_subgroups)) == 0;
    tamis_device_close(none);
    cr_assert(is_same, "the device differs after %s failed", faults.struck);
    return TAMIS_OK;
}

TEST_ON_EACH_DRIVER(faults, in_opening_a_device)
{
    Target target = open_plain(where);
    sweep_faults(NULL, open_device, target.device);
    target_close(&target);
}

static tamis_status open_the_best(tamis_device *none, void *best_id)
{
    TRY(tamis_device_open(NULL, &none));
    bool is_best = strcmp(tamis_device_get_info(none)->id, best_id) == 0;
    tamis_device_close(none);
    cr_assert(is_best || faults.kind == FAULT_UNKNOWN || faults.repeats > 0,
              "auto fell back after %s failed", faults.struck);
    return TAMIS_OK;
}

Test(faults, auto_does_not_fall_back_for_want_of_memory)
{
    tamis_device *best;
    ASSERT_OK(tamis_device_open(NULL, &best));
    sweep_faults(NULL, open_the_best, best->described.id);
    tamis_device_close(best);
}

// A kernel cache of one entry.
static struct {
    unsigned char bytes[1 << 20];
    size_t size;
} entry;

static size_t load_entry(void *user, const char *key, void *data, size_t capacity)
{
    (void)user;
    (void)key;
    if (capacity >= entry.size && data)
        memcpy(data, entry.bytes, entry.size);
    return entry.size;
}

static void store_entry(void *user, const char *key, const void *data, size_t size)
{
    (void)user;
    (void)key;
    entry.size = size <= sizeof entry.bytes ? size : 0;
    memcpy(entry.bytes, data, entry.size);
}

static void forget_kernels(tamis_device *device)
{
    for (; device->kernel_count > 0; device->kernel_count--)
        backend_of(device)->kernel_destroy(device->handle,
                                           device->kernels[device->kernel_count - 1].handle);
}

static tamis_status build_twice(tamis_device *device, void *user)
{
    const KernelKey *key = user;
    BuiltKernel built;
    entry.size = 0;
    tamis_status status = tms_device_check(device);
    for (int turn = 0; turn < 2 && status == TAMIS_OK; turn++) {
        status = tms_device_kernel(device, key, &built);
        forget_kernels(device);
    }
    return status;
}

// All kernels are built by the same code, so one stands for them: from source, then from the cache.
TEST_ON_EACH_DRIVER(faults, in_building_and_caching_a_kernel)
{
    Target target =
        open_on(where, (tamis_device_desc){.cache_load = load_entry, .cache_store = store_entry});
    extern const KernelCode tms_kernel_common_fill;
    sweep_faults(target.device, build_twice, &(KernelKey){&tms_kernel_common_fill, 32});
    cr_expect_gt(entry.size, 0);
    target_close(&target);
}

// A call that fails changes nothing, so it is made again.
#define RETRIED(first_failure, call)                                 \
    for (tamis_status tried; (tried = (call)) != TAMIS_OK;) {        \
        (first_failure) = (first_failure) ? (first_failure) : tried; \
        faults.countdown = 0;                                        \
        if (tried == TAMIS_DEVICE_LOST)                              \
            break;                                                   \
    }

static tamis_status feed_pieces(tamis_device *device, void *user)
{
    (void)user;
    static const int32_t pieces[][3] = {{4, 9, 1}, {9, 2, 12}, {3, 11, 9}};
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 4);
    tamis_stream *stream;
    tamis_running_topk *running;
    TRY(tamis_stream_create(device, &stream));
    tamis_status status = tamis_running_topk_create(stream, &top, &running);
    tamis_stream_destroy(stream);
    TRY(status);
    int32_t indices[4] = {0};
    for (int i = 0; i < COUNT_OF(pieces); i++)
        RETRIED(status, tamis_running_topk_feed(running,
                                                &(tamis_array)TAMIS_ARRAY(pieces[i], TAMIS_I32, 3)))
    if (status != TAMIS_DEVICE_LOST)
        RETRIED(status, tamis_running_topk_read(running, NULL,
                                                &(tamis_array)TAMIS_ARRAY(indices, TAMIS_I32, 4)))
    tamis_running_topk_destroy(running);
    if (status != TAMIS_DEVICE_LOST &&
        memcmp(indices, (int32_t[]){5, 7, 1, 3}, sizeof indices) != 0)
        cr_assert_fail("the running top-k is wrong after %s failed", faults.struck);
    return status;
}

TEST_ON_EACH_DEVICE(faults, a_running_topk_keeps_its_result)
{
    Target target = open_plain(where);
    sweep_faults(target.device, feed_pieces, NULL);
    target_close(&target);
}

// Two runs in flight, a poll, and a mapping that is given back and one that is not.
static tamis_status run_and_map(tamis_device *device, void *user)
{
    const Sample *sample = user;
    tamis_stream *stream;
    TRY(tamis_stream_create(device, &stream));
    tamis_status status = TAMIS_OK;
    for (int run = 0; run < 2; run++)
        RETRIED(status, sample_run(sample, stream))
    RETRIED(status, tamis_stream_wait(stream, TAMIS_FOREVER - 1))
    void *indices = NULL;
    RETRIED(status, tamis_buffer_map(sample->best[1].buffer, stream, &indices))
    if (indices) {
        cr_assert_eq(*(int32_t *)indices, 12345);
        *(int32_t *)indices = 0;
        RETRIED(status, sample->best[1].buffer->mapping
                            ? tamis_buffer_unmap(sample->best[1].buffer, stream)
                            : TAMIS_OK)
    }
    tamis_stream_destroy(stream);
    return status;
}

TEST_ON_EACH_DRIVER(faults, in_a_run_of_several_submissions_and_in_mapping)
{
    Target target = open_on(where, (tamis_device_desc){.flags = TAMIS_DEVICE_GPU_FAMILY});
    Sample sample = sample_create(&target);
    cr_assert_gt(sample.plan->list.count, 1);
    for (int i = 0; i < sample.plan->list.count; i++)
        sample.plan->dispatches[i].ends_batch = true;
    sweep_faults(target.device, run_and_map, &sample);
    ASSERT_OK(sample_run(&sample, target.stream));
    sample_check_and_free(&sample, target.stream);
    target_close(&target);
}

TEST_ON_EACH_DRIVER(faults, a_wait_that_times_out_can_be_repeated_or_given_up)
{
    const Faults before = faults;
    Target target = open_plain(where);
    Sample sample = sample_create(&target);
    faults.is_stalled = true;
    ASSERT_OK(sample_run(&sample, target.stream));
    EXPECT_ERROR(tamis_stream_wait(target.stream, 0), TAMIS_TIMEOUT, "in flight");
    EXPECT_ERROR(tamis_stream_wait(target.stream, 1000000), TAMIS_TIMEOUT, "in flight");
    faults.is_stalled = false;
    ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER - 1));
    sample_check_and_free(&sample, target.stream);

    sample = sample_create(&target);
    faults.is_stalled = true;
    void *mapped;
    tamis_buffer *abandoned;
    ASSERT_OK(tamis_buffer_create(target.device, 64, &abandoned));
    ASSERT_OK(tamis_buffer_map(abandoned, target.stream, &mapped));
    ASSERT_OK(sample_run(&sample, target.stream));
    EXPECT_ERROR(tamis_stream_wait(target.stream, 0), TAMIS_TIMEOUT, "in flight");
    tamis_device_close(target.device);
    sample_free(&sample);
    tamis_buffer_destroy(abandoned);
    tamis_stream_destroy(target.stream);
    cr_expect(faults.objects_held == before.objects_held &&
              faults.allocations_held == before.allocations_held);
}

TEST_ON_EACH_DRIVER(faults, a_driver_that_stays_out_of_memory_is_lost)
{
    Target target = open_plain(where);
    const Sample sample = sample_create(&target);
    ASSERT_OK(sample_run(&sample, target.stream));
    ASSERT_OK(tamis_stream_wait(target.stream, TAMIS_FOREVER));
    ASSERT_OK(sample_run(&sample, target.stream));
    faults.kind = FAULT_HOST_MEMORY;
    faults.countdown = 1;
    faults.repeats = INT32_MAX;
    tamis_status status;
    while ((status = tamis_stream_wait(target.stream, 1000000)) == TAMIS_TIMEOUT)
        continue;
    cr_expect_eq(status, TAMIS_DEVICE_LOST);
    EXPECT_ERROR(sample_run(&sample, target.stream), TAMIS_DEVICE_LOST, "has been lost");
    faults.countdown = 0;
    sample_free(&sample);
    target_close(&target);
    cr_expect_eq(faults.objects_held, 0);
}
