// Times the variants and group sizes that fit a case, and keeps a winner as a rule.
#ifndef CONFORMANCE_TUNING_TUNER_H
#define CONFORMANCE_TUNING_TUNER_H

#include "cases/execute.h"

typedef struct {
    Target target;
    json_t *rules; // see tuning_file_update()
    bool has_failed;
} Tuner;

// Prints a line with the result.
void tune_case(Tuner *tuner, Case *c);

#endif
