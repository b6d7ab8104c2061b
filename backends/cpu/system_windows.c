#include "backends/cpu/system.h"

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

static DWORD WINAPI enter(void *data)
{
    const Thread *thread = data;
    thread->work(thread->context);
    return 0;
}

bool tms_thread_start(Thread *thread)
{
    enum { STACK_BYTES = 1 << 20 };
    thread->handle =
        CreateThread(NULL, STACK_BYTES, enter, thread, STACK_SIZE_PARAM_IS_A_RESERVATION, NULL);
    return thread->handle != NULL;
}

void tms_thread_join(const Thread *thread)
{
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void tms_thread_yield(void)
{
    SwitchToThread();
}

// A process that spans several groups of processors has no mask.
int tms_count_usable_cores(void)
{
    DWORD_PTR allowed = 0, all;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    int cores = 0;
    for (; allowed; allowed &= allowed - 1)
        cores++;
    return cores > 0 ? cores : (int)GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

int tms_current_core(void)
{
    return -1;
}

void tms_leave_core(int core)
{
    (void)core;
}
