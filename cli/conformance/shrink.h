// Making a failing case smaller. A step is a number that stands for one change, so a list of them
// tells a worker which smaller case to run.
#ifndef CLI_CONFORMANCE_SHRINK_H
#define CLI_CONFORMANCE_SHRINK_H

#include "cli/conformance/session.h"

// With any list, the case loses its expectation. False if a step changes nothing, or the case that
// they leave is not valid.
bool apply_steps(const json_t *steps, Case *c);

// Takes over the failing result of a trial, and gives that of the smallest form that fails in the
// same way, with its `steps`. It has no steps if the host reference does not fault the case.
json_t *shrink(Session *session, Trial trial, json_t *result);

#endif
