#include "host_ref/elements.h"
#include "host_ref/reference.h"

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
        candidate.whole = load_integer(dtype, element);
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

// Leaves the row's best k at the front of `list`, which is sorted and cut back whenever it is full.
static void select_best(const tamis_topk_desc *desc, const tamis_array *x, Point point, int axis,
                        Candidate *list, size_t room)
{
    size_t count = 0, k = (size_t)desc->k;
    bool has_cut = false;
    for (point.at[axis] = 0; point.at[axis] < x->layout.shape[axis]; point.at[axis]++) {
        if (count == room) {
            qsort(list, count, sizeof *list, best_first);
            count = k;
            has_cut = true;
        }
        list[count] = read_candidate(desc, x->layout.dtype, element_at(x, &point), point.at[axis]);
        count += !has_cut || best_first(&list[count], &list[k - 1]) < 0;
    }
    qsort(list, count, sizeof *list, best_first);
}

ReferenceResult tms_reference_topk(const tamis_topk_desc *desc, const tamis_array *x,
                                   const tamis_array *outputs)
{
    const tamis_array *values = &outputs[0], *indices = &outputs[1];
    int axis = desc->axis.is_set ? (int)desc->axis.value : -1;
    axis += axis < 0 ? x->layout.rank : 0;
    tamis_layout rows = x->layout;
    rows.shape[axis] = desc->k;
    if (!has_shape(&values->layout, rows.rank, rows.shape))
        return REFERENCE_OTHER_SHAPE;
    if (is_empty(&rows))
        return REFERENCE_DONE;
    int64_t room = x->layout.shape[axis] < 2 * desc->k ? x->layout.shape[axis] : 2 * desc->k;
    Candidate *list = calloc((size_t)room, sizeof *list);
    if (!list)
        return REFERENCE_NO_MEMORY;

    rows.shape[axis] = 1;
    Point row = {{0}};
    do {
        select_best(desc, x, row, axis, list, (size_t)room);
        for (Point from = row, to = row; to.at[axis] < desc->k; to.at[axis]++) {
            from.at[axis] = list[to.at[axis]].index;
            memcpy(element_at(values, &to), element_at(x, &from),
                   tamis_dtype_size(x->layout.dtype));
            store_integer(indices->layout.dtype, element_at(indices, &to),
                          desc->first_index + from.at[axis]);
        }
    } while (next_point(&row, &rows));
    free(list);
    return REFERENCE_DONE;
}
