// The start of each kernel here, once it has named its buffers.
#include "common/params.h"
#include "sample/params.h"

#define Params SampleParams
#include "bindings.h"

#include "sample/weights.h"

#include "common/walk.h"
