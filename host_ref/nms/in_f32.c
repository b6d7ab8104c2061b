#include "host_ref/nms/detect.h"

ReferenceResult tms_reference_detect_f32(Detection *d)
{
    return detect_in_each_image(d);
}
