// Runs a case on a device.
#ifndef CASES_EXECUTE_H
#define CASES_EXECUTE_H

#include "api/base/platform.h"
#include "cases/case.h"
#include "cases/target.h"

enum { GUARD_ELEMENTS = 64, POISON = 0xa5 };

bool plan_case(const Target *target, const Case *c, tamis_plan **plan, Failure *failure);
// Where a guarded output starts in its buffer, in elements.
int64_t guarded_offset(const Case *c);

// Always gives an outcome, to be freed.
void execute(const Target *target, const Case *c, Outcome *outcome);
// The same with the plan that plan_case() has made, which stays the caller's.
void execute_plan(const Target *target, const Case *c, tamis_plan *plan, Outcome *outcome);

typedef struct {
    double median_ms;
    double device_ms; // the median by timestamps; 0 unless the device was opened for them
    uint32_t launches;
    uint64_t scratch_bytes;
    const char *variant;
    ShortText shape_class;
} Timing;

// Times one go from nothing to the result on the host: planning, kernels, copies and the run.
bool measure_first(const Target *target, const Case *c, Timing *timing, Failure *failure);

// Times runs from submit to completion for about so many seconds, after a warm-up.
bool measure(const Target *target, const Case *c, double seconds, Timing *timing, Failure *failure);
// The same with the plan that plan_case() has made, which stays the caller's.
bool measure_plan(const Target *target, const Case *c, tamis_plan *plan, double seconds,
                  Timing *timing, Failure *failure);

// On a clock that never steps.
static inline double now_ms(void)
{
    return (double)tms_now_ns() * 1e-6;
}

#endif
