// sieve.cl in f64.
//
// Built ahead.
#include "prelude.h"

#include "common/doubles.h"

#include "nms/sieve.cl"
