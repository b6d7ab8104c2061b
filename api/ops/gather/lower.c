// The rules of each gather, and how its output's axes map to those of x and indices.
#include "api/ops/gather/gather.h"

#include "api/ops/common/rules.h"

// The output's axes as they are found. There may be too many, which is reported at the end.
typedef struct {
    const tamis_layout *x, *indices;
    GatherJob *job;
    int rank;
    Dim dims[2 * TAMIS_MAX_RANK];
    bool reads_nothing; // a slice has no element on an axis that the output drops
} Lowering;

enum { NO_AXIS = -1 };

static void add_output_axis(Lowering *to, int64_t size, int64_t x_axis, int64_t index_axis)
{
    to->dims[to->rank++] =
        (Dim){size,
              {[GATHER_X] = x_axis == NO_AXIS ? 0 : to->x->strides[x_axis],
               [GATHER_INDICES] = index_axis == NO_AXIS ? 0 : to->indices->strides[index_axis]}};
}

static void add_x_axes(Lowering *to, int begin, int end)
{
    for (int axis = begin; axis < end; axis++)
        add_output_axis(to, to->x->shape[axis], axis, NO_AXIS);
}

static void add_index_axes(Lowering *to, int begin, int end)
{
    for (int axis = begin; axis < end; axis++)
        add_output_axis(to, to->indices->shape[axis], NO_AXIS, axis);
}

static void add_indexed_axis(Lowering *to, int64_t axis, int64_t slice_size)
{
    int64_t size = to->x->shape[axis];
    to->job->axes[to->job->axis_count++] =
        (IndexedAxis){size, size - slice_size, to->x->strides[axis]};
}

static tamis_status require_same_size(const Lowering *to, int64_t x_axis, int64_t index_axis)
{
    if (to->x->shape[x_axis] == to->indices->shape[index_axis])
        return TAMIS_OK;
    return INVALID("batch axis %" PRId64 " of x %s differs from axis %" PRId64 " of indices %s",
                   x_axis, SHAPE_TEXT(to->x), index_axis, SHAPE_TEXT(to->indices));
}

static tamis_status add_batch_axes(Lowering *to, int batch_dims, int most)
{
    TRY(tms_require_range("batch_dims", batch_dims, 0, most));
    for (int axis = 0; axis < batch_dims; axis++) {
        TRY(require_same_size(to, axis, axis));
        add_output_axis(to, to->x->shape[axis], axis, axis);
    }
    return TAMIS_OK;
}

static tamis_status lower_gather(Lowering *to, const tamis_gather_desc *desc)
{
    int axis;
    TRY(tms_resolve_axis(desc->axis, to->x, &axis));
    TRY(add_batch_axes(to, desc->batch_dims, (int)min64(axis, to->indices->rank)));
    add_x_axes(to, desc->batch_dims, axis);
    add_index_axes(to, desc->batch_dims, to->indices->rank);
    add_x_axes(to, axis + 1, to->x->rank);
    add_indexed_axis(to, axis, 1);
    return TAMIS_OK;
}

static tamis_status lower_elements(Lowering *to, const tamis_gather_desc *desc)
{
    const tamis_layout *x = to->x, *indices = to->indices;
    int axis;
    TRY(tms_resolve_axis(desc->axis, x, &axis));
    if (desc->batch_dims != 0)
        return INVALID("batch_dims is %d, but this operation has none", desc->batch_dims);
    if (indices->rank != x->rank)
        return INVALID("indices has shape %s, but must have the rank of x %s", SHAPE_TEXT(indices),
                       SHAPE_TEXT(x));
    for (int i = 0; i < x->rank; i++) {
        if (i != axis && indices->shape[i] > x->shape[i])
            return INVALID("indices %s is larger than x %s on axis %d, which is not gathered",
                           SHAPE_TEXT(indices), SHAPE_TEXT(x), i);
        add_output_axis(to, indices->shape[i], i == axis ? NO_AXIS : i, i);
    }
    add_indexed_axis(to, axis, 1);
    return TAMIS_OK;
}

static tamis_status lower_nd(Lowering *to, const tamis_gather_desc *desc)
{
    const tamis_layout *x = to->x, *indices = to->indices;
    if (desc->axis != 0)
        return INVALID("axis is %d, but this operation has none", desc->axis);
    if (x->rank == 0 || indices->rank == 0)
        return INVALID("x is %s and indices is %s, but neither may be a scalar", SHAPE_TEXT(x),
                       SHAPE_TEXT(indices));
    int batch_dims = desc->batch_dims, last = indices->rank - 1;
    TRY(add_batch_axes(to, batch_dims, (int)min64(x->rank - 1, last)));
    TRY(tms_require_range("the last size of indices", indices->shape[last], 1,
                          x->rank - batch_dims));
    int end = batch_dims + (int)indices->shape[last];
    add_index_axes(to, batch_dims, last);
    add_x_axes(to, end, x->rank);
    for (int axis = batch_dims; axis < end; axis++)
        add_indexed_axis(to, axis, 1);
    to->job->vector_stride = indices->strides[last];
    return TAMIS_OK;
}

// Checks a list of axes below `rank`. *taken has a bit for each axis that is ruled out, and gains
// those of the list.
static tamis_status claim_axes(const char *name, const tamis_list *list, int rank, bool sorted,
                               unsigned *taken)
{
    for (int i = 0; i < list->count; i++) {
        int64_t axis = list->at[i];
        const char *fault = NULL;
        if (axis < 0 || axis >= rank)
            fault = "is out of range";
        else if (*taken >> axis & 1)
            fault = "is used twice, here or in another list";
        else if (sorted && i > 0 && axis < list->at[i - 1])
            fault = "is not in ascending order";
        if (fault)
            return INVALID("%s is %s, where axis %" PRId64 " %s", name,
                           tms_list_text(list->at, list->count).text, axis, fault);
        *taken |= 1u << axis;
    }
    return TAMIS_OK;
}

static tamis_status require_count(const char *name, const tamis_list *list, int64_t count,
                                  const char *reason)
{
    if (list->count == count)
        return TAMIS_OK;
    return INVALID("%s has %" PRId64 " entries, but must have %" PRId64 ": %s", name, list->count,
                   count, reason);
}

// StableHLO's constraints on x's side. *dropped gets the axes that the slice loses.
static tamis_status check_slice(Lowering *to, const tamis_gather_slices_desc *desc,
                                unsigned *dropped)
{
    const tamis_layout *x = to->x;
    *dropped = 0;
    TRY(claim_axes("operand_batching_dims", &desc->operand_batching_dims, x->rank, true, dropped));
    unsigned indexed = *dropped;
    TRY(claim_axes("start_index_map", &desc->start_index_map, x->rank, false, &indexed));
    TRY(claim_axes("collapsed_slice_dims", &desc->collapsed_slice_dims, x->rank, true, dropped));
    TRY(require_count("slice_sizes", &desc->slice_sizes, x->rank, "one for each axis of x"));
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t size = desc->slice_sizes.at[axis];
        bool is_dropped = *dropped >> axis & 1;
        int64_t most = is_dropped ? min64(x->shape[axis], 1) : x->shape[axis];
        if (size < 0 || size > most)
            return INVALID("slice_sizes is %s, but on axis %d of x %s it must be 0 to %" PRId64,
                           tms_list_text(desc->slice_sizes.at, x->rank).text, axis, SHAPE_TEXT(x),
                           most);
    }
    for (int i = 0; i < desc->collapsed_slice_dims.count; i++)
        to->reads_nothing |= desc->slice_sizes.at[desc->collapsed_slice_dims.at[i]] == 0;
    return require_count("offset_dims", &desc->offset_dims,
                         x->rank - desc->collapsed_slice_dims.count -
                             desc->operand_batching_dims.count,
                         "one for each axis of x that is neither collapsed nor batched");
}

// StableHLO's constraints on the side of indices. x_axis_of gets each batching axis's partner.
static tamis_status check_starts(const Lowering *to, const tamis_gather_slices_desc *desc,
                                 int64_t x_axis_of[TAMIS_MAX_RANK])
{
    const tamis_layout *indices = to->indices;
    const tamis_list *batching = &desc->start_indices_batching_dims;
    int vector_axis = desc->index_vector_dim;
    TRY(tms_require_range("index_vector_dim", vector_axis, 0, indices->rank));
    TRY(require_count("start_index_map", &desc->start_index_map,
                      vector_axis < indices->rank ? indices->shape[vector_axis] : 1,
                      "one for each component of an index vector"));
    unsigned taken = 1u << vector_axis;
    TRY(claim_axes("start_indices_batching_dims", batching, indices->rank, false, &taken));
    TRY(require_count("start_indices_batching_dims", batching, desc->operand_batching_dims.count,
                      "one for each of operand_batching_dims"));
    for (int axis = 0; axis < TAMIS_MAX_RANK; axis++)
        x_axis_of[axis] = NO_AXIS;
    for (int i = 0; i < batching->count; i++) {
        x_axis_of[batching->at[i]] = desc->operand_batching_dims.at[i];
        TRY(require_same_size(to, desc->operand_batching_dims.at[i], batching->at[i]));
    }
    return TAMIS_OK;
}

static tamis_status lower_slices(Lowering *to, const tamis_gather_slices_desc *desc)
{
    unsigned dropped, from_slice = 0;
    int64_t x_axis_of[TAMIS_MAX_RANK];
    TRY(check_slice(to, desc, &dropped));
    TRY(check_starts(to, desc, x_axis_of));
    bool has_vector_axis = desc->index_vector_dim < to->indices->rank;
    int rank = to->indices->rank - has_vector_axis + (int)desc->offset_dims.count;
    TRY(claim_axes("offset_dims", &desc->offset_dims, rank, true, &from_slice));

    for (int axis = 0, x_axis = 0, index_axis = 0; axis < rank; axis++) {
        if (from_slice >> axis & 1) {
            while (dropped >> x_axis & 1)
                x_axis++;
            add_output_axis(to, desc->slice_sizes.at[x_axis], x_axis, NO_AXIS);
            x_axis++;
        } else {
            index_axis += index_axis == desc->index_vector_dim;
            add_output_axis(to, to->indices->shape[index_axis], x_axis_of[index_axis], index_axis);
            index_axis++;
        }
    }
    for (int i = 0; i < desc->start_index_map.count; i++) {
        int64_t axis = desc->start_index_map.at[i];
        add_indexed_axis(to, axis, desc->slice_sizes.at[axis]);
    }
    if (has_vector_axis)
        to->job->vector_stride = to->indices->strides[desc->index_vector_dim];
    return TAMIS_OK;
}

static void resolve_policy(const Problem *problem, GatherJob *job)
{
    bool slices = problem->op == TAMIS_OP_GATHER_SLICES;
    int32_t wrap = slices ? problem->desc.slices.wrap_negative : problem->desc.gather.wrap_negative;
    int32_t policy = slices ? problem->desc.slices.out_of_range : problem->desc.gather.out_of_range;
    job->wraps = slices ? wrap == TAMIS_WRAP_ON : wrap != TAMIS_WRAP_OFF;
    job->has_padding = wrap == TAMIS_WRAP_PADDING;
    if (policy == TAMIS_OUT_OF_RANGE_DEFAULT)
        policy = slices ? TAMIS_OUT_OF_RANGE_CLAMP : TAMIS_OUT_OF_RANGE_ERROR;
    job->out_of_range = policy;
}

static tamis_status finish(Lowering *from, tamis_layout *y)
{
    if (from->rank > TAMIS_MAX_RANK)
        return INVALID("y would have rank %d, but the rank must be 0 to %d", from->rank,
                       TAMIS_MAX_RANK);
    tamis_layout dense = {from->x->dtype, from->rank};
    for (int axis = 0; axis < from->rank; axis++)
        dense.shape[axis] = from->dims[axis].size;
    TRY(tms_layout_import(y, &dense, "y"));
    if (tms_layout_elements(y) == 0)
        return TAMIS_OK;
    if (tms_layout_elements(from->x) == 0 || from->reads_nothing)
        return INVALID("y %s is not empty, but comes from an axis or a slice of length 0 in x %s",
                       SHAPE_TEXT(y), SHAPE_TEXT(from->x));
    for (int axis = 0; axis < from->rank; axis++) {
        from->dims[axis].strides[GATHER_Y] = y->strides[axis];
        tms_space_append(&from->job->space, from->dims[axis]);
    }
    return TAMIS_OK;
}

tamis_status tms_gather_lower(const Problem *problem, GatherJob *job, tamis_layout *y)
{
    Lowering lowering = {.x = &problem->inputs[0], .indices = &problem->inputs[1], .job = job};
    *job = (GatherJob){
        .x = input_place(0),
        .indices = input_place(1),
        .y = output_place(0),
        .element_bytes = bytes_of(lowering.x->dtype),
        .index_bytes = bytes_of(lowering.indices->dtype),
    };
    resolve_policy(problem, job);
    switch (problem->op) {
    case TAMIS_OP_GATHER:
        TRY(lower_gather(&lowering, &problem->desc.gather));
        break;
    case TAMIS_OP_GATHER_ELEMENTS:
        TRY(lower_elements(&lowering, &problem->desc.gather));
        break;
    case TAMIS_OP_GATHER_ND:
        TRY(lower_nd(&lowering, &problem->desc.gather));
        break;
    default:
        TRY(lower_slices(&lowering, &problem->desc.slices));
    }
    return finish(&lowering, y);
}
