// cpu_sweep.cl in f64.
#include "prelude.h"

#include "common/doubles.h"

#include "nms/cpu_sweep.cl"
