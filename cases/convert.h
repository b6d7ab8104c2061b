// For the direct commands, which take any number type that holds the values. Case files do not.
#ifndef CASES_CONVERT_H
#define CASES_CONVERT_H

#include "cases/case.h"

// Gives each input a type that the operation takes, with no value changed, or fails with the
// reason. The inputs are dense.
bool convert_inputs(Case *c, Failure *failure);

// Rounds each f64 input to f32.
bool round_inputs_to_f32(Case *c, Failure *failure);

#endif
