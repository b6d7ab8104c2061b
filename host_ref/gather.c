// Each gather is written from its own definition: which element of x a point of y comes from.
#include "host_ref/elements.h"
#include "host_ref/reference.h"

#include <string.h>

typedef struct {
    tamis_op op;
    const tamis_gather_desc *desc;
    const tamis_gather_slices_desc *slices;
    const tamis_array *x, *indices;
    int axis;
    bool wraps, has_padding;
    int32_t policy;
} Gathering;

typedef enum { FOUND, PADDING, OUT_OF_RANGE } Lookup;

// Adds the start that `index` gives on an axis of x.
static Lookup add_start(const Gathering *g, const Point *index, int axis, int64_t slice,
                        Point *source)
{
    int64_t start = load_integer(g->indices->layout.dtype, element_at(g->indices, index));
    int64_t size = g->x->layout.shape[axis];
    if (g->has_padding && start == -1)
        return PADDING;
    if (g->wraps && start < 0)
        start += size;
    if (start < 0 || start > size - slice) {
        if (g->policy != TAMIS_OUT_OF_RANGE_CLAMP)
            return OUT_OF_RANGE;
        start = start < 0 ? 0 : size - slice;
    }
    source->at[axis] += start;
    return FOUND;
}

static void copy_axes(int64_t *to, const int64_t *from, int count)
{
    memcpy(to, from, (size_t)count * sizeof *to);
}

// y[b, p, i, q] = x[b, p, indices[b, i], q]
static Lookup source_for_gather(const Gathering *g, const Point *y, Point *source)
{
    int batch = g->desc->batch_dims, own = g->indices->layout.rank - batch;
    Point index = *y;
    copy_axes(index.at + batch, y->at + g->axis, own);
    copy_axes(source->at, y->at, g->axis);
    copy_axes(source->at + g->axis + 1, y->at + g->axis + own, g->x->layout.rank - g->axis - 1);
    return add_start(g, &index, g->axis, 1, source);
}

// y[p, i, q] = x[p, indices[p, i, q], q]
static Lookup source_for_elements(const Gathering *g, const Point *y, Point *source)
{
    *source = *y;
    source->at[g->axis] = 0;
    return add_start(g, y, g->axis, 1, source);
}

// y[b, i, q] = x[b, indices[b, i, :], q]
static Lookup source_for_nd(const Gathering *g, const Point *y, Point *source)
{
    int batch = g->desc->batch_dims, last = g->indices->layout.rank - 1;
    int depth = (int)g->indices->layout.shape[last];
    copy_axes(source->at, y->at, batch);
    copy_axes(source->at + batch + depth, y->at + last, g->x->layout.rank - batch - depth);
    Point index = *y;
    Lookup lookup = FOUND;
    for (index.at[last] = 0; index.at[last] < depth && lookup == FOUND; index.at[last]++)
        lookup = add_start(g, &index, batch + (int)index.at[last], 1, source);
    return lookup;
}

static bool lists(const tamis_list *list, int64_t axis)
{
    for (int i = 0; i < list->count; i++) {
        if (list->at[i] == axis)
            return true;
    }
    return false;
}

static bool slice_keeps(const tamis_gather_slices_desc *desc, int x_axis)
{
    return !lists(&desc->collapsed_slice_dims, x_axis) &&
           !lists(&desc->operand_batching_dims, x_axis);
}

// As StableHLO defines it: the start, plus the batching index, plus the offset in the slice.
static Lookup source_for_slices(const Gathering *g, const Point *y, Point *source)
{
    const tamis_gather_slices_desc *desc = g->slices;
    Point index = {{0}};
    for (int axis = 0, y_axis = 0; axis < g->indices->layout.rank; axis++) {
        if (axis == desc->index_vector_dim)
            continue;
        while (lists(&desc->offset_dims, y_axis))
            y_axis++;
        index.at[axis] = y->at[y_axis++];
    }
    for (int axis = 0, offset = 0; axis < g->x->layout.rank; axis++) {
        if (slice_keeps(desc, axis))
            source->at[axis] = y->at[desc->offset_dims.at[offset++]];
    }
    for (int i = 0; i < desc->operand_batching_dims.count; i++)
        source->at[desc->operand_batching_dims.at[i]] =
            index.at[desc->start_indices_batching_dims.at[i]];
    Lookup lookup = FOUND;
    for (int i = 0; i < desc->start_index_map.count && lookup == FOUND; i++) {
        int axis = (int)desc->start_index_map.at[i];
        if (desc->index_vector_dim < g->indices->layout.rank)
            index.at[desc->index_vector_dim] = i;
        lookup = add_start(g, &index, axis, desc->slice_sizes.at[axis], source);
    }
    return lookup;
}

static int append(int64_t *shape, int rank, const tamis_layout *from, int begin, int end)
{
    copy_axes(shape + rank, from->shape + begin, end - begin);
    return rank + end - begin;
}

static int shape_of_slices(const Gathering *g, int64_t *shape)
{
    const tamis_gather_slices_desc *desc = g->slices;
    const tamis_layout *indices = &g->indices->layout;
    int rank = (int)desc->offset_dims.count;
    for (int axis = 0, y_axis = 0; axis < indices->rank; axis++) {
        if (axis == desc->index_vector_dim)
            continue;
        while (lists(&desc->offset_dims, y_axis))
            y_axis++;
        shape[y_axis++] = indices->shape[axis];
        rank++;
    }
    for (int axis = 0, offset = 0; axis < g->x->layout.rank; axis++) {
        if (slice_keeps(desc, axis))
            shape[desc->offset_dims.at[offset++]] = desc->slice_sizes.at[axis];
    }
    return rank;
}

// Returns the rank.
static int shape_of_y(const Gathering *g, int64_t *shape)
{
    const tamis_layout *x = &g->x->layout, *indices = &g->indices->layout;
    if (g->op == TAMIS_OP_GATHER_SLICES)
        return shape_of_slices(g, shape);
    if (g->op == TAMIS_OP_GATHER_ELEMENTS)
        return append(shape, 0, indices, 0, indices->rank);
    if (g->op == TAMIS_OP_GATHER_ND) {
        int last = indices->rank - 1, rank = append(shape, 0, indices, 0, last);
        return append(shape, rank, x, g->desc->batch_dims + (int)indices->shape[last], x->rank);
    }
    int rank = append(shape, 0, x, 0, g->axis);
    rank = append(shape, rank, indices, g->desc->batch_dims, indices->rank);
    return append(shape, rank, x, g->axis + 1, x->rank);
}

ReferenceResult tms_reference_gather(tamis_op op, const void *desc, const tamis_array *inputs,
                                     const tamis_array *y, Watch *watch)
{
    static Lookup (*const source_for[])(const Gathering *, const Point *, Point *) = {
        [TAMIS_OP_GATHER] = source_for_gather,
        [TAMIS_OP_GATHER_ELEMENTS] = source_for_elements,
        [TAMIS_OP_GATHER_ND] = source_for_nd,
        [TAMIS_OP_GATHER_SLICES] = source_for_slices,
    };
    Gathering g = {op, desc, desc, &inputs[0], &inputs[1]};
    if (op == TAMIS_OP_GATHER_SLICES) {
        g.wraps = g.slices->wrap_negative == TAMIS_WRAP_ON;
        g.has_padding = g.slices->wrap_negative == TAMIS_WRAP_PADDING;
        g.policy = g.slices->out_of_range ? g.slices->out_of_range : TAMIS_OUT_OF_RANGE_CLAMP;
    } else {
        g.axis = g.desc->axis < 0 ? g.desc->axis + g.x->layout.rank : g.desc->axis;
        g.wraps = g.desc->wrap_negative != TAMIS_WRAP_OFF;
        g.has_padding = g.desc->wrap_negative == TAMIS_WRAP_PADDING;
        g.policy = g.desc->out_of_range ? g.desc->out_of_range : TAMIS_OUT_OF_RANGE_ERROR;
    }
    int64_t shape[TAMIS_MAX_RANK] = {0};
    if (!has_shape(&y->layout, shape_of_y(&g, shape), shape))
        return REFERENCE_OTHER_SHAPE;

    size_t size = tamis_dtype_size(y->layout.dtype);
    bool all_in_range = true;
    Point point = {{0}};
    for (bool more = !is_empty(&y->layout); more && goes_on(watch, 1);
         more = next_point(&point, &y->layout)) {
        Point source = {{0}};
        Lookup lookup = source_for[op](&g, &point, &source);
        if (lookup == FOUND)
            memcpy(element_at(y, &point), element_at(g.x, &source), size);
        else
            memset(element_at(y, &point), 0, size);
        all_in_range &= lookup != OUT_OF_RANGE;
    }
    return all_in_range || g.policy != TAMIS_OUT_OF_RANGE_ERROR ? REFERENCE_DONE
                                                                : REFERENCE_BAD_INDEX;
}
