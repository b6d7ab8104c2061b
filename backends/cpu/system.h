// What a team of threads needs from the operating system and the compiler.
#ifndef TMS_BACKENDS_CPU_SYSTEM_H
#define TMS_BACKENDS_CPU_SYSTEM_H

#include "api/base/platform.h"

#ifdef _WIN32
typedef void *ThreadHandle;
#else
typedef pthread_t ThreadHandle;
#endif

typedef struct {
    void (*work)(void *context);
    void *context;
    ThreadHandle handle;
} Thread;

// It takes no signals. False if the system has no room for it.
bool tms_thread_start(Thread *thread);
void tms_thread_join(const Thread *thread);
void tms_thread_yield(void);

// How many threads the process can keep busy: by its affinity, and by its container's quota.
int tms_count_usable_cores(void);

// A negative number where the system does not say.
int tms_current_core(void);
// Moves the calling thread, if it is on that core and may use another. It does not bind it.
void tms_leave_core(int core);

// These are sequentially consistent. C11's are not in every compiler that builds the library.
#ifdef _MSC_VER
#include <intrin.h>
typedef volatile long Counter;
#define counter_add(counter, amount) _InterlockedExchangeAdd(counter, amount)
#define counter_read(counter) _InterlockedOr((Counter *)(counter), 0)
#define counter_exchange(counter, value) _InterlockedExchange(counter, value)
#else
typedef int32_t Counter;
#define counter_add(counter, amount) __atomic_fetch_add(counter, amount, __ATOMIC_SEQ_CST)
#define counter_read(counter) __atomic_load_n(counter, __ATOMIC_SEQ_CST)
#define counter_exchange(counter, value) __atomic_exchange_n(counter, value, __ATOMIC_SEQ_CST)
#endif

#endif
