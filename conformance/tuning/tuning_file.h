// Updating a tuning file, whose format docs/tuning.md gives.
#ifndef CONFORMANCE_TUNING_TUNING_FILE_H
#define CONFORMANCE_TUNING_TUNING_FILE_H

#include "cases/io/text.h"

// Fails if the path has something in it that the library would not load.
bool require_tuning_file(const char *path, Failure *failure);

// `rules` has a key for each class of shapes that was tuned, with "VARIANT GROUP" or with null
// where the default won. They replace the device's rules for those classes, and all else in the
// file stays.
bool tuning_file_update(const char *path, const tamis_device_info *device, json_t *rules,
                        Failure *failure);

#endif
