// This looks inside the library, which the tool links statically. A public form of launches would
// fix for good how kernels are called.
#ifndef CONFORMANCE_EXPORT_EXPORT_H
#define CONFORMANCE_EXPORT_EXPORT_H

#include "cases/case.h"

// One C file that repeats a plan's launches against plain OpenCL or Vulkan, and compares the result
// with what its case expects: text to free, or NULL. It runs nothing on the device.
char *export_case(const Case *c, tamis_plan *plan, Failure *failure);

#endif
