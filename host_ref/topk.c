#include "host_ref/elements.h"
#include "host_ref/reference.h"
#include "host_ref/weights.h"

#include <stdlib.h>
#include <string.h>

// Compared by `number`, then by `whole`, in the given direction; then by index.
typedef struct {
    double number;
    int64_t whole;
    int64_t index;
    int direction;
} Candidate;

// The total order of a float is that of its sign and the bits of its magnitude.
static int64_t total_rank(const void *element, size_t size)
{
    uint64_t bits = size == 2   ? *(const uint16_t *)element
                    : size == 4 ? *(const uint32_t *)element
                                : *(const uint64_t *)element;
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    return bits & sign ? -1 - (int64_t)(bits - sign) : (int64_t)bits;
}

static Candidate read_candidate(const tamis_topk_desc *desc, tamis_dtype dtype, const void *element,
                                int64_t index)
{
    Candidate candidate = {.index = index, .direction = desc->smallest ? 1 : -1};
    if (!is_float(dtype))
        candidate.whole = integer_rank(dtype, element);
    else if (desc->order == TAMIS_ORDER_TOTAL)
        candidate.whole = total_rank(element, tamis_dtype_size(dtype));
    else
        candidate.number = load_number(dtype, element);
    return candidate;
}

static int best_first(const void *first, const void *second)
{
    const Candidate *a = first, *b = second;
    int order = compare_numbers(a->number, b->number);
    if (order == 0)
        order = (a->whole > b->whole) - (a->whole < b->whole);
    return order ? order * a->direction : (a->index > b->index) - (a->index < b->index);
}

static bool passes(const tamis_topk_desc *desc, tamis_dtype dtype, const void *element)
{
    if (!desc->threshold.is_set)
        return true;
    if (isnan(load_number(dtype, element)))
        return false;
    bool is_narrow = is_float(dtype) && dtype != TAMIS_F64;
    int order = compare_with_number(
        dtype, element, is_narrow ? (double)desc->threshold.value : desc->threshold_f64);
    return desc->smallest ? order < 0 : order > 0;
}

// Running top-k has two more inputs: its earlier result, which then starts each row.
typedef struct {
    const tamis_array *x, *earlier_values, *earlier_indices;
    int axis;
    int64_t earlier;
} Rows;

static const void *value_at(const Rows *rows, Point point)
{
    if (point.at[rows->axis] < rows->earlier)
        return element_at(rows->earlier_values, &point);
    point.at[rows->axis] -= rows->earlier;
    return element_at(rows->x, &point);
}

static int64_t index_at(const tamis_topk_desc *desc, const Rows *rows, Point point)
{
    const tamis_array *earlier = rows->earlier_indices;
    if (point.at[rows->axis] < rows->earlier)
        return load_integer(earlier->layout.dtype, element_at(earlier, &point));
    return desc->first_index + point.at[rows->axis] - rows->earlier;
}

// Leaves the best of the row's first `length` at the front of `list`, which is sorted and cut back
// whenever it is full. Returns how many they are: at most k.
static int64_t select_best(const tamis_topk_desc *desc, const Rows *rows, Point point,
                           int64_t length, Candidate *list, size_t room, Watch *watch)
{
    size_t count = 0, k = (size_t)desc->k;
    tamis_dtype dtype = rows->x->layout.dtype;
    int axis = rows->axis;
    bool has_cut = false;
    for (point.at[axis] = 0; point.at[axis] < length && k > 0 && goes_on(watch, 1);
         point.at[axis]++) {
        const void *element = value_at(rows, point);
        if (!passes(desc, dtype, element))
            continue;
        if (count == room) {
            tms_reference_sort(list, count, sizeof *list, best_first, watch);
            count = k;
            has_cut = true;
        }
        list[count] = read_candidate(desc, dtype, element, point.at[axis]);
        count += !has_cut || best_first(&list[count], &list[k - 1]) < 0;
    }
    tms_reference_sort(list, count, sizeof *list, best_first, watch);
    return (int64_t)(count < k ? count : k);
}

// An index of -1 is padding.
static void write_result(const tamis_topk_desc *desc, const Rows *rows, Point to, int64_t position,
                         const tamis_array *outputs)
{
    const tamis_array *values = &outputs[0], *indices = &outputs[1];
    Point from = to;
    from.at[rows->axis] = position;
    int64_t index = position < 0 ? -1 : index_at(desc, rows, from);
    if (position < 0)
        memset(element_at(values, &to), 0, tamis_dtype_size(values->layout.dtype));
    else
        memcpy(element_at(values, &to), value_at(rows, from),
               tamis_dtype_size(values->layout.dtype));
    store_integer(indices->layout.dtype, element_at(indices, &to), index);
    if (desc->divisor.is_set) {
        store_integer(indices->layout.dtype, element_at(&outputs[3], &to),
                      index < 0 ? -1 : index / desc->divisor.value);
        store_integer(indices->layout.dtype, element_at(&outputs[4], &to),
                      index < 0 ? -1 : index % desc->divisor.value);
    }
}

static float logit_at(const tamis_array *logits, Point row, int axis, int64_t position)
{
    row.at[axis] = position;
    return (float)load_number(logits->layout.dtype, element_at(logits, &row));
}

// The softmax is over the row's first `length` of `logits`.
static void write_probabilities(const tamis_array *logits, int64_t length, Point row, int axis,
                                int64_t found, const tamis_array *outputs, Watch *watch)
{
    float best = -INFINITY;
    for (int64_t i = 0; i < length && goes_on(watch, 1); i++)
        best = fmaxf(best, logit_at(logits, row, axis, i));
    const Weighing weighing = weighing_of(best, 1, logits->layout.shape[axis]);
    uint64_t total = 0;
    for (int64_t i = 0; i < length && goes_on(watch, 4); i++)
        total += integer_weight_of(&weighing, logit_at(logits, row, axis, i));
    for (Point to = row; to.at[axis] < outputs[0].layout.shape[axis] && goes_on(watch, 4);
         to.at[axis]++)
        *(float *)element_at(&outputs[5], &to) =
            to.at[axis] < found
                ? share_of(&weighing, logit_at(&outputs[0], row, axis, to.at[axis]), total)
                : 0;
}

// A row's element of a tensor of counts, or NULL if that is absent.
static int32_t *count_of_row(const tamis_array *counts, Point row, int axis)
{
    if (counts->layout.dtype == TAMIS_NONE)
        return NULL;
    for (int i = axis; i < counts->layout.rank; i++)
        row.at[i] = row.at[i + 1];
    return element_at(counts, &row);
}

ReferenceResult tms_reference_topk(const tamis_topk_desc *desc, const tamis_array *inputs,
                                   const tamis_array *outputs, Watch *watch)
{
    const tamis_array *x = &inputs[0];
    int axis = desc->axis.is_set ? (int)desc->axis.value : -1;
    axis += axis < 0 ? x->layout.rank : 0;
    tamis_layout rows = x->layout;
    rows.shape[axis] = desc->k;
    if (!has_shape(&outputs[0].layout, rows.rank, rows.shape))
        return REFERENCE_OTHER_SHAPE;
    rows.shape[axis] = desc->k > 0 || outputs[2].layout.dtype != TAMIS_NONE;
    if (is_empty(&rows))
        return REFERENCE_DONE;
    const Rows source = {.x = x,
                         .earlier_values = &inputs[2],
                         .earlier_indices = &inputs[3],
                         .axis = axis,
                         .earlier = inputs[2].layout.shape[axis]};
    int64_t length = source.earlier + x->layout.shape[axis],
            room = length < 2 * desc->k ? length : 2 * desc->k;
    Candidate *list = calloc((size_t)room + 1, sizeof *list);
    if (!list)
        return REFERENCE_NO_MEMORY;

    Point row = {{0}};
    do {
        int32_t *valid = count_of_row(&inputs[1], row, axis),
                *count = count_of_row(&outputs[2], row, axis);
        int64_t taking_part = valid && *valid < length ? *valid : length;
        int64_t found = select_best(desc, &source, row, taking_part, list, (size_t)room, watch);
        for (Point to = row; to.at[axis] < desc->k && goes_on(watch, 1); to.at[axis]++)
            write_result(desc, &source, to, to.at[axis] < found ? list[to.at[axis]].index : -1,
                         outputs);
        if (desc->probabilities == TAMIS_PROBABILITIES_ROW)
            write_probabilities(x, taking_part, row, axis, found, outputs, watch);
        if (desc->probabilities == TAMIS_PROBABILITIES_KEPT)
            write_probabilities(&outputs[0], found, row, axis, found, outputs, watch);
        if (count)
            *count = (int32_t)found;
    } while (next_point(&row, &rows) && goes_on(watch, 1));
    free(list);
    return REFERENCE_DONE;
}
