#include "api/ops/common/rules.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

tamis_status tms_require_type(const char *name, tamis_dtype dtype, unsigned allowed)
{
    if (tamis_dtype_name(dtype) && is_among(dtype, allowed))
        return TAMIS_OK;
    char names[96] = "";
    size_t used = 0;
    for (tamis_dtype type = 1; tamis_dtype_name(type); type++) {
        if (is_among(type, allowed))
            used +=
                (size_t)snprintf(names + used, sizeof names - used, " %s", tamis_dtype_name(type));
    }
    return INVALID("%s is %s, but must be one of:%s", name,
                   tamis_dtype_name(dtype) ? tamis_dtype_name(dtype) : "no type", names);
}

tamis_status tms_require_range(const char *name, int64_t value, int64_t low, int64_t high)
{
    if (value >= low && value <= high)
        return TAMIS_OK;
    if (high >= MAX_EXTENT && value < low)
        return INVALID("%s is %" PRId64 ", but must be at least %" PRId64, name, value, low);
    return INVALID("%s is %" PRId64 ", but must be %" PRId64 " to %" PRId64, name, value, low,
                   high);
}

tamis_status tms_require_sizes(const char *name, const tamis_list *list, int axes, int64_t least)
{
    if (list->count != 0 && list->count != axes)
        return INVALID("%s has %" PRId64 " entries, but x has %d spatial axes", name, list->count,
                       axes);
    for (int i = 0; i < list->count; i++) {
        if (list->at[i] < least || list->at[i] > MAX_EXTENT)
            return INVALID("%s is %s, but each entry must be %" PRId64 " to 2^56", name,
                           tms_list_text(list->at, axes).text, least);
    }
    return TAMIS_OK;
}

tamis_status tms_require_positive(const char *name, float value)
{
    if (isnormal(value) && value > 0)
        return TAMIS_OK;
    return INVALID("%s is %g, but must be a finite number above 0, within the range of f32", name,
                   (double)value);
}

tamis_status tms_require_shape(const char *name, const tamis_layout *layout, const char *source,
                               int rank, const int64_t *shape)
{
    if (layout->rank == rank && memcmp(layout->shape, shape, (size_t)rank * sizeof *shape) == 0)
        return TAMIS_OK;
    return INVALID("%s has shape %s, but %s needs %s", name, SHAPE_TEXT(layout), source,
                   tms_list_text(shape, rank).text);
}

tamis_status tms_resolve_axis(int64_t given, const tamis_layout *x, int *axis)
{
    if (given < -x->rank || given >= x->rank)
        return INVALID("axis is %" PRId64 ", but x has shape %s, of rank %d", given, SHAPE_TEXT(x),
                       x->rank);
    *axis = (int)(given < 0 ? given + x->rank : given);
    return TAMIS_OK;
}

tamis_status tms_resolve_index_type(tamis_dtype given, int64_t highest, tamis_dtype *dtype)
{
    *dtype = given == TAMIS_NONE ? TAMIS_I32 : given;
    if (*dtype == TAMIS_I32 && highest > INT32_MAX)
        return INVALID("index_dtype is i32, but an index may reach %" PRId64 ": ask for i64",
                       highest);
    return TAMIS_OK;
}
