#include "host_ref/nms/detect.h"

ReferenceResult tms_reference_detect_f32(tamis_op op, const void *desc, const tamis_array *inputs,
                                         const tamis_array *outputs, Watch *watch)
{
    return suppress(op, desc, inputs, outputs, watch);
}
