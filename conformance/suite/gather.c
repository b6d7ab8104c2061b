#include "conformance/suite/operations.h"

static void add_axis(tamis_layout *layout, int64_t size)
{
    layout->shape[layout->rank++] = size;
}

static void add_random_axes(Random *random, tamis_layout *layout, int64_t least, int64_t most)
{
    for (int64_t count = random_between(random, least, most); count > 0; count--)
        add_axis(layout, random_one_in(random, 40) ? 0 : random_between(random, 1, 9));
}

static void append(tamis_list *list, int64_t value)
{
    list->at[list->count++] = value;
}

// Each of these draws the attributes and the shape of indices, and returns the shortest axis that
// an index runs along.

static int64_t draw_along_axis(Random *random, Case *c, const tamis_layout *x,
                               tamis_layout *indices)
{
    tamis_gather_desc *desc = &c->desc.gather;
    int axis = (int)random_between(random, 0, x->rank - 1);
    desc->axis = random_one_in(random, 2) ? axis : axis - x->rank;
    if (c->op == TAMIS_OP_GATHER_ELEMENTS) {
        for (int i = 0; i < x->rank; i++) {
            int64_t least = random_one_in(random, 2) && i != axis ? x->shape[i] : 1;
            add_axis(indices, random_between(random, least, i == axis ? 20 : x->shape[i]));
        }
    } else {
        desc->batch_dims = (int32_t)random_between(random, 0, axis);
        for (int i = 0; i < desc->batch_dims; i++)
            add_axis(indices, x->shape[i]);
        add_random_axes(random, indices, 0, 2);
    }
    return x->shape[axis];
}

static int64_t draw_nd(Random *random, Case *c, const tamis_layout *x, tamis_layout *indices)
{
    int batch = c->desc.gather.batch_dims = (int32_t)random_between(random, 0, x->rank - 1);
    int64_t depth = random_between(random, 1, x->rank - batch), shortest = INT64_MAX;
    for (int axis = 0; axis < batch + depth; axis++) {
        if (axis < batch)
            add_axis(indices, x->shape[axis]);
        else if (x->shape[axis] < shortest)
            shortest = x->shape[axis];
    }
    add_random_axes(random, indices, 0, 2);
    add_axis(indices, depth);
    return shortest;
}

// Returns how many axes of x the slice keeps.
static int draw_slice(Random *random, tamis_gather_slices_desc *desc, const tamis_layout *x)
{
    int64_t order[TAMIS_MAX_RANK];
    bool batched[TAMIS_MAX_RANK];
    int kept = 0;
    for (int axis = 0; axis < x->rank; axis++) {
        batched[axis] = random_one_in(random, 5);
        bool collapsed = !batched[axis] && random_one_in(random, 3);
        if (batched[axis] || collapsed)
            append(collapsed ? &desc->collapsed_slice_dims : &desc->operand_batching_dims, axis);
        kept += !batched[axis] && !collapsed;
        append(&desc->slice_sizes,
               batched[axis] || collapsed ? 1 : random_between(random, 1, x->shape[axis]));
    }
    random_permutation(random, order, x->rank);
    for (int i = 0; i < x->rank; i++) {
        if (!batched[order[i]] && !random_one_in(random, 3))
            append(&desc->start_index_map, order[i]);
    }
    return kept;
}

static int64_t draw_slices(Random *random, Case *c, const tamis_layout *x, tamis_layout *indices)
{
    tamis_gather_slices_desc *desc = &c->desc.slices;
    int kept = draw_slice(random, desc, x), batched = (int)desc->operand_batching_dims.count;
    // The axes of indices, before they are shuffled: batching axes, free ones, the index vector.
    tamis_layout axes = {0};
    for (int i = 0; i < batched; i++)
        add_axis(&axes, x->shape[desc->operand_batching_dims.at[i]]);
    add_random_axes(random, &axes, 0, 2);
    int y_rank = axes.rank + kept;
    bool implicit = desc->start_index_map.count == 1 && random_one_in(random, 2);
    if (!implicit)
        add_axis(&axes, desc->start_index_map.count);

    int64_t place[TAMIS_MAX_RANK] = {0};
    random_permutation(random, place, axes.rank);
    indices->rank = axes.rank;
    for (int i = 0; i < axes.rank; i++)
        indices->shape[place[i]] = axes.shape[i];
    for (int i = 0; i < batched; i++)
        append(&desc->start_indices_batching_dims, place[i]);
    desc->index_vector_dim = implicit ? axes.rank : (int32_t)place[axes.rank - 1];
    random_permutation(random, place, y_rank);
    for (int axis = 0; axis < y_rank; axis++) {
        if (place[axis] < kept)
            append(&desc->offset_dims, axis);
    }
    return 3;
}

static tamis_array draw_indices(Random *random, tamis_layout layout, int64_t size)
{
    static const int64_t far[] = {INT32_MIN, INT32_MAX,        INT64_MIN,
                                  INT64_MAX, INT64_C(1) << 32, -(INT64_C(1) << 32)};
    bool strays = random_one_in(random, 2);
    tamis_array indices = new_array(layout);
    for (int64_t i = 0, count = element_count(&layout); i < count; i++) {
        int64_t index = random_between(random, 0, size - 1);
        if (strays && random_one_in(random, 4))
            index = random_one_in(random, 4) ? RANDOM_PICK(random, far)
                                             : random_between(random, -size - 1, size + 1);
        store_integer(layout.dtype, nth_element(&indices, i), index);
    }
    return indices;
}

void draw_gather(Random *random, Case *c)
{
    tamis_layout x = {random_dtype(random), 0};
    for (int64_t rank = random_between(random, 1, 4); x.rank < rank;)
        add_axis(&x, random_between(random, 1, 7));
    // One long axis, often of whole 16-byte chunks.
    int64_t long_axis = random_between(random, 0, x.rank - 1);
    x.shape[long_axis] = random_between(random, 1, 12);
    x.shape[long_axis] *= random_one_in(random, 2) ? 16 : 5;

    tamis_layout indices = {random_index_dtype(random), 0};
    bool slices = c->op == TAMIS_OP_GATHER_SLICES;
    int64_t size = slices                        ? draw_slices(random, c, &x, &indices)
                   : c->op == TAMIS_OP_GATHER_ND ? draw_nd(random, c, &x, &indices)
                                                 : draw_along_axis(random, c, &x, &indices);
    *(slices ? &c->desc.slices.wrap_negative : &c->desc.gather.wrap_negative) =
        (int32_t)random_between(random, 0, TAMIS_WRAP_PADDING);
    *(slices ? &c->desc.slices.out_of_range : &c->desc.gather.out_of_range) =
        (int32_t)random_between(random, 0, TAMIS_OUT_OF_RANGE_FILL);
    case_set_input(c, 0, random_array(random, x, VALUES_ANY_BITS));
    case_set_input(c, 1, draw_indices(random, indices, size));
}
