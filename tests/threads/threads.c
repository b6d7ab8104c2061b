// Eight threads on eight devices, and then on one. This is a program of its own because Criterion
// does not start under ThreadSanitizer. Usage: tamis_threads DEVICE CACHE_FOLDER
#include "tests/support/mixed_calls.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 8, TURNS = 25, SHARED_SIZE = 20000, SHARED_WINNER = 12345 };

static tamis_device_desc wanted = TAMIS_DESC(tamis_device_desc, .flags = 0);

static pthread_barrier_t all_started;

// One plan and its input serve every thread.
static struct {
    tamis_device *device;
    tamis_plan *plan;
    tamis_tensor x;
} shared;

static void require(bool is_well)
{
    if (is_well)
        return;
    fprintf(stderr, "a result is wrong, or: %s\n", tamis_last_error());
    _Exit(EXIT_FAILURE);
}

static void share(void)
{
    static float x[SHARED_SIZE];
    x[SHARED_WINNER] = 1;
    const tamis_layout layout = TAMIS_LAYOUT(TAMIS_F32, SHARED_SIZE);
    const tamis_topk_desc top = TAMIS_DESC(tamis_topk_desc, .k = 1);
    const tamis_plan_desc desc = TAMIS_DESC(tamis_plan_desc, TAMIS_OP_TOPK, &top, &layout, 1);
    tamis_stream *stream;
    require(!tamis_device_open(&wanted, &shared.device));
    require(!tamis_plan_create(shared.device, &desc, &shared.plan));
    require(!tamis_stream_create(shared.device, &stream));
    require(!tamis_tensor_allocate(shared.device, &layout, &shared.x));
    require(!tamis_tensor_upload(&shared.x, stream, x));
    tamis_stream_destroy(stream);
}

static void run_shared_plan(tamis_stream *stream)
{
    tamis_tensor best[2];
    int32_t index = 0;
    for (int i = 0; i < 2; i++)
        require(!tamis_tensor_allocate(shared.device, &tamis_plan_get_info(shared.plan)->outputs[i],
                                       &best[i]));
    require(!tamis_plan_run(shared.plan, stream, &shared.x, 1, best, 2));
    tamis_buffer_destroy(best[0].buffer);
    require(!tamis_tensor_download(&best[1], stream, &index) && index == SHARED_WINNER);
    tamis_buffer_destroy(best[1].buffer);
}

static void *work_on_shared_device(void *number)
{
    tamis_stream *stream;
    require(!tamis_stream_create(shared.device, &stream));
    for (int turn = 0; turn < TURNS; turn++) {
        require(is_right(shared.device, *(int *)number + turn));
        run_shared_plan(stream);
    }
    tamis_stream_destroy(stream);
    return NULL;
}

// It builds every kernel again, so it keeps to one operation.
static void *work_on_own_device(void *number)
{
    tamis_device *device;
    pthread_barrier_wait(&all_started);
    require(!tamis_device_open(&wanted, &device));
    for (int turn = 0; turn < TURNS; turn++)
        require(is_right(device, *(int *)number + 4 * turn));
    tamis_device_close(device);
    return NULL;
}

static void run_threads(void *(*work)(void *))
{
    pthread_t threads[THREADS];
    int numbers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        numbers[i] = i;
        require(pthread_create(&threads[i], NULL, work, &numbers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        require(pthread_join(threads[i], NULL) == 0);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return EXIT_FAILURE;
    wanted.selector = argv[1];
    wanted.cache_folder = argv[2];
    // First, so that the threads also meet in the loader's and the driver's start-up.
    pthread_barrier_init(&all_started, NULL, THREADS);
    run_threads(work_on_own_device);
    share();
    run_threads(work_on_shared_device);
    tamis_buffer_destroy(shared.x.buffer);
    tamis_plan_destroy(shared.plan);
    tamis_device_close(shared.device);
    printf("%s: all right\n", argv[1]);
    return EXIT_SUCCESS;
}
