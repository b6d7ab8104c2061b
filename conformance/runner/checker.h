// Runs a selection of cases on devices, and keeps the results.
#ifndef CONFORMANCE_RUNNER_CHECKER_H
#define CONFORMANCE_RUNNER_CHECKER_H

#include "conformance/report/console.h"
#include "conformance/report/report.h"
#include "conformance/runner/session.h"

typedef struct {
    Session session;
    Console console;
    ReportFile report;
    GrowingFile deqp_log;
    const char *label; // or NULL
    uint64_t seed;
    int soak_seconds;  // 0 runs each case once
    bool shows_probes; // they also run for a report
    const json_t *baseline;
    const char *reproducers; // a folder, or NULL

    json_t *runs;
    size_t counts[SKIPPED + 1];
    bool has_opened_device; // until then, no report or baseline is replaced
    bool has_unwritten_file;
} Checker;

// From best to worst.
typedef enum {
    CHECK_RAN,     // the counts say how it went
    CHECK_FAILED,  // a device cannot be opened, or no case passed on it
    CHECK_INVALID, // the selector or the tuning file is wrong
} CheckStatus;

CheckStatus check_device(Checker *checker); // the session's
CheckStatus check_every_device(Checker *checker);

#endif
