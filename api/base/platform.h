// All that the library needs from the operating system.
#ifndef TMS_BASE_PLATFORM_H
#define TMS_BASE_PLATFORM_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#ifdef _MSC_VER
#define TMS_THREAD_LOCAL __declspec(thread)
#else
#define TMS_THREAD_LOCAL _Thread_local
#endif

#ifdef _WIN32
typedef struct {
    void *slim_lock;
} Mutex;
typedef struct {
    void *variable;
} Condition;
// clang-format off
#define UNLOCKED_MUTEX {0}
#define NEW_CONDITION {0}
// clang-format on
#else
#include <pthread.h>
typedef pthread_mutex_t Mutex;
typedef pthread_cond_t Condition;
#define UNLOCKED_MUTEX PTHREAD_MUTEX_INITIALIZER
#define NEW_CONDITION PTHREAD_COND_INITIALIZER
#endif

void tms_mutex_init(Mutex *mutex);
void tms_mutex_destroy(Mutex *mutex);
void tms_mutex_lock(Mutex *mutex);
bool tms_mutex_try_lock(Mutex *mutex);
void tms_mutex_unlock(Mutex *mutex);

void tms_condition_init(Condition *condition);
void tms_condition_destroy(Condition *condition);
// Either may also end early, for no reason.
void tms_condition_sleep(Condition *condition, Mutex *held);
void tms_condition_wait(Condition *condition, Mutex *held, uint64_t timeout_ns);
void tms_condition_wake_one(Condition *condition);
void tms_condition_wake_all(Condition *condition);

// As pthread_atfork. False for want of memory.
bool tms_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

uint64_t tms_now_ns(void);
void tms_sleep_briefly(void);

// Memory on huge pages, to be given to free(). NULL if there is none, or too little is asked for.
void *tms_allocate_huge_pages(uint64_t bytes);

// Paths are UTF-8. Replacing a file is atomic.
FILE *tms_file_open(const char *path, bool to_write);
bool tms_file_replace(const char *from, const char *to);
void tms_file_remove(const char *path);
void tms_folder_create(const char *path); // one level, which only its owner can enter
uint64_t tms_process_id(void);

typedef void (*AnyFunction)(void);

// Opens the first of a NULL-terminated list that loads, or returns NULL. If the process already has
// the function `preloaded` (which may be NULL), that comes first: so tools that preload themselves,
// such as Oclgrind, see our calls. The library stays mapped after it is closed, because drivers
// keep threads that would outlive their code.
void *tms_library_open(const char *const *names, const char *preloaded);
bool tms_library_is_loaded(const char *name);
AnyFunction tms_library_function(void *library, const char *name);
void tms_library_close(void *library);

#endif
