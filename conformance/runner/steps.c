#include "conformance/runner/steps.h"

#include "conformance/suite/operations.h"

static void add_step(Step **steps, int *count, Step step)
{
    *steps = resize(*steps, (size_t)(*count + 1) * sizeof step);
    (*steps)[(*count)++] = step;
}

static void add_cuts(Step **steps, int *count, Step cut)
{
    for (cut.axis = 0; cut.axis < TAMIS_MAX_RANK; cut.axis++) {
        for (cut.is_everywhere = 0; cut.is_everywhere < 2; cut.is_everywhere++)
            add_step(steps, count, cut);
    }
}

Step *list_steps(tamis_op op, int *count)
{
    Step *steps = NULL;
    *count = 0;
    for (int part = 0; part < PARTS; part++) {
        for (int i = 0; tamis_op_input(op, (size_t)i); i++)
            add_cuts(&steps, count, (Step){.kind = STEP_CUT, .subject = i, .part = part});
    }
    for (int kind = STEP_DROP; kind <= STEP_PACK; kind++) {
        for (int i = 0; tamis_op_input(op, (size_t)i); i++)
            add_step(&steps, count, (Step){.kind = kind, .subject = i});
    }
    for (int kind = STEP_RESET; kind <= STEP_HALVE; kind++) {
        for (int i = 0; tamis_op_attribute(op, (size_t)i); i++)
            add_step(&steps, count, (Step){.kind = kind, .subject = i});
    }
    return steps;
}

json_t *step_as_json(Step step)
{
    return json_pack("{si, si, si, si, sb}", "kind", step.kind, "subject", step.subject, "axis",
                     step.axis, "part", step.part, "everywhere", step.is_everywhere);
}

static Step step_in(json_t *json)
{
    Step step = {0};
    json_unpack(json, "{si, si, si, si, sb}", "kind", &step.kind, "subject", &step.subject, "axis",
                &step.axis, "part", &step.part, "everywhere", &step.is_everywhere);
    return step;
}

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

// 0 for an axis that cannot be cut.
static int64_t size_to_cut(const Input *input, int axis)
{
    return axis < input->view.rank && !is_empty(&input->view) ? input->view.shape[axis] : 0;
}

static bool cut(Case *c, Step step)
{
    int64_t size = size_to_cut(&c->inputs[step.subject], step.axis);
    if (size < 2)
        return false;
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        if ((i == step.subject || step.is_everywhere) &&
            size_to_cut(&c->inputs[i], step.axis) == size)
            cut_axis(&c->inputs[i], step.axis, (Part)step.part);
    }
    if (suite_row(c->op)->follow_cut)
        suite_row(c->op)->follow_cut(c, size, c->inputs[step.subject].view.shape[step.axis]);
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

static bool simplify_attribute(Case *c, Step step)
{
    const char *name = tamis_op_attribute(c->op, (size_t)step.subject)->name;
    json_t *attributes = attributes_as_json(c->op, &c->desc);
    json_int_t value = json_integer_value(json_object_get(attributes, name));
    bool changed =
        step.kind == STEP_RESET
            ? json_object_del(attributes, name) == 0
            : value > 1 && json_object_set_new(attributes, name, json_integer(value / 2)) == 0;
    changed = changed && parse_attributes(c->op, attributes, NULL, &c->desc, &(Failure){0});
    json_decref(attributes);
    return changed;
}

bool apply_step(Step step, Case *c)
{
    switch (step.kind) {
    case STEP_CUT:
        return cut(c, step);
    case STEP_DROP:
        return drop(&c->inputs[step.subject]);
    case STEP_PACK:
        return pack(c, step.subject);
    default:
        return simplify_attribute(c, step);
    }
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
        applied = apply_step(step_in(json_array_get(steps, i)), c);
    return applied && is_valid(c);
}

bool may_apply(const Case *c, Step step)
{
    if (step.kind == STEP_DROP)
        return c->inputs[step.subject].data.data != NULL;
    if (step.kind == STEP_PACK)
        return c->inputs[step.subject].view.flags != 0;
    Case copy = *c; // the other steps leave the data alone
    return apply_step(step, &copy) && is_valid(&copy);
}
