// decode.cl in f64.
//
// Built ahead: SPEC_WIDE=1
#include "prelude.h"

#include "common/doubles.h"

#include "nms/decode.cl"
