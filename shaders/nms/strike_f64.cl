// strike.cl in f64.
#include "prelude.h"

#include "common/doubles.h"

#include "nms/strike.cl"
