// Known failures: lines of NAME or NAME,STATUS, where the status is Fail, Crash or Timeout.
#ifndef CONFORMANCE_REPORT_BASELINE_H
#define CONFORMANCE_REPORT_BASELINE_H

#include "cases/attributes.h"

// Adds each name to an object, with its status.
bool baseline_read(const char *path, json_t *baseline, Failure *failure);

// Marks a result as `known` or as an `unexpected_pass`, if it is either.
void baseline_apply(const json_t *baseline, json_t *result);

// Changes the lines of the cases that these results judge, and keeps every other.
bool baseline_update(const char *path, const json_t *results, Failure *failure);

#endif
