// A detector's raw head in one file, as the inputs of multiclass NMS.
#ifndef CASES_HEADS_HEAD_H
#define CASES_HEADS_HEAD_H

#include "cases/case.h"

#define HEAD_KINDS "yolov8[-seg|-pose|-obb|-rows]|yolo11[...]|yolov5[-seg]|yolov10|raw"

typedef struct {
    const char *name;
    const char *shape;
    bool boxes_are_rows; // else each box is a column
    bool has_objectness; // between the box and its scores
    bool has_angle;      // a box's last number
    bool is_final;       // corners, a score and a class, with nothing left to suppress
    bool has_coefficients, has_keypoints; // after the scores
    bool is_in_levels;                    // a file for each, which is not decoded
} HeadKind;

// NULL for an unknown name. No name is yolov8.
const HeadKind *head_kind_named(const char *name);

// A head, and how it is said to be read.
typedef struct {
    tamis_array array;
    const HeadKind *kind;
    int64_t classes; // or 0 for all of a box's numbers that could be scores
    const tamis_multiclass_nms_desc *desc;
} Head;

// A wrong reading still gives boxes, so this refuses a head whose shape or numbers speak against
// it. The message names the likely cause, and the option of `tamis multiclass-nms` for it.
bool require_fitting_head(const Head *head, Failure *failure);

// Turns the case's first input, or the boxes of each level, into all that they hold.
bool split_head(const HeadKind *kind, Case *c, Failure *failure);

// The width and height of the network's input, for a head that has been split, from the number of
// its boxes and the shape of the photograph. False if those do not tell.
bool find_input_size(const HeadKind *kind, const Case *c, const double photo[2], double size[2]);

// Adds the attributes that are usual for a head, where they are not given.
void add_head_defaults(const HeadKind *kind, const Case *c, json_t *attributes);

// ---- For the files of this folder ----

bool split_levels(Case *c, Failure *failure);

enum { BOX_NUMBERS = 4, FINAL_SCORE = 4, FINAL_CLASS = 5, FINAL_NUMBERS = 6 };

// A head's sizes, and the steps in elements along them.
typedef struct {
    int64_t images, boxes, numbers;
    int64_t box_step, number_step;
    int64_t first_class, classes;
} HeadShape;

// The head has rank 2 or 3.
HeadShape shape_of_head(const Head *head);

// `box` counts through all the images.
static inline int64_t place_in_head(const HeadShape *shape, int64_t box, int64_t number)
{
    return box / shape->boxes * shape->boxes * shape->numbers +
           box % shape->boxes * shape->box_step + number * shape->number_step;
}

#endif
