// Boxes and their IoU. Each f32 operation must round on its own, so the build turns off fused
// multiply-add.
#ifndef TMS_HOST_REF_BOXES_H
#define TMS_HOST_REF_BOXES_H

#include <stdbool.h>
#include <tamis/tamis.h>

typedef struct {
    float numbers[5]; // low corner and high corner; or if rotated: centre, size and angle
    bool is_rotated;
    bool can_meet; // any other box
} Box;

// `anchor` is NULL where there are none.
Box tms_reference_box(const tamis_multiclass_nms_desc *desc, const float *given,
                      const float *anchor);

// False if the boxes do not meet.
bool tms_reference_iou(const Box *kept, const Box *later, float *iou);

#endif
