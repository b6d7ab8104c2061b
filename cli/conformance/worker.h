// A child process that owns a device, so that whatever the driver does, the check goes on.
// The parent never loads a driver: none survives a fork. The child, and any process that its driver
// starts, ends when the parent does.
#ifndef CLI_CONFORMANCE_WORKER_H
#define CLI_CONFORMANCE_WORKER_H

#include "cli/cases/attributes.h"

#include <sys/types.h>

typedef struct Worker Worker;

struct Worker {
    // In the child: answers a request, which it does not free. NULL ends the child.
    json_t *(*serve)(Worker *worker, void *state, const json_t *request);
    void *state;
    int timeout_seconds; // for each step of a request
    double deadline_ms;  // on the clock of now_ms(), for all steps and requests; or 0

    pid_t child; // 0 until the next request starts one
    int socket;
};

// Takes over the request. If the child dies or falls silent, the answer has the `status` "crash" or
// "hang" and a `message`, and the next request starts another. A hang in our own work has its
// `step`.
json_t *worker_ask(Worker *worker, json_t *request);
bool worker_is_out_of_time(const Worker *worker);

// In the child: starts the timeout afresh. `whose` is NULL for the driver's work, or names ours.
void worker_begin_step(const Worker *worker, const char *whose);

// In the child: names the variant that is about to run, for the answer if there is no other.
void worker_announce(const Worker *worker, const char *variant);

// In the child: a tamis_log_callback that hands warnings to the parent.
void worker_log(void *worker, int32_t level, const char *message);

// NULL, or the answer that says how the child failed to end. Its status is "fail" if the child
// closed the device and then exited with an error, as a leak checker makes it.
json_t *worker_stop(Worker *worker);

#endif
