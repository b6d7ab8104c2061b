#ifndef CASES_TARGET_H
#define CASES_TARGET_H

#include "cases/io/text.h"

#include <string.h>

// A device with the one stream that its cases share, so that each meets the last one's scratch.
typedef struct {
    tamis_device *device;
    tamis_stream *stream;
    const char *variant;     // to force, or NULL
    uint32_t max_group_size; // or 0
    bool times_copies;       // a timed run is a whole call on host arrays
    // Each tensor is put in a buffer full of POISON, which must survive round it, as must the
    // inputs.
    bool guarded;
} Target;

bool target_open(Target *target, const tamis_device_desc *desc, Failure *failure);
void target_close(Target *target);

const char *device_type_name(const tamis_device_info *info);
json_t *device_as_json(const tamis_device_info *info);

static inline bool is_driver(const char *backend)
{
    return strcmp(backend, "host") != 0 && strcmp(backend, "cpu") != 0;
}

#endif
