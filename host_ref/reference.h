// The plain version of each operation: the `host` device, and the judge of all the others.
// It shares no code with the planners, and works out shapes and padding for itself.
#ifndef TMS_HOST_REF_REFERENCE_H
#define TMS_HOST_REF_REFERENCE_H

#include "host_ref/watch.h"

#include <tamis/tamis.h>

typedef enum {
    REFERENCE_DONE,
    REFERENCE_BAD_INDEX, // the outputs are complete all the same
    REFERENCE_NO_MEMORY,
    REFERENCE_STOPPED,
    REFERENCE_OTHER_SHAPE, // an output is not the shape that the reference works out
} ReferenceResult;

// The description and the inputs are valid. A float attribute and its NAME_f64 are both filled in,
// and so are the strides of every layout. Each list has an entry, which is all zero if it is
// absent, for every tensor that the operation can have.
ReferenceResult tms_reference(tamis_op op, const void *desc, const tamis_array *inputs,
                              const tamis_array *outputs, Watch *watch);

ReferenceResult tms_reference_pool(const tamis_pool_desc *desc, int average, const tamis_array *x,
                                   const tamis_array *outputs, Watch *watch);
ReferenceResult tms_reference_topk(const tamis_topk_desc *desc, const tamis_array *inputs,
                                   const tamis_array *outputs, Watch *watch);
ReferenceResult tms_reference_sample(const tamis_sample_desc *desc, const tamis_array *inputs,
                                     const tamis_array *outputs, Watch *watch);
ReferenceResult tms_reference_nms(const tamis_nms_desc *desc, const tamis_array *inputs,
                                  const tamis_array *outputs, Watch *watch);
ReferenceResult tms_reference_multiclass_nms(const tamis_multiclass_nms_desc *desc,
                                             const tamis_array *inputs, const tamis_array *outputs,
                                             Watch *watch);
ReferenceResult tms_reference_local_peaks(const tamis_local_peaks_desc *desc, const tamis_array *x,
                                          const tamis_array *y, Watch *watch);
ReferenceResult tms_reference_max_unpool(const tamis_max_unpool_desc *desc,
                                         const tamis_array *inputs, const tamis_array *y,
                                         Watch *watch);
ReferenceResult tms_reference_roi_align(const tamis_roi_align_desc *desc, const tamis_array *inputs,
                                        const tamis_array *output, Watch *watch);
ReferenceResult tms_reference_instance_masks(const tamis_instance_masks_desc *desc,
                                             const tamis_array *inputs, const tamis_array *masks,
                                             Watch *watch);
ReferenceResult tms_reference_gather(tamis_op op, const void *desc, const tamis_array *inputs,
                                     const tamis_array *y, Watch *watch);

#endif
