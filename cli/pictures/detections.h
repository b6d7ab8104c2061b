// Detections on their photograph.
#ifndef CLI_PICTURES_DETECTIONS_H
#define CLI_PICTURES_DETECTIONS_H

#include "cases/case.h"
#include "cli/pictures/picture.h"

// Gives the case the input `image`, for a photograph that was fitted into the middle of a network's
// input of this width and height.
bool undo_letterbox(Case *c, const Picture *photo, const double size[2], Failure *failure);

// Those of the first image, from the outputs of multiclass NMS.
void draw_detections(Picture *photo, const Outcome *outcome);

#endif
