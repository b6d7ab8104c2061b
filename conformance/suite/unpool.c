#include "conformance/suite/operations.h"

// That of some cell in a point's own plane.
static int64_t draw_own_index(Random *random, const tamis_max_unpool_desc *desc,
                              const tamis_layout *y, const Point *at)
{
    int channel = desc->layout == TAMIS_CHANNELS_LAST ? y->rank - 1 : 1;
    int64_t index = 0;
    for (int axis = 0; axis < y->rank; axis++) {
        if (axis != 0 && axis != channel)
            index = index * y->shape[axis] + random_between(random, 0, y->shape[axis] - 1);
        else if (desc->index_mode >= (axis == 0 ? TAMIS_INDICES_TENSOR : TAMIS_INDICES_IMAGE))
            index = index * y->shape[axis] + at->at[axis];
    }
    return index;
}

void draw_max_unpool(Random *random, Case *c)
{
    static const int64_t longest[] = {0, 300, 20, 7};
    tamis_max_unpool_desc *desc = &c->desc.unpool;
    desc->layout = random_one_in(random, 2);
    desc->index_mode = random_between(random, 0, TAMIS_INDICES_TENSOR);
    int axes = (int)random_between(random, 1, 3),
        first = desc->layout == TAMIS_CHANNELS_LAST ? 1 : 2;
    tamis_layout x = {random_dtype(random), axes + 2};
    x.shape[0] = random_between(random, 1, 3);
    x.shape[first == 1 ? axes + 1 : 1] = random_between(random, 1, 9);
    tamis_layout y = x;
    desc->output_size.count = axes;
    for (int axis = 0; axis < axes; axis++) {
        x.shape[first + axis] =
            random_one_in(random, 40) ? 0 : random_between(random, 1, longest[axes] / 2);
        y.shape[first + axis] = desc->output_size.at[axis] =
            random_between(random, 1, longest[axes]);
    }
    case_set_input(c, 0, random_array(random, x, VALUES_ANY_BITS));
    x.dtype = random_index_dtype(random);
    tamis_array indices = new_array(x);
    bool has_padding = random_one_in(random, 3);
    bool has_strays = random_one_in(random, 5);
    Point at = {{0}};
    for (int64_t i = 0; i < element_count(&x); i++, next_point(&at, &x)) {
        int64_t index = draw_own_index(random, desc, &y, &at);
        const int64_t strays[] = {
            -2, index + 1, index - 1, index + (INT64_C(1) << 32), element_count(&y), INT32_MIN};
        index = has_strays && random_one_in(random, 9) ? RANDOM_PICK(random, strays) : index;
        store_integer(x.dtype, nth_element(&indices, i),
                      has_padding && random_one_in(random, 9) ? -1 : index);
    }
    case_set_input(c, 1, indices);
}
