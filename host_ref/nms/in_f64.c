#define IN_F64
#include "host_ref/nms/detect.h"

ReferenceResult tms_reference_detect_f64(Detection *d)
{
    return detect_in_each_image(d);
}
