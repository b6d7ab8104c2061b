#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for affinity
#include "backends/cpu/system.h"

#include "api/base/numbers.h"
#include "backends/cpu/quota.h"

#include <sched.h>
#include <signal.h>
#include <unistd.h>

static void *enter(void *data)
{
    const Thread *thread = data;
    thread->work(thread->context);
    return NULL;
}

// A thread starts with its maker's mask. Faults stay open, as a blocked one kills with no handler.
bool tms_thread_start(Thread *thread)
{
    enum { STACK_BYTES = 1 << 20 };
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    sigset_t blocked, callers;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &callers);
    bool has_started = pthread_create(&thread->handle, &attributes, enter, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    pthread_attr_destroy(&attributes);
    return has_started;
}

void tms_thread_join(const Thread *thread)
{
    pthread_join(thread->handle, NULL);
}

void tms_thread_yield(void)
{
    sched_yield();
}

#ifdef __linux__
int tms_count_usable_cores(void)
{
    cpu_set_t allowed;
    int64_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : sysconf(_SC_NPROCESSORS_ONLN);
    return (int)clamp64(cores, 1, tms_read_quota("/proc/self/cgroup", "/sys/fs/cgroup"));
}

int tms_current_core(void)
{
    return sched_getcpu();
}

void tms_leave_core(int core)
{
    cpu_set_t allowed, others;
    if (core < 0 || sched_getcpu() != core || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    others = allowed;
    CPU_CLR((size_t)core, &others);
    if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0)
        sched_setaffinity(0, sizeof allowed, &allowed);
}
#else
int tms_count_usable_cores(void)
{
    return (int)max64(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

int tms_current_core(void)
{
    return -1;
}

void tms_leave_core(int core)
{
    (void)core;
}
#endif
