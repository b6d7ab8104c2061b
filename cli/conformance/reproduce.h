#ifndef CLI_CONFORMANCE_REPRODUCE_H
#define CLI_CONFORMANCE_REPRODUCE_H

#include "cli/conformance/session.h"

// Shrinks a failure and writes it to a folder, as a case file and as a C file. Returns an object
// with the `command` that repeats it, its `message`, its `inputs` and the `c_file`; or with an
// `error`.
json_t *reproduce(Session *session, Trial trial, const json_t *result, const char *folder);

#endif
