#include "cli/kept.h"

enum { FIRST_ROOM = 1 << 13, GROWTH = 8 };

bool is_nms(tamis_op op)
{
    return op == TAMIS_OP_NMS || op == TAMIS_OP_MULTICLASS_NMS;
}

static tamis_optional_int *max_output_of(Case *c)
{
    return c->op == TAMIS_OP_NMS ? &c->desc.nms.max_output : &c->desc.multiclass.max_output;
}

// NULL if the outcome has none.
static tamis_array *counts_of(const Case *c, Outcome *outcome)
{
    for (size_t i = 0; tamis_op_output_name(c->op, i); i++) {
        if (strcmp(tamis_op_output_name(c->op, i), "count") == 0 && outcome->outputs[i].data)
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
    if (!is_nms(c->op) || !max_output_of(c)->is_set)
        return INT64_MAX;
    int64_t cap = max_output_of(c)->value;
    max_output_of(c)->value = smaller(cap, FIRST_ROOM);
    return cap;
}

// In one image.
static int64_t count_candidates(const Case *c)
{
    const tamis_layout *scores = &c->inputs[1].view;
    if (c->op == TAMIS_OP_NMS)
        return scores->shape[scores->rank - 1];
    bool is_one_a_box = c->desc.multiclass.candidates == TAMIS_CANDIDATES_BEST;
    return scores->shape[1] * (is_one_a_box ? 1 : scores->shape[2]);
}

void execute_past_cap(const Target *target, Case *c, int64_t cap, Outcome *outcome)
{
    if (!is_nms(c->op) || !max_output_of(c)->is_set) {
        execute(target, c, outcome);
        return;
    }
    int64_t most = cap < count_candidates(c) ? cap + 1 : count_candidates(c);
    for (int64_t room = smaller(most, FIRST_ROOM);; room = smaller(most, room * GROWTH)) {
        max_output_of(c)->value = room;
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

// The axis along which the kept ones lie. NMS has only the batch axis before it.
static int kept_axis(const Case *c, const tamis_array *counts)
{
    if (is_nms(c->op) || !c->desc.topk.axis.is_set)
        return counts->layout.rank;
    int axis = (int)c->desc.topk.axis.value;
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
