#include "api/base/layout.h"

#include "api/base/error.h"
#include "api/base/numbers.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size;
} dtypes[] = {
    [TAMIS_F32] = {"f32", 4},   [TAMIS_F16] = {"f16", 2}, [TAMIS_BF16] = {"bf16", 2},
    [TAMIS_F64] = {"f64", 8},   [TAMIS_I8] = {"i8", 1},   [TAMIS_U8] = {"u8", 1},
    [TAMIS_I32] = {"i32", 4},   [TAMIS_U32] = {"u32", 4}, [TAMIS_I64] = {"i64", 8},
    [TAMIS_I16] = {"i16", 2},   [TAMIS_U16] = {"u16", 2}, [TAMIS_U64] = {"u64", 8},
    [TAMIS_BOOL] = {"bool", 1},
};

const char *tamis_dtype_name(tamis_dtype dtype)
{
    return dtype > 0 && dtype < COUNT_OF(dtypes) ? dtypes[dtype].name : NULL;
}

size_t tamis_dtype_size(tamis_dtype dtype)
{
    return tamis_dtype_name(dtype) ? dtypes[dtype].size : 0;
}

ListText tms_list_text(const int64_t *values, int64_t count)
{
    ListText list = {"["};
    size_t used = 1;
    for (int64_t i = 0; i < count; i++)
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%" PRId64,
                                 i ? ", " : "", values[i]);
    list.text[used] = ']';
    return list;
}

int64_t tms_layout_elements(const tamis_layout *layout)
{
    int64_t elements = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        elements = saturating_multiply(elements, layout->shape[axis]);
    return elements;
}

int64_t tms_layout_span_bytes(const tamis_layout *layout)
{
    if (tms_layout_elements(layout) == 0)
        return 0;
    int64_t span = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        span = saturating_add(span,
                              saturating_multiply(layout->shape[axis] - 1, layout->strides[axis]));
    return saturating_multiply(span, (int64_t)tamis_dtype_size(layout->dtype));
}

tamis_layout tms_layout_dense(const tamis_layout *layout)
{
    tamis_layout dense = {.dtype = layout->dtype, .rank = layout->rank};
    memcpy(dense.shape, layout->shape, sizeof dense.shape);
    return dense;
}

static tamis_status check_fields(const tamis_layout *layout, const char *name)
{
    if (!tamis_dtype_name(layout->dtype))
        return INVALID("%s has dtype %d, which is not a type", name, layout->dtype);
    if (layout->rank < 0 || layout->rank > TAMIS_MAX_RANK)
        return INVALID("%s has rank %d, but the rank must be 0 to %d", name, layout->rank,
                       TAMIS_MAX_RANK);
    if (layout->flags & ~(uint64_t)TAMIS_LAYOUT_STRIDED)
        return INVALID("%s has unknown layout flags 0x%" PRIx64, name, layout->flags);
    int64_t volume = 1;
    for (int axis = 0; axis < layout->rank; axis++) {
        if (layout->shape[axis] < 0)
            return INVALID("%s has shape %s, but no size may be negative", name,
                           SHAPE_TEXT(layout));
        if (layout->strides[axis] < 0)
            return INVALID("%s has strides %s, but no stride may be negative", name,
                           tms_list_text(layout->strides, layout->rank).text);
        if (layout->strides[axis] != 0 && !layout->flags)
            return INVALID("%s has strides, but not the flag TAMIS_LAYOUT_STRIDED", name);
        volume = saturating_multiply(volume, max64(layout->shape[axis], 1));
    }
    if (volume > MAX_EXTENT)
        return INVALID("%s has shape %s, which is more than 2^56 elements", name,
                       SHAPE_TEXT(layout));
    return TAMIS_OK;
}

tamis_status tms_layout_import(tamis_layout *normal, const tamis_layout *layout, const char *name)
{
    TRY(check_fields(layout, name));
    tamis_layout result = {layout->dtype, layout->rank, .flags = TAMIS_LAYOUT_STRIDED};
    bool empty = tms_layout_elements(layout) == 0;
    int64_t dense_stride = 1;
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        result.shape[axis] = layout->shape[axis];
        if (layout->shape[axis] > 1 && !empty)
            result.strides[axis] = layout->flags ? layout->strides[axis] : dense_stride;
        dense_stride *= layout->shape[axis];
    }
    if (tms_layout_span_bytes(&result) > MAX_EXTENT)
        return INVALID("%s spans more than 2^56 bytes", name);
    *normal = result;
    return TAMIS_OK;
}

tamis_status tms_layout_expect(const tamis_layout *given, const tamis_layout *wanted,
                               const char *name)
{
    tamis_layout normal;
    TRY(tms_layout_import(&normal, given, name));
    if (normal.dtype != wanted->dtype || normal.rank != wanted->rank ||
        memcmp(normal.shape, wanted->shape, sizeof normal.shape) != 0)
        return INVALID("%s is %s %s, but must be %s %s", name, tamis_dtype_name(normal.dtype),
                       SHAPE_TEXT(&normal), tamis_dtype_name(wanted->dtype), SHAPE_TEXT(wanted));
    if (memcmp(normal.strides, wanted->strides, sizeof normal.strides) != 0)
        return INVALID("%s has strides %s, but must have %s", name,
                       tms_list_text(normal.strides, normal.rank).text,
                       tms_list_text(wanted->strides, wanted->rank).text);
    return TAMIS_OK;
}

tamis_status tamis_layout_bytes(const tamis_layout *layout, uint64_t *bytes)
{
    REQUIRE_ARGUMENT(layout);
    REQUIRE_ARGUMENT(bytes);
    tamis_layout normal;
    TRY(tms_layout_import(&normal, layout, "the layout"));
    *bytes = (uint64_t)tms_layout_span_bytes(&normal);
    return TAMIS_OK;
}
