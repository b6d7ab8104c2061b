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

// Each returns the exit status: not 0 if a device cannot be opened, or no case passed on it.
int check_device(Checker *checker); // the session's
int check_every_device(Checker *checker);

#endif
