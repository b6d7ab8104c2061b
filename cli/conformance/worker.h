// A child process that owns a device, so that whatever the driver does, the check goes on.
// The parent never loads a driver: none survives a fork.
#ifndef CLI_CONFORMANCE_WORKER_H
#define CLI_CONFORMANCE_WORKER_H

#include "cli/cases/attributes.h"

#include <sys/types.h>

typedef struct Worker Worker;

struct Worker {
    // In the child: answers a request, which it does not free. NULL ends the child.
    json_t *(*serve)(Worker *worker, void *state, const json_t *request);
    void *state;
    int timeout_seconds;

    pid_t child; // 0 until the next request starts one
    int socket;
};

// Takes over the request. If the child dies or falls silent, the answer has the `status` "crash" or
// "hang" and a `message`, and the next request starts another.
json_t *worker_ask(Worker *worker, json_t *request);

// In the child: starts the timeout afresh, or stops it for work that is not the driver's.
void worker_set_clock(const Worker *worker, bool is_running);

// In the child: names the variant that is about to run, for the answer if there is no other.
void worker_announce(const Worker *worker, const char *variant);

// NULL, or the answer that says how the child failed to end.
json_t *worker_stop(Worker *worker);

#endif
