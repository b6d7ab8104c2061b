#include "cli/conformance/shrink.h"

enum { MOST_SECONDS = 60 };

typedef enum { FIRST_HALF, SECOND_HALF, ALL_BUT_LAST, ALL_BUT_FIRST, PARTS } Part;

// A cut is made in one input, or in every axis of that size, as the inputs of NMS need.
enum {
    CUTS = MAX_CASE_TENSORS * TAMIS_MAX_RANK * PARTS * 2,
    FIRST_DROP = CUTS,
    FIRST_PACK = FIRST_DROP + MAX_CASE_TENSORS,
    FIRST_RESET = FIRST_PACK + MAX_CASE_TENSORS,
    FIRST_HALVING = FIRST_RESET + MAX_ATTRIBUTES,
    STEPS = FIRST_HALVING + MAX_ATTRIBUTES,
};

static void cut_axis(Input *input, int axis, Part part)
{
    tamis_layout *view = &input->view;
    for (int64_t i = view->rank - 1, stride = 1; !view->flags && i >= 0; stride *= view->shape[i--])
        view->strides[i] = stride;
    view->flags = TAMIS_LAYOUT_STRIDED;
    int64_t dropped = part <= SECOND_HALF ? view->shape[axis] / 2 : 1;
    view->shape[axis] -= dropped;
    if (part == SECOND_HALF || part == ALL_BUT_FIRST)
        input->offset += dropped * view->strides[axis];
}

static bool cut(Case *c, int step)
{
    bool is_everywhere = step % 2;
    int axis = step / 2 % TAMIS_MAX_RANK, input = step / 2 / TAMIS_MAX_RANK % MAX_CASE_TENSORS;
    Part part = (Part)(step / 2 / TAMIS_MAX_RANK / MAX_CASE_TENSORS);
    int64_t size = axis < c->inputs[input].view.rank ? c->inputs[input].view.shape[axis] : 0;
    if (size < 2 || is_empty(&c->inputs[input].view))
        return false;
    cut_axis(&c->inputs[input], axis, part);
    for (int other = 0; is_everywhere && other < MAX_CASE_TENSORS; other++) {
        if (axis < c->inputs[other].view.rank && c->inputs[other].view.shape[axis] == size &&
            !is_empty(&c->inputs[other].view))
            cut_axis(&c->inputs[other], axis, part);
    }
    if (c->op == TAMIS_OP_TOPK && c->desc.topk.k == size)
        c->desc.topk.k = c->inputs[input].view.shape[axis];
    return true;
}

static bool drop(Input *input)
{
    bool was_given = input->data.data != NULL;
    array_free(&input->data);
    *input = (Input){0};
    return was_given;
}

static bool pack(Case *c, int index)
{
    Input *input = &c->inputs[index];
    tamis_layout dense = {input->view.dtype, input->view.rank};
    memcpy(dense.shape, input->view.shape, sizeof dense.shape);
    tamis_array packed;
    Failure failure;
    if (!input->view.flags || !array_create(&packed, &dense, &failure))
        return false;
    const tamis_array view = {input->view, nth_element(&input->data, input->offset)};
    Point point = {{0}};
    for (int64_t i = 0; i < element_count(&dense); i++, next_point(&point, &dense))
        memcpy(nth_element(&packed, i), element_at(&view, &point), tamis_dtype_size(dense.dtype));
    drop(input);
    case_set_input(c, index, packed);
    return true;
}

// To its default, or to half its value.
static bool simplify_attribute(Case *c, int index, bool halves)
{
    const OpSyntax *syntax = op_syntax_named(tamis_op_name(c->op));
    if (!syntax->attributes[index])
        return false;
    const char *name = syntax->attributes[index]->name;
    json_t *attributes = attributes_as_json(syntax, &c->desc);
    json_int_t value = json_integer_value(json_object_get(attributes, name));
    Failure failure;
    bool changed =
        (halves ? value > 1 && json_object_set_new(attributes, name, json_integer(value / 2)) == 0
                : json_object_del(attributes, name) == 0) &&
        parse_attributes(syntax, attributes, NULL, &c->desc, &failure);
    json_decref(attributes);
    return changed;
}

static bool apply_step(int step, Case *c)
{
    if (step < FIRST_DROP)
        return cut(c, step);
    if (step < FIRST_PACK)
        return drop(&c->inputs[step - FIRST_DROP]);
    if (step < FIRST_RESET)
        return pack(c, step - FIRST_PACK);
    return simplify_attribute(c, (step - FIRST_RESET) % MAX_ATTRIBUTES, step >= FIRST_HALVING);
}

static bool is_valid(const Case *c)
{
    tamis_layout outputs[MAX_CASE_TENSORS];
    return case_infer(c, outputs);
}

bool apply_steps(const json_t *steps, Case *c)
{
    if (!steps)
        return true;
    outcome_free(&c->expected.outcome);
    c->expected = (Expectation){0};
    bool applied = is_valid(c);
    for (size_t i = 0; i < json_array_size(steps) && applied; i++)
        applied = apply_step((int)json_integer_value(json_array_get(steps, i)), c);
    return applied && is_valid(c);
}

// Most steps do not apply, which shows without the worker making the case.
static bool may_apply(const Case *current, int step)
{
    if (step >= FIRST_DROP && step < FIRST_RESET) {
        const Input *input = &current->inputs[(step - FIRST_DROP) % MAX_CASE_TENSORS];
        return step < FIRST_PACK ? input->data.data != NULL : input->view.flags != 0;
    }
    Case copy = *current; // the other steps leave the data alone
    return apply_step(step, &copy) && is_valid(&copy);
}

// Keeps the trial's steps as the result's if it fails as the result does.
static bool still_fails(Session *session, Trial trial, json_t **result)
{
    if (worker_is_out_of_time(&session->worker))
        return false;
    json_t *again = session_run(session, trial);
    // A run that the deadline cut short would pass for a hang.
    bool fails =
        has_status(again, text_in(*result, "status")) && !worker_is_out_of_time(&session->worker);
    if (fails) {
        json_object_set_new(again, "steps", json_deep_copy(trial.steps));
        json_object_update(*result, again);
    }
    json_decref(again);
    return fails;
}

json_t *shrink(Session *session, Trial trial, json_t *result)
{
    Case current;
    Failure failure;
    json_t *steps = json_array();
    trial.steps = steps;
    bool shrinks =
        load_entry(&session->selection->entries[trial.entry], trial.seed, &current, &failure) &&
        still_fails(session, trial, &result);
    for (double end = now_ms() + 1e3 * MOST_SECONDS; shrinks;) {
        shrinks = false;
        for (int step = 0;
             step < STEPS && now_ms() < end && !worker_is_out_of_time(&session->worker); step++) {
            if (!may_apply(&current, step))
                continue;
            json_array_append_new(steps, json_integer(step));
            if (still_fails(session, trial, &result)) {
                apply_step(step--, &current); // and try it again
                shrinks = true;
            } else {
                json_array_remove(steps, json_array_size(steps) - 1);
            }
        }
    }
    json_decref(steps);
    case_free(&current);
    return result;
}
