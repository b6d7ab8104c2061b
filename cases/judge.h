// Decides whether an outcome is right.
#ifndef CASES_JUDGE_H
#define CASES_JUDGE_H

#include "cases/execute.h"

typedef enum { PASSED, FAILED, SKIPPED } Verdict;

// How far floats may be from what is expected. Unless it is `numeric`, their bits must match.
typedef struct {
    bool numeric;
    bool any_nan; // matches any other
    double absolute, relative;
    Outcome magnitudes; // if it has an output: the error may be per_magnitude times that
    double per_magnitude;
} Leeway;

// An operation's own rule, which widens the leeway that the case gives. NULL is none.
typedef bool (*Loosen)(const Case *c, Leeway *leeway, Failure *why);

// Against the case's expectation. If it has none, it gains the host reference's outcome.
// `why` is set unless the verdict is PASSED.
Verdict judge_outcome(Case *c, Loosen loosen, const Outcome *outcome, Failure *why);

void run_reference(const Case *c, Outcome *outcome);
// Gives a case with no expectation that of the host reference.
bool expect_of_reference(Case *c, Failure *why);
// How far each element of an expected output may be off. `slack` stays empty where bits must match.
bool find_slack(const Case *c, Loosen loosen, size_t output, tamis_array *slack, Failure *why);

#endif
