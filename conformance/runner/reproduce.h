#ifndef CONFORMANCE_RUNNER_REPRODUCE_H
#define CONFORMANCE_RUNNER_REPRODUCE_H

#include "conformance/runner/session.h"

// Claims every file that a reproducer of a selected case could need: see paths.h.
bool claim_reproducers(const Selection *selection, const char *folder, Failure *failure);

// Shrinks a failure and writes it to a folder, as a case file and as a C file. Returns an object
// with the `command` that repeats it, its `message`, its `inputs`, the text of the `case` and the
// `c_file`; or with an `error`, and `unwritten` if that is about a file.
json_t *reproduce(Session *session, Trial trial, const json_t *result, const char *folder);

#endif
