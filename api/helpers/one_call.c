// tamis_compute with named, typed arguments, and the conveniences over top-k.
#include "api/base/error.h"
#include "api/base/layout.h"
#include "api/ops/common/rules.h"

#include <string.h>

static tamis_array or_absent(const tamis_array *array)
{
    return array ? *array : (tamis_array){0};
}

static tamis_status one_to_two(tamis_device *device, tamis_op op, const void *desc,
                               const tamis_array *x, const tamis_array *first,
                               const tamis_array *second)
{
    const tamis_array input = or_absent(x), outputs[] = {or_absent(first), or_absent(second)};
    return tamis_compute(device, op, desc, &input, 1, outputs, 2);
}

static tamis_status two_to_one(tamis_device *device, tamis_op op, const void *desc,
                               const tamis_array *x, const tamis_array *indices,
                               const tamis_array *y)
{
    const tamis_array inputs[] = {or_absent(x), or_absent(indices)}, output = or_absent(y);
    return tamis_compute(device, op, desc, inputs, 2, &output, 1);
}

tamis_status tamis_max_pool(tamis_device *device, const tamis_pool_desc *desc, const tamis_array *x,
                            const tamis_array *y, const tamis_array *indices)
{
    return one_to_two(device, TAMIS_OP_MAX_POOL, desc, x, y, indices);
}

tamis_status tamis_avg_pool(tamis_device *device, const tamis_pool_desc *desc, const tamis_array *x,
                            const tamis_array *y)
{
    return one_to_two(device, TAMIS_OP_AVG_POOL, desc, x, y, NULL);
}

tamis_status tamis_local_peaks(tamis_device *device, const tamis_local_peaks_desc *desc,
                               const tamis_array *x, const tamis_array *y)
{
    return one_to_two(device, TAMIS_OP_LOCAL_PEAKS, desc, x, y, NULL);
}

tamis_status tamis_max_unpool(tamis_device *device, const tamis_max_unpool_desc *desc,
                              const tamis_array *x, const tamis_array *indices,
                              const tamis_array *y)
{
    return two_to_one(device, TAMIS_OP_MAX_UNPOOL, desc, x, indices, y);
}

tamis_status tamis_roi_align(tamis_device *device, const tamis_roi_align_desc *desc,
                             const tamis_array *x, const tamis_array *boxes,
                             const tamis_array *batch_indices, const tamis_array *y)
{
    const tamis_array inputs[] = {or_absent(x), or_absent(boxes), or_absent(batch_indices)};
    const tamis_array output = or_absent(y);
    return tamis_compute(device, TAMIS_OP_ROI_ALIGN, desc, inputs, 3, &output, 1);
}

tamis_status tamis_instance_masks(tamis_device *device, const tamis_instance_masks_desc *desc,
                                  const tamis_array *prototypes, const tamis_array *coefficients,
                                  const tamis_array *boxes, const tamis_array *count,
                                  const tamis_array *masks)
{
    const tamis_array inputs[] = {or_absent(prototypes), or_absent(coefficients), or_absent(boxes),
                                  or_absent(count)};
    const tamis_array output = or_absent(masks);
    return tamis_compute(device, TAMIS_OP_INSTANCE_MASKS, desc, inputs, 4, &output, 1);
}

tamis_status tamis_topk(tamis_device *device, const tamis_topk_desc *desc, const tamis_array *x,
                        const tamis_array *values, const tamis_array *indices)
{
    return one_to_two(device, TAMIS_OP_TOPK, desc, x, values, indices);
}

tamis_status tamis_sample(tamis_device *device, const tamis_sample_desc *desc,
                          const tamis_array *logits, const tamis_array *uniform,
                          const tamis_array *indices, const tamis_array *probabilities,
                          const tamis_array *count)
{
    const tamis_array inputs[] = {or_absent(logits), or_absent(uniform)};
    const tamis_array outputs[] = {or_absent(indices), or_absent(probabilities), or_absent(count)};
    return tamis_compute(device, TAMIS_OP_SAMPLE, desc, inputs, 2, outputs, 3);
}

tamis_status tamis_nms(tamis_device *device, const tamis_nms_desc *desc, const tamis_array *boxes,
                       const tamis_array *scores, const tamis_array *groups,
                       const tamis_array *indices, const tamis_array *count)
{
    const tamis_array inputs[] = {or_absent(boxes), or_absent(scores), or_absent(groups)};
    const tamis_array outputs[] = {or_absent(indices), or_absent(count)};
    return tamis_compute(device, TAMIS_OP_NMS, desc, inputs, 3, outputs, 2);
}

tamis_status tamis_multiclass_nms(tamis_device *device, const tamis_multiclass_nms_desc *desc,
                                  const tamis_array *boxes, const tamis_array *scores,
                                  const tamis_array *objectness, const tamis_detections *detections)
{
    REQUIRE_ARGUMENT(detections);
    const tamis_array inputs[] = {or_absent(boxes), or_absent(scores), or_absent(objectness)};
    const tamis_array outputs[] = {detections->indices, detections->count, detections->scores,
                                   detections->classes, detections->boxes, detections->truncated};
    return tamis_compute(device, TAMIS_OP_MULTICLASS_NMS, desc, inputs, 3, outputs, 6);
}

tamis_status tamis_gather(tamis_device *device, const tamis_gather_desc *desc, const tamis_array *x,
                          const tamis_array *indices, const tamis_array *y)
{
    return two_to_one(device, TAMIS_OP_GATHER, desc, x, indices, y);
}

tamis_status tamis_gather_elements(tamis_device *device, const tamis_gather_desc *desc,
                                   const tamis_array *x, const tamis_array *indices,
                                   const tamis_array *y)
{
    return two_to_one(device, TAMIS_OP_GATHER_ELEMENTS, desc, x, indices, y);
}

tamis_status tamis_gather_nd(tamis_device *device, const tamis_gather_desc *desc,
                             const tamis_array *x, const tamis_array *indices, const tamis_array *y)
{
    return two_to_one(device, TAMIS_OP_GATHER_ND, desc, x, indices, y);
}

tamis_status tamis_gather_slices(tamis_device *device, const tamis_gather_slices_desc *desc,
                                 const tamis_array *x, const tamis_array *indices,
                                 const tamis_array *y)
{
    return two_to_one(device, TAMIS_OP_GATHER_SLICES, desc, x, indices, y);
}

static tamis_status find_axis(const tamis_array *x, int32_t given, int *axis)
{
    tamis_layout normal;
    TRY(tms_layout_import(&normal, &x->layout, "x"));
    return tms_resolve_axis(given, &normal, axis);
}

static tamis_status sort(tamis_device *device, int32_t given_axis, int32_t direction,
                         const tamis_array *x, const tamis_array *values,
                         const tamis_array *indices)
{
    int axis = 0;
    TRY(tms_blame("sort", find_axis(x, given_axis, &axis)));
    TRY(tms_blame("sort", tms_require_range("direction", direction, 0, TAMIS_DESCENDING)));
    const tamis_topk_desc desc = TAMIS_DESC(
        tamis_topk_desc, .smallest = direction == TAMIS_ASCENDING, .k = x->layout.shape[axis],
        .axis = TAMIS_SET(axis), .index_dtype = indices ? indices->layout.dtype : TAMIS_NONE);
    return tamis_topk(device, &desc, x, values, indices);
}

tamis_status tamis_sort(tamis_device *device, int32_t axis, int32_t direction, const tamis_array *x,
                        const tamis_array *values)
{
    REQUIRE_ARGUMENT(x);
    REQUIRE_ARGUMENT(values);
    return sort(device, axis, direction, x, values, NULL);
}

tamis_status tamis_argsort(tamis_device *device, int32_t axis, int32_t direction,
                           const tamis_array *x, const tamis_array *indices)
{
    REQUIRE_ARGUMENT(x);
    REQUIRE_ARGUMENT(indices);
    return sort(device, axis, direction, x, NULL, indices);
}

tamis_status tamis_argmax(tamis_device *device, int32_t axis, const tamis_array *x,
                          const tamis_array *indices)
{
    REQUIRE_ARGUMENT(x);
    REQUIRE_ARGUMENT(indices);
    int found = 0;
    TRY(tms_blame("argmax", find_axis(x, axis, &found)));
    if (indices->layout.rank != x->layout.rank - 1)
        return INVALID(
            "argmax: indices has rank %d, but must have the shape of x %s without axis %d",
            indices->layout.rank, SHAPE_TEXT(&x->layout), found);
    // Top-k keeps the axis, with a size of 1.
    tamis_array kept = *indices;
    for (int i = kept.layout.rank++; i > found; i--) {
        kept.layout.shape[i] = kept.layout.shape[i - 1];
        kept.layout.strides[i] = kept.layout.strides[i - 1];
    }
    kept.layout.shape[found] = 1;
    kept.layout.strides[found] = 0;
    const tamis_topk_desc desc = TAMIS_DESC(tamis_topk_desc, .k = 1, .axis = TAMIS_SET(found),
                                            .index_dtype = indices->layout.dtype);
    return tamis_topk(device, &desc, x, NULL, &kept);
}
