#include "host_ref/reference.h"

static ReferenceResult compute(tamis_op op, const void *desc, const tamis_array *inputs,
                               const tamis_array *outputs, Watch *watch)
{
    switch (op) {
    case TAMIS_OP_MAX_POOL:
    case TAMIS_OP_AVG_POOL:
        return tms_reference_pool(desc, op == TAMIS_OP_AVG_POOL, inputs, outputs, watch);
    case TAMIS_OP_TOPK:
        return tms_reference_topk(desc, inputs, outputs, watch);
    case TAMIS_OP_SAMPLE:
        return tms_reference_sample(desc, inputs, outputs, watch);
    case TAMIS_OP_NMS:
        return tms_reference_nms(desc, inputs, outputs, watch);
    case TAMIS_OP_MULTICLASS_NMS:
        return tms_reference_multiclass_nms(desc, inputs, outputs, watch);
    case TAMIS_OP_LOCAL_PEAKS:
        return tms_reference_local_peaks(desc, inputs, outputs, watch);
    case TAMIS_OP_MAX_UNPOOL:
        return tms_reference_max_unpool(desc, inputs, outputs, watch);
    case TAMIS_OP_ROI_ALIGN:
        return tms_reference_roi_align(desc, inputs, outputs, watch);
    case TAMIS_OP_INSTANCE_MASKS:
        return tms_reference_instance_masks(desc, inputs, outputs, watch);
    case TAMIS_OP_GATHER:
    case TAMIS_OP_GATHER_ELEMENTS:
    case TAMIS_OP_GATHER_ND:
    case TAMIS_OP_GATHER_SLICES:
        return tms_reference_gather(op, desc, inputs, outputs, watch);
    default:
        return REFERENCE_OTHER_SHAPE;
    }
}

ReferenceResult tms_reference(tamis_op op, const void *desc, const tamis_array *inputs,
                              const tamis_array *outputs, Watch *watch)
{
    ReferenceResult result = compute(op, desc, inputs, outputs, watch);
    return watch->has_stopped ? REFERENCE_STOPPED : result;
}
