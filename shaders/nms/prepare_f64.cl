// prepare.cl in f64.
//
// Built ahead: SPEC_ROTATED=0,1 SPEC_WIDE=1
#include "prelude.h"

#include "common/doubles.h"

#include "nms/prepare.cl"
