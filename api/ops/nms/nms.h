// NMS is planned as multiclass NMS of one class, with groups in place of objectness.
#ifndef TMS_OPS_NMS_H
#define TMS_OPS_NMS_H

#include "api/ops/common/operation.h"

enum {
    NMS_BOXES = TAMIS_HEAD_BOXES,
    NMS_SCORES = TAMIS_HEAD_SCORES,
    NMS_OBJECTNESS = TAMIS_HEAD_OBJECTNESS,
    NMS_GROUPS = NMS_OBJECTNESS,
    NMS_VALID_COUNT = TAMIS_HEAD_VALID_COUNT,
    NMS_THRESHOLDS = TAMIS_HEAD_THRESHOLDS,
    NMS_INPUTS = TAMIS_HEAD_INPUTS
};
enum {
    KEPT_INDICES,
    KEPT_COUNT,
    KEPT_SCORES,
    KEPT_CLASSES,
    KEPT_BOXES,
    KEPT_TRUNCATED,
    KEPT_COEFFICIENTS,
    KEPT_KEYPOINTS
};

static inline bool is_of_a_level(int input)
{
    return input <= NMS_SCORES || input >= TAMIS_HEAD_LEVEL_1;
}

// Of an input of a level.
static inline bool holds_scores(int input)
{
    return input % 2 == 1;
}

// A head that has no strides is one level, with no axis for rows.
static inline int count_levels(const tamis_multiclass_nms_desc *desc)
{
    return (int)max64(desc->strides.count, 1);
}

// The first axis of a level's tensor that is within one box.
static inline int first_inner_axis(const tamis_multiclass_nms_desc *desc)
{
    return desc->strides.count > 0 ? 3 : 2;
}

static inline bool has_packed_boxes(const tamis_multiclass_nms_desc *desc,
                                    const tamis_layout *boxes)
{
    return desc->bins > 0 && boxes->rank == first_inner_axis(desc) + 2 &&
           boxes->shape[boxes->rank - 1] == 4;
}

static inline bool has_packed_scores(const tamis_multiclass_nms_desc *desc,
                                     const tamis_layout *scores)
{
    return scores->rank == first_inner_axis(desc) + 2;
}

tamis_quantization tms_nms_quantization(const tamis_multiclass_nms_desc *desc, int input);

// A frame with no boxes. Where it comes from empty lists, those have no inner axes.
bool tms_nms_is_bare_frame(const Problem *problem, int box_axis);

// Of all levels together.
typedef struct {
    int64_t images, boxes, classes;
} HeadSize;

// Holds the inputs of multiclass NMS, and the attributes that say how to read them, to their rules.
tamis_status tms_nms_check_head(const Problem *problem, HeadSize *size);

// The description of either operation, as that of multiclass NMS.
tamis_multiclass_nms_desc tms_nms_settings(const Problem *problem);

static inline int64_t numbers_in_box(const tamis_multiclass_nms_desc *desc)
{
    return desc->box_format == TAMIS_BOX_ROTATED ? 5 : 4;
}

typedef enum {
    IN_F32,
    WIDE_SCORES, // the same, but scores are f64. They are only ordered, which needs no arithmetic
    IN_F64,      // every input is widened to it
} NmsPrecision;

// `cause` may be NULL. It gets the input that calls for IN_F64.
NmsPrecision tms_nms_precision(const Problem *problem, int *cause);

void tms_nms_plan(Planner *planner, const Problem *problem);

extern const Variant tms_nms_variants[];
extern const Operation tms_nms, tms_multiclass_nms;

#endif
