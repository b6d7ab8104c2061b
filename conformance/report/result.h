// The result of one case: a JSON object, as a report has it.
#ifndef CONFORMANCE_REPORT_RESULT_H
#define CONFORMANCE_REPORT_RESULT_H

#include "cases/judge.h"

// A string of an object, or "".
const char *text_in(const json_t *object, const char *key);
bool has_status(const json_t *answer, const char *status);

// How a result counts. A known failure is skipped, and an unexpected pass has failed.
Verdict verdict_of(const json_t *result);
// Fail, Crash or Timeout, as deqp-runner calls them. NULL for a result that is no failure.
const char *failure_word(const json_t *result);

#endif
