// A check's dealings with one device, which a worker holds. Each function returns a JSON object for
// the caller to free. One that went wrong has a `status` other than "pass", and a `message`.
#ifndef CONFORMANCE_RUNNER_SESSION_H
#define CONFORMANCE_RUNNER_SESSION_H

#include "conformance/runner/selection.h"
#include "conformance/runner/worker.h"

typedef struct {
    tamis_device_desc device;
    const char *variant;
    uint32_t max_group_size;
    int repeats;
    const Selection *selection;
    Worker worker;
} Session;

// A case of the selection, perhaps made smaller.
typedef struct {
    size_t entry;
    uint64_t seed;
    const json_t *steps; // NULL, or see steps.h. With any list, the host reference is the judge
    const char *variant; // to force, in place of the session's
} Trial;

// `ids`: of every device but the host.
json_t *session_list_devices(Session *session);
// `device` and `limits`; or the status "invalid" for a selector or tuning that is wrong usage.
json_t *session_describe(Session *session);
// `probes`.
json_t *session_probe(Session *session);
// `status` is pass, fail, skip, crash, hang or lost; with `variant` and `ms` if it got so far.
json_t *session_run(Session *session, Trial trial);
// Writes the trial as one C file. The status is "unwritten" if only the writing failed.
json_t *session_export(Session *session, Trial trial, const char *path);

#endif
