// Fails each call that a piece of work makes, in turn.
#ifndef TESTS_SWEEP_H
#define TESTS_SWEEP_H

#include "tests/support/faults.h"
#include "tests/support/support.h"

// Does the work, checks its result if it has one, frees all that it made, and returns the first
// failure.
typedef tamis_status (*Work)(tamis_device *device, void *user);

// Each fault of each kind must give its own status, or else be overcome. It must leak nothing, and
// leave the device, which may be NULL, either able to do the work or lost for good.
void sweep_faults(tamis_device *device, Work work, void *user);

#endif
