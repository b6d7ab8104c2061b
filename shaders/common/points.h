// What kernels with an invocation for each point share. They define BUFFERS first.
#include "common/params.h"

CONSTANT(0, SPEC_ELEMENT_BYTES)

#define Params PointParams
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/walk.h"

#define FILLER (params.filler_high >> (32u - 8u * min(to_uint(SPEC_ELEMENT_BYTES), 4u)))
