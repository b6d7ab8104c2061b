// Choices of variant and group size for classes of shape: from the user's file, and built in.
#ifndef TMS_CORE_TUNING_H
#define TMS_CORE_TUNING_H

#include "api/base/launch.h"

#include <tamis/tamis.h>

enum { MAX_VARIANT_NAME = 32 };

typedef struct {
    char shapes[MAX_SHAPE_CLASS];   // the start of the classes that it is for; empty for all
    char variant[MAX_VARIANT_NAME]; // empty for the planner's own choice
    uint32_t max_group_size;        // 0 for the device's
    int rank;                       // of its section: the lowest wins
} TuningRule;

// Only the rules for one device.
typedef struct {
    TuningRule *rules;
    int count;
} Tuning;

// `path` may be NULL. Free the tuning even if this fails.
tamis_status tms_tuning_load(Tuning *tuning, const char *path, const tamis_device_info *device);
void tms_tuning_free(Tuning *tuning);

// NULL if no rule applies.
const TuningRule *tms_tuning_find(const Tuning *tuning, const char *shape_class);

#endif
