#include "cases/kept.h"

enum { FIRST_ROOM = 1 << 13, GROWTH = 8 };

// NULL if the case gives none.
static const tamis_attribute_info *cap_of(const Case *c)
{
    const tamis_attribute_info *cap = attribute_with(c->op, TAMIS_ATTRIBUTE_CAP);
    return cap && integer_field(&c->desc, cap->is_set_offset, cap->size) ? cap : NULL;
}

static void set_cap(Case *c, int64_t places)
{
    set_integer_field(&c->desc, cap_of(c)->offset, cap_of(c)->size, places);
}

// NULL if the outcome has none.
static tamis_array *counts_of(const Case *c, Outcome *outcome)
{
    for (size_t i = 0; tamis_op_output(c->op, i); i++) {
        if (tamis_op_output(c->op, i)->role == TAMIS_ROLE_COUNTS && outcome->outputs[i].data)
            return &outcome->outputs[i];
    }
    return NULL;
}

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t largest_count(const tamis_array *counts)
{
    double largest = 0;
    for (int64_t i = 0, count = element_count(&counts->layout); i < count; i++)
        largest = fmax(largest, nth_number(counts, i));
    return (int64_t)largest;
}

int64_t take_cap(Case *c)
{
    if (!cap_of(c))
        return INT64_MAX;
    int64_t cap = integer_field(&c->desc, cap_of(c)->offset, cap_of(c)->size);
    set_cap(c, smaller(cap, FIRST_ROOM));
    return cap;
}

// No row keeps more than its share of the inputs.
static int64_t most_kept(const Case *c)
{
    tamis_layout outputs[MAX_CASE_TENSORS] = {{0}};
    case_infer(c, outputs);
    int64_t elements = 0, rows = 1;
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        const tamis_tensor_info *output = tamis_op_output(c->op, i);
        elements += c->inputs[i].view.dtype != TAMIS_NONE ? element_count(&c->inputs[i].view) : 0;
        if (output && output->role == TAMIS_ROLE_COUNTS && element_count(&outputs[i]) > 0)
            rows = element_count(&outputs[i]);
    }
    return elements / rows;
}

void execute_past_cap(const Target *target, Case *c, int64_t cap, Outcome *outcome)
{
    if (!cap_of(c)) {
        execute(target, c, outcome);
        return;
    }
    int64_t most = cap < most_kept(c) ? cap + 1 : most_kept(c);
    for (int64_t room = smaller(most, FIRST_ROOM);; room = smaller(most, room * GROWTH)) {
        set_cap(c, room);
        execute(target, c, outcome);
        if (outcome->failure.status != TAMIS_OK || room == most ||
            largest_count(counts_of(c, outcome)) < room)
            return;
        outcome_free(outcome);
    }
}

static void shorten_axis(tamis_array *array, int axis, int64_t length)
{
    tamis_layout *layout = &array->layout;
    int64_t outer = 1, inner = 1;
    for (int i = 0; i < axis; i++)
        outer *= layout->shape[i];
    for (int i = axis + 1; i < layout->rank; i++)
        inner *= layout->shape[i];
    for (int64_t i = 0; i < outer; i++)
        memmove(nth_element(array, i * length * inner),
                nth_element(array, i * layout->shape[axis] * inner),
                (size_t)(length * inner) * tamis_dtype_size(layout->dtype));
    layout->shape[axis] = length;
}

// The axis along which the kept ones lie: the first that the counts lack, unless one is given.
static int kept_axis(const Case *c, const tamis_array *counts)
{
    const tamis_attribute_info *given = attribute_with(c->op, TAMIS_ATTRIBUTE_AXIS);
    if (!given || !integer_field(&c->desc, given->is_set_offset, given->size))
        return counts->layout.rank;
    int axis = (int)integer_field(&c->desc, given->offset, given->size);
    return axis < 0 ? axis + c->inputs[0].view.rank : axis;
}

void drop_padding(const Case *c, int64_t cap, Outcome *outcome)
{
    tamis_array *counts = counts_of(c, outcome);
    if (!counts)
        return;
    int32_t *count = counts->data;
    for (int64_t i = 0; i < element_count(&counts->layout); i++)
        count[i] = (int32_t)smaller(count[i], cap);
    int64_t length = largest_count(counts);
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        tamis_array *output = &outcome->outputs[i];
        if (output->data && output->layout.rank > counts->layout.rank)
            shorten_axis(output, kept_axis(c, counts), length);
    }
}
