#include "tests/support/faults.h"

#include "tests/support/disguise.h"

#include <stdlib.h>
#include <string.h>

_Thread_local Faults faults;

static bool counts_down(const char *function)
{
    if (faults.countdown == 0 || --faults.countdown > 0)
        return false;
    faults.struck = faults.struck ? faults.struck : function;
    faults.countdown = faults.repeats > 0;
    faults.repeats -= faults.countdown;
    return true;
}

void note_driver_call(const char *function)
{
    faults.latest_calls[faults.calls_made++ % REMEMBERED_CALLS] = function;
}

int count_driver_calls(const char *function)
{
    if (faults.calls_made > REMEMBERED_CALLS)
        abort();
    int count = 0;
    for (int i = 0; i < faults.calls_made; i++)
        count += strcmp(faults.latest_calls[i], function) == 0;
    return count;
}

bool driver_call_fails(const char *function, bool may_lose_device)
{
    note_driver_call(function);
    return faults.kind != FAULT_ALLOCATION &&
           (faults.kind != FAULT_DEVICE_LOST || may_lose_device) && counts_down(function);
}

static bool allocation_fails(void)
{
    faults.allocations_made++;
    return faults.kind == FAULT_ALLOCATION && counts_down("an allocation");
}

static void *held(void *memory)
{
    faults.allocations_held += memory != NULL;
    return memory;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes), *__wrap_realloc(void *memory, size_t bytes);
void __real_free(void *memory), __wrap_free(void *memory);
AnyFunction __real_tms_library_function(void *library, const char *name);
AnyFunction __wrap_tms_library_function(void *library, const char *name);

void *__wrap_malloc(size_t bytes)
{
    return allocation_fails() ? NULL : held(__real_malloc(bytes));
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : held(__real_calloc(count, size));
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    if (allocation_fails())
        return NULL;
    return memory ? __real_realloc(memory, bytes) : held(__real_malloc(bytes));
}

void __wrap_free(void *memory)
{
    faults.allocations_held -= memory != NULL;
    __real_free(memory);
}

AnyFunction __wrap_tms_library_function(void *library, const char *name)
{
    AnyFunction real = disguised_export(library, name, __real_tms_library_function);
    return real ? intercept_vulkan(name, intercept_opencl(name, real)) : NULL;
}
// NOLINTEND(bugprone-reserved-identifier,cert-*)
