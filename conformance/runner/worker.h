// A child process that owns a device, so that whatever the driver does, the check goes on. The
// parent never loads a driver: none survives a fork.
#ifndef CONFORMANCE_RUNNER_WORKER_H
#define CONFORMANCE_RUNNER_WORKER_H

#include "conformance/runner/messages.h"

typedef struct Child Child;

typedef struct {
    int timeout_seconds; // for each step of a request
    double deadline_ms;  // on the clock of now_ms(), for all steps and requests; or 0
    Child *child;        // NULL until the next request starts one
} Worker;

// Takes over the request. If the child dies or falls silent, the answer has the `status` "crash" or
// "hang" and a `message`, and the next request starts another. A hang in our own work has its
// `step`.
json_t *worker_ask(Worker *worker, const char *type, json_t *request);
bool worker_is_out_of_time(const Worker *worker);

// NULL, or the answer that says how the child failed to end. Its status is "fail" if the child
// closed the device and then exited with an error, as a leak checker makes it.
json_t *worker_stop(Worker *worker);

#endif
