#include "host_ref/images.h"
#include "host_ref/reference.h"

static int64_t count_elements(const tamis_layout *layout)
{
    int64_t count = 1;
    for (int axis = 0; axis < layout->rank; axis++)
        count *= layout->shape[axis];
    return count;
}

// Moves a point of x to the cell that its index names. False if that is none of its own plane.
static bool move_to_cell(const tamis_max_unpool_desc *desc, const tamis_layout *y, int64_t index,
                         Point *point)
{
    int channel = desc->layout == TAMIS_CHANNELS_LAST ? y->rank - 1 : 1;
    bool is_own = index >= 0;
    for (int axis = y->rank - 1; axis >= 0 && is_own; axis--) {
        bool is_spatial = axis != 0 && axis != channel;
        if (!is_spatial &&
            desc->index_mode < (axis == 0 ? TAMIS_INDICES_TENSOR : TAMIS_INDICES_IMAGE))
            continue;
        is_own = is_spatial || index % y->shape[axis] == point->at[axis];
        point->at[axis] = index % y->shape[axis];
        index /= y->shape[axis];
    }
    return is_own && index == 0;
}

ReferenceResult tms_reference_max_unpool(const tamis_max_unpool_desc *desc,
                                         const tamis_array *inputs, const tamis_array *y,
                                         Watch *watch)
{
    const tamis_array *x = &inputs[0], *indices = &inputs[1];
    tamis_layout wanted = with_channels_first(*x, desc->layout).layout;
    memcpy(wanted.shape + 2, desc->output_size.at,
           (size_t)desc->output_size.count * sizeof *wanted.shape);
    const tamis_array given = with_channels_first(*y, desc->layout);
    if (!has_shape(&given.layout, wanted.rank, wanted.shape))
        return REFERENCE_OTHER_SHAPE;
    if (is_empty(&y->layout))
        return REFERENCE_DONE;
    size_t size = tamis_dtype_size(x->layout.dtype);
    memset(y->data, 0, (size_t)count_elements(&y->layout) * size);
    ReferenceResult result = REFERENCE_DONE;
    Point at = {{0}};
    for (bool more = !is_empty(&x->layout); more;
         more = next_point(&at, &x->layout) && goes_on(watch, 4)) {
        int64_t index = load_integer(indices->layout.dtype, element_at(indices, &at));
        Point cell = at;
        if (move_to_cell(desc, &y->layout, index, &cell))
            memcpy(element_at(y, &cell), element_at(x, &at), size);
        else if (index != -1)
            result = REFERENCE_BAD_INDEX;
    }
    return result;
}
