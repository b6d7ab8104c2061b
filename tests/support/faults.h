// Stands between the library and both the allocator and the drivers, to count what it holds and to
// fail any one of its calls. The linker arranges that: see tests/CMakeLists.txt.
#ifndef TESTS_FAULTS_H
#define TESTS_FAULTS_H

#include "api/base/platform.h"

#include <tamis/tamis.h>

typedef enum {
    FAULT_ALLOCATION,    // malloc and its kin give NULL
    FAULT_HOST_MEMORY,   // this and the rest are answers of a driver
    FAULT_DEVICE_MEMORY, //
    FAULT_UNKNOWN,
    FAULT_DEVICE_LOST, // from a call that may give it
    FAULT_KINDS,
} FaultKind;

enum { REMEMBERED_CALLS = 1024 };

typedef struct {
    FaultKind kind;
    int countdown;      // 1 fails the next call of that kind, and 0 none
    int repeats;        // so many more of them fail after that one
    const char *struck; // the first function that failed
    bool is_stalled;    // no work seems ever to finish, to a wait with a timeout

    int allocations_made;
    int allocations_held, objects_held;
    int calls_made;
    const char *latest_calls[REMEMBERED_CALLS]; // a ring
} Faults;

// Of the calls that this thread makes.
extern _Thread_local Faults faults;

// Whether this call of a driver is to fail.
bool driver_call_fails(const char *function, bool may_lose_device);

// For a call that cannot fail.
void note_driver_call(const char *function);
// Since faults.calls_made was last set to 0.
int count_driver_calls(const char *function);

// Each gives what the library should call in place of a loader's function.
AnyFunction intercept_opencl(const char *name, AnyFunction real);
AnyFunction intercept_vulkan(const char *name, AnyFunction real);

// If `name` is this function's, keeps it as real_FUNCTION and returns fake_FUNCTION.
#define INTERCEPT(function, ...)                              \
    if (strcmp(name, #function) == 0) {                       \
        real_##function = (__typeof__(&fake_##function))real; \
        return (AnyFunction)fake_##function;                  \
    }

#endif
