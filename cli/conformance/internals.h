// The parts of a check that look inside the library, which the tool links statically. A public form
// of them would fix for good how kernels are called.
#ifndef CLI_CONFORMANCE_INTERNALS_H
#define CLI_CONFORMANCE_INTERNALS_H

#include "cli/cases/execute.h"

json_t *limits_as_json(const tamis_device *device);

// A list of `name`, `finding` and `is_fault`. Only what a specification forbids is a fault.
json_t *run_probes(const Target *target);

// One C file that repeats the case's launches against plain OpenCL or Vulkan, and compares the
// result with what the case expects: text to free, or NULL. It runs nothing on the device.
// It tells the parent of its steps through `answers`.
char *export_case(int answers, const Target *target, Case *c, Failure *failure);

#endif
