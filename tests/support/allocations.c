// The linker sends the library's allocations through here: see tests/CMakeLists.txt.
#include "tests/support/support.h"

_Thread_local int allocations_made;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-*): the linker chooses these names
void *__real_malloc(size_t bytes), *__wrap_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t bytes), *__wrap_realloc(void *memory, size_t bytes);

void *__wrap_malloc(size_t bytes)
{
    allocations_made++;
    return __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t size)
{
    allocations_made++;
    return __real_calloc(count, size);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    allocations_made++;
    return __real_realloc(memory, bytes);
}
// NOLINTEND(bugprone-reserved-identifier,cert-*)
