// Runs a case on a device.
#ifndef CLI_CASES_EXECUTE_H
#define CLI_CASES_EXECUTE_H

#include "cli/cases/case.h"

// A device with the one stream that its cases share, so that each meets the last one's scratch.
typedef struct {
    tamis_device *device;
    tamis_stream *stream;
    const char *variant;     // to force, or NULL
    uint32_t max_group_size; // or 0
    bool times_copies;       // a timed run includes its uploads and downloads
    // Outputs are put at an offset in a buffer full of a pattern, which must survive around them.
    bool guarded;
} Target;

bool target_open(Target *target, const tamis_device_desc *desc, Failure *failure);
void target_close(Target *target);

// Always gives an outcome, to be freed.
void execute(const Target *target, const Case *c, Outcome *outcome);

typedef struct {
    double median_ms;
    uint32_t launches;
    uint64_t scratch_bytes;
    const char *variant;
    ShortText shape_class;
} Timing;

// Times one go from nothing to the result on the host: planning, kernels, copies and the run.
bool measure_first(const Target *target, const Case *c, Timing *timing, Failure *failure);

// Times runs from submit to completion for about so many seconds, after a warm-up.
bool measure(const Target *target, const Case *c, double seconds, Timing *timing, Failure *failure);

#endif
