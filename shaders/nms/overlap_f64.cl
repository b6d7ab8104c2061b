// overlap.cl in f64.
#include "prelude.h"

#include "common/doubles.h"

#include "nms/overlap.cl"
