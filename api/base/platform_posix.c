#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier,cert-*): for madvise
#include "api/base/platform.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void tms_mutex_init(Mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void tms_mutex_destroy(Mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void tms_mutex_lock(Mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

bool tms_mutex_try_lock(Mutex *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

void tms_mutex_unlock(Mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void tms_condition_init(Condition *condition)
{
    pthread_cond_init(condition, NULL);
}

void tms_condition_destroy(Condition *condition)
{
    pthread_cond_destroy(condition);
}

void tms_condition_sleep(Condition *condition, Mutex *held)
{
    pthread_cond_wait(condition, held);
}

void tms_condition_wake_one(Condition *condition)
{
    pthread_cond_signal(condition);
}

void tms_condition_wait(Condition *condition, Mutex *held, uint64_t timeout_ns)
{
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    timeout_ns += (uint64_t)end.tv_nsec;
    end.tv_sec += (time_t)(timeout_ns / 1000000000);
    end.tv_nsec = (long)(timeout_ns % 1000000000);
    pthread_cond_timedwait(condition, held, &end);
}

void tms_condition_wake_all(Condition *condition)
{
    pthread_cond_broadcast(condition);
}

bool tms_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void))
{
    return pthread_atfork(before, in_parent, in_child) == 0;
}

uint64_t tms_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void tms_sleep_briefly(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
}

void *tms_allocate_huge_pages(uint64_t bytes)
{
    void *memory = NULL;
#ifdef MADV_HUGEPAGE
    const size_t page = 2 << 20;
    if (bytes < 2 * page || posix_memalign(&memory, page, (size_t)bytes) != 0)
        return NULL;
    madvise(memory, (size_t)bytes, MADV_HUGEPAGE);
#else
    (void)bytes;
#endif
    return memory;
}

FILE *tms_file_open(const char *path, bool to_write)
{
    return fopen(path, to_write ? "wb" : "rb");
}

bool tms_file_replace(const char *from, const char *to)
{
    return rename(from, to) == 0;
}

void tms_file_remove(const char *path)
{
    remove(path);
}

void tms_folder_create(const char *path)
{
    mkdir(path, 0700);
}

uint64_t tms_process_id(void)
{
    return (uint64_t)getpid();
}

void *tms_library_open(const char *const *names, const char *preloaded)
{
    void *library = dlopen(NULL, RTLD_NOW);
    if (library && preloaded && dlsym(library, preloaded))
        return library;
    tms_library_close(library);
    for (library = NULL; *names && !library; names++)
        library = dlopen(*names, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    return library;
}

bool tms_library_is_loaded(const char *name)
{
    void *library = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    tms_library_close(library);
    return library != NULL;
}

AnyFunction tms_library_function(void *library, const char *name)
{
    // ISO C has no cast from a data pointer to a function pointer.
    void *symbol = dlsym(library, name);
    AnyFunction function;
    memcpy(&function, &symbol, sizeof function);
    return function;
}

void tms_library_close(void *library)
{
    if (library)
        dlclose(library);
}
