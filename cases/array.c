#include "cases/array.h"

#include <stdio.h>
#include <stdlib.h>

bool array_create(tamis_array *array, const tamis_layout *layout, Failure *failure)
{
    uint64_t bytes;
    if (!succeeded(tamis_layout_bytes(layout, &bytes), failure))
        return false;
    void *data = bytes < SIZE_MAX ? calloc((size_t)bytes + 1, 1) : NULL;
    if (!data) {
        set_failure(failure, TAMIS_OUT_OF_HOST_MEMORY, "no memory for a tensor of %s",
                    layout_text(layout).text);
        return false;
    }
    *array = (tamis_array){*layout, data};
    return true;
}

void array_free(tamis_array *array)
{
    free(array->data);
    *array = (tamis_array){0};
}

int64_t element_count(const tamis_layout *layout)
{
    int64_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        count *= layout->shape[axis];
    return count;
}

size_t array_bytes(const tamis_array *array)
{
    return (size_t)element_count(&array->layout) * tamis_dtype_size(array->layout.dtype);
}

ShortText list_text(const int64_t *values, int count)
{
    ShortText list = {"["};
    size_t used = 1;
    for (int i = 0; i < count; i++)
        used += (size_t)snprintf(list.text + used, sizeof list.text - used,
                                 i ? ", %" PRId64 : "%" PRId64, values[i]);
    list.text[used] = ']';
    return list;
}

ShortText layout_text(const tamis_layout *layout)
{
    ShortText text;
    snprintf(text.text, sizeof text.text, "%s %.180s", tamis_dtype_name(layout->dtype),
             list_text(layout->shape, layout->rank).text);
    return text;
}

ShortText dtypes_text(uint32_t dtypes)
{
    ShortText text = {""};
    size_t used = 0;
    for (tamis_dtype dtype = 1; tamis_dtype_name(dtype); dtype++) {
        if (dtypes >> dtype & 1)
            used += (size_t)snprintf(text.text + used, sizeof text.text - used, used ? " %s" : "%s",
                                     tamis_dtype_name(dtype));
    }
    return text;
}

ShortText element_text(const tamis_array *array, int64_t position)
{
    ShortText text;
    tamis_dtype dtype = array->layout.dtype;
    const void *element = nth_element(array, position);
    if (!is_float(dtype)) {
        if (dtype == TAMIS_U64)
            snprintf(text.text, sizeof text.text, "%" PRIu64, *(const uint64_t *)element);
        else
            snprintf(text.text, sizeof text.text, "%" PRId64, load_integer(dtype, element));
        return text;
    }
    for (int digits = 6; digits <= 17; digits++) {
        snprintf(text.text, sizeof text.text, "%.*g", digits, load_number(dtype, element));
        tamis_array again = {array->layout, &(double){0}};
        store_number(dtype, again.data, strtod(text.text, NULL));
        if (memcmp(again.data, element, tamis_dtype_size(dtype)) == 0)
            break;
    }
    return text;
}

ShortText position_text(const tamis_layout *layout, int64_t position)
{
    int64_t point[TAMIS_MAX_RANK];
    for (int axis = layout->rank - 1; axis >= 0; axis--) {
        point[axis] = position % layout->shape[axis];
        position /= layout->shape[axis];
    }
    return list_text(point, layout->rank);
}
