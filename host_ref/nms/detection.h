// Either kind of NMS, in each precision.
#ifndef TMS_HOST_REF_NMS_DETECTION_H
#define TMS_HOST_REF_NMS_DETECTION_H

#include "host_ref/reference.h"

ReferenceResult tms_reference_detect_f32(tamis_op op, const void *desc, const tamis_array *inputs,
                                         const tamis_array *outputs, Watch *watch);
ReferenceResult tms_reference_detect_f64(tamis_op op, const void *desc, const tamis_array *inputs,
                                         const tamis_array *outputs, Watch *watch);

#endif
