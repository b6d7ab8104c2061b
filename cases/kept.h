// An operation with a count pads its outputs. The direct commands give only what was kept.
#ifndef CASES_KEPT_H
#define CASES_KEPT_H

#include "cases/execute.h"

// Takes a cap such as max_output out of a case, and returns it; INT64_MAX stands for none. It
// leaves in the case a small one to start from.
int64_t take_cap(Case *c);

// Runs the case, with room for one place more than the cap so that a cut shows. The room grows with
// the result, and the case is left with the cap that gave the outcome.
void execute_past_cap(const Target *target, Case *c, int64_t cap, Outcome *outcome);

// Cuts the outputs to the largest count of the batch, and the counts to the cap.
void drop_padding(const Case *c, int64_t cap, Outcome *outcome);

#endif
