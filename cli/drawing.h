// The options of `tamis multiclass-nms` that show its result on a photograph.
#ifndef CLI_DRAWING_H
#define CLI_DRAWING_H

#include "cases/heads/head.h"
#include "cli/options.h"
#include "cli/pictures/picture.h"

// Unless it has a photograph, these do nothing.
typedef struct {
    const char *photo_path, *out, *input_size;
    Picture photo;
} Drawing;

Option *add_drawing_options(Drawing *drawing, Option *next);
// Reads the photograph, and has the case's boxes mapped to it. `head` is NULL if the case is none.
bool prepare_drawing(Drawing *drawing, const HeadKind *head, Case *c, Failure *failure);
bool finish_drawing(Drawing *drawing, const Outcome *outcome, Failure *failure);

#endif
