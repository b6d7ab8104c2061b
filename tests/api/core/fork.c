#include "tests/support/mixed_calls.h"
#include "tests/support/support.h"

#include "api/core/objects.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

// A child that hangs is ended by its alarm.
static void expect_child_succeeds(bool (*work)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(100);
        _exit(work() ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    int status = -1;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect_eq(status, 0);
}

static Target inherited, host;
static Sample sample;

static bool says_forked(tamis_status status)
{
    return status == TAMIS_UNSUPPORTED && strstr(tamis_last_error(), "forked");
}

static bool is_refused_but_for_the_host(void)
{
    tamis_device *device;
    tamis_device_list *list;
    int32_t indices[2];
    bool is_refused =
        says_forked(sample_run(&sample, inherited.stream)) &&
        says_forked(tamis_stream_wait(inherited.stream, TAMIS_FOREVER)) &&
        says_forked(tamis_tensor_download(&sample.best[1], inherited.stream, indices)) &&
        !is_right(inherited.device, 0) && says_forked(tamis_device_open(NULL, &device)) &&
        says_forked(tamis_device_list_create(&list));
    sample_free(&sample);
    target_close(&inherited);
    const tamis_device_desc desc = TAMIS_DESC(tamis_device_desc, .selector = "host");
    return is_refused && tamis_device_open(&desc, &device) == TAMIS_OK && is_right(device, 0);
}

TEST_ON_EACH_DRIVER(fork, a_child_is_told_that_it_was_forked)
{
    inherited = open_plain(where);
    sample = sample_create(&inherited);
    ASSERT_OK(sample_run(&sample, inherited.stream));
    expect_child_succeeds(is_refused_but_for_the_host);
    sample_check_and_free(&sample, inherited.stream);
    target_close(&inherited);
}

static bool opens_a_driver(void)
{
    tamis_device *device;
    const tamis_device_desc desc =
        TAMIS_DESC(tamis_device_desc, .selector = selector_for(ON_VULKAN));
    return is_right(host.device, 0) && tamis_device_open(&desc, &device) == TAMIS_OK &&
           is_right(device, 2);
}

static void *hold_the_lock(void *barrier)
{
    tms_mutex_lock(&host.device->lock);
    pthread_barrier_wait(barrier);
    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    tms_mutex_unlock(&host.device->lock);
    return NULL;
}

Test(fork, a_parent_that_is_busy_on_the_host_leaves_its_child_everything)
{
    host = open_plain(ON_HOST);
    pthread_t thread;
    pthread_barrier_t is_held;
    pthread_barrier_init(&is_held, NULL, 2);
    cr_assert_eq(pthread_create(&thread, NULL, hold_the_lock, &is_held), 0);
    pthread_barrier_wait(&is_held);
    expect_child_succeeds(opens_a_driver);
    pthread_join(thread, NULL);
    target_close(&host);
}
