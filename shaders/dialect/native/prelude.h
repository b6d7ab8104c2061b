// The kernel language, as OpenCL C that Clang compiles ahead of time for the cpu device. Groups
// have one invocation.
#pragma once
#include "dialect/native/built_ins.h"

#include "dialect/opencl/prelude.h"

#define HAS_C_LIBRARY
