#ifndef TMS_OPS_MASKS_H
#define TMS_OPS_MASKS_H

#include "api/ops/common/operation.h"

enum { MASKS_PROTOTYPES, MASKS_COEFFICIENTS, MASKS_BOXES, MASKS_COUNT, MASKS_IMAGE, MASKS_INPUTS };

extern const Variant tms_masks_variants[];
extern const Operation tms_instance_masks;

#endif
