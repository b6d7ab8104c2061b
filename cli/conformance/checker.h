// Runs a selection of cases on devices, and keeps the results.
#ifndef CLI_CONFORMANCE_CHECKER_H
#define CLI_CONFORMANCE_CHECKER_H

#include "cli/conformance/console.h"
#include "cli/conformance/report.h"
#include "cli/conformance/session.h"

typedef struct {
    Session session;
    Console console;
    ReportFile report;
    uint64_t seed;
    int soak_seconds;  // 0 runs each case once
    bool shows_probes; // they also run for a report
    const json_t *baseline;
    const char *reproducers; // a folder, or NULL

    json_t *runs;
    size_t counts[SKIPPED + 1];
} Checker;

// On the session's device. Returns the exit status: not 0 if it cannot be opened, or no case
// passed.
int check_device(Checker *checker);

#endif
