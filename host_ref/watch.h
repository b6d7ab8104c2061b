// Lets the caller stop a long computation.
#ifndef TMS_HOST_REF_WATCH_H
#define TMS_HOST_REF_WATCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    bool (*wants_stop)(void *user);
    void *user;
    int64_t steps; // since it was last asked
    bool has_stopped;
} Watch;

// Counts some steps, each an element read or a pair compared. False once the caller wants a stop.
static inline bool goes_on(Watch *watch, int64_t steps)
{
    watch->steps += steps;
    if (watch->steps >= 1 << 21 && !watch->has_stopped) {
        watch->steps = 0;
        watch->has_stopped = watch->wants_stop(watch->user);
    }
    return !watch->has_stopped;
}

// As qsort, which cannot be stopped. No two items may tie.
void tms_reference_sort(void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *), Watch *watch);

#endif
