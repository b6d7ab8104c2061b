// The kernel language, as OpenCL C that Clang compiles ahead of time for the cpu device. Groups
// have one invocation.
#pragma once
#include "dialect/native/built_ins.h"

#include "dialect/opencl/prelude.h"

#define HAS_C_LIBRARY

// See backends/cpu/forms.h.
int tms_cpu_is_interrupted(void);
#undef is_interrupted
#define is_interrupted() (tms_cpu_is_interrupted() != 0)
