// Decides whether an outcome is right.
#ifndef CLI_CASES_JUDGE_H
#define CLI_CASES_JUDGE_H

#include "cli/cases/execute.h"

typedef enum { PASSED, FAILED, SKIPPED } Verdict;

// Against the case's expectation. If it has none, it gains the host reference's outcome.
// `why` is set unless the verdict is PASSED.
Verdict judge(Case *c, const Outcome *outcome, Failure *why);

// Gives a case with no expectation that of the host reference.
bool expect_of_reference(Case *c, Failure *why);
// How far each element of an expected output may be off. `slack` stays empty where bits must match.
bool find_slack(const Case *c, size_t output, tamis_array *slack, Failure *why);

// Runs the case and judges the outcome.
Verdict check_case(const Target *target, Case *c, Failure *why);

#endif
