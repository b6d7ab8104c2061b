// The changes that make a case smaller. A list of them tells a worker which smaller case to run.
#ifndef CONFORMANCE_RUNNER_STEPS_H
#define CONFORMANCE_RUNNER_STEPS_H

#include "cases/case.h"

typedef enum { STEP_CUT, STEP_DROP, STEP_PACK, STEP_RESET, STEP_HALVE } StepKind;
typedef enum { FIRST_HALF, SECOND_HALF, ALL_BUT_LAST, ALL_BUT_FIRST, PARTS } Part;

typedef struct {
    int kind;
    int subject; // an input; or to reset or halve, an attribute
    // Of a cut:
    int axis, part;
    int is_everywhere; // in that axis of every input where it has the same size
} Step;

// All that may apply to an operation, in the order in which to try them. To free.
Step *list_steps(tamis_op op, int *count);
json_t *step_as_json(Step step);

// Whether it changes the case and leaves it valid, as far as shows without touching the data.
bool may_apply(const Case *c, Step step);
// False if it changes nothing.
bool apply_step(Step step, Case *c);
// With any list, the case loses its expectation. False if a step changes nothing, or the case that
// they leave is not valid.
bool apply_steps(const json_t *steps, Case *c);

#endif
