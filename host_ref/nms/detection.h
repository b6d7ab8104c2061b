// Either kind of NMS, as multiclass NMS.
#ifndef TMS_HOST_REF_NMS_DETECTION_H
#define TMS_HOST_REF_NMS_DETECTION_H

#include "host_ref/reference.h"

// Each array has a batch axis; scores and boxes have a class axis too.
typedef struct {
    tamis_multiclass_nms_desc desc; // with the current image's thresholds
    tamis_array boxes, scores, objectness, groups, valid_count, thresholds, anchors;
    tamis_detections out;
    bool has_wide_scores; // which meet their threshold in f64
    int64_t image;
    float lowest_logit; // that passes, in f32
    Watch *watch;
} Detection;

static inline bool is_given(const tamis_array *array)
{
    return array->layout.dtype != TAMIS_NONE;
}

ReferenceResult tms_reference_detect_f32(Detection *d);
ReferenceResult tms_reference_detect_f64(Detection *d);

#endif
