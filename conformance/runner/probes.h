// What a check says of the device itself. This looks inside the library, as exporting does.
#ifndef CONFORMANCE_RUNNER_PROBES_H
#define CONFORMANCE_RUNNER_PROBES_H

#include "cases/execute.h"

json_t *limits_as_json(const tamis_device *device);

// A list of `name`, `finding` and `is_fault`. Only what a specification forbids is a fault.
json_t *run_probes(const Target *target);

#endif
