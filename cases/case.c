#include "cases/case.h"

#include "cases/npy.h"

void case_set_input(Case *c, int index, tamis_array data)
{
    c->inputs[index] = (Input){.data = data, .view = data.layout};
}

bool case_load_input(Case *c, int index, const char *path, Failure *failure)
{
    tamis_array array;
    NpyMarks marks;
    if (!npy_read_marked(path, &array, &marks, failure))
        return false;
    case_set_input(c, index, array);
    c->inputs[index].is_padded = marks.is_padded;
    return true;
}

void case_respect_padding(Case *c)
{
    bool has_padding = false;
    for (size_t i = 0; tamis_op_input(c->op, i); i++)
        has_padding |=
            c->inputs[i].is_padded && tamis_op_input(c->op, i)->role == TAMIS_ROLE_INDICES;
    const tamis_attribute_info *each;
    for (size_t i = 0; has_padding && (each = tamis_op_attribute(c->op, i)); i++) {
        if (find_choice(each, "padding") >= 0 &&
            integer_field(&c->desc, each->offset, each->size) == 0)
            set_integer_field(&c->desc, each->offset, each->size, find_choice(each, "padding"));
    }
}

bool case_infer(const Case *c, tamis_layout outputs[MAX_CASE_TENSORS])
{
    tamis_layout inputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        inputs[i] = c->inputs[i].view;
    return c->malformed.status == TAMIS_OK && tamis_infer(c->op, &c->desc, inputs, MAX_CASE_TENSORS,
                                                          outputs, MAX_CASE_TENSORS) == TAMIS_OK;
}

void outcome_free(Outcome *outcome)
{
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        array_free(&outcome->outputs[i]);
}

void case_free(Case *c)
{
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        if (!c->inputs[i].is_borrowed)
            array_free(&c->inputs[i].data);
    }
    outcome_free(&c->expected.outcome);
}

const char *find_variant(tamis_op op, const char *name)
{
    size_t row = 0;
    while (tamis_op_variant_name(op, row) && strcmp(tamis_op_variant_name(op, row), name) != 0)
        row++;
    return tamis_op_variant_name(op, row);
}
