// cpu_sweep.cl in f64.
//
// Built ahead up to AVX2: SPEC_GROUPED=1 SPEC_ROTATED=0,1
#include "prelude.h"

#include "common/doubles.h"

#include "nms/cpu_sweep.cl"
