// Making a failing case smaller.
#ifndef CONFORMANCE_RUNNER_SHRINK_H
#define CONFORMANCE_RUNNER_SHRINK_H

#include "conformance/runner/session.h"

// Takes over the failing result of a trial, and gives that of the smallest form that fails in the
// same way, with its `steps`. It has no steps if the host reference does not fault the case.
json_t *shrink(Session *session, Trial trial, json_t *result);

#endif
