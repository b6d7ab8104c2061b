// An array [B, C, H, W], whichever of the two layouts it has.
#ifndef TMS_HOST_REF_IMAGES_H
#define TMS_HOST_REF_IMAGES_H

#include "host_ref/elements.h"

// The same elements, with the channel axis second. It may have 1 to 3 spatial axes.
static inline tamis_array with_channels_first(tamis_array array, int32_t layout)
{
    const tamis_layout given = array.layout;
    for (int axis = 1; layout == TAMIS_CHANNELS_LAST && axis < given.rank; axis++) {
        int from = axis == 1 ? given.rank - 1 : axis - 1;
        array.layout.shape[axis] = given.shape[from];
        array.layout.strides[axis] = given.strides[from];
    }
    return array;
}

static inline float float_at(const tamis_array *array, Point point)
{
    return (float)load_number(array->layout.dtype, element_at(array, &point));
}

#endif
