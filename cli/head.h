// A detector's raw head in one file, as the inputs of multiclass NMS.
#ifndef CLI_HEAD_H
#define CLI_HEAD_H

#include "cli/cases/case.h"

#define HEAD_KINDS "yolov8|yolov5"

bool is_head_kind(const char *kind);

// Turns the case's first input into views for boxes, scores and any objectness. `kind` may be NULL.
bool split_head(const char *kind, Case *c, Failure *failure);

// Adds the attributes that are usual for a head, where they are not given.
void add_head_defaults(const Case *c, json_t *attributes);

#endif
