// The table of operations, as a binding relies on it.
#include "tests/support/support.h"

static bool has_input(tamis_op op, const char *name)
{
    size_t i = 0;
    while (tamis_op_input(op, i) && strcmp(tamis_op_input(op, i)->name, name) != 0)
        i++;
    return tamis_op_input(op, i) != NULL;
}

Test(table, every_attribute_has_help_and_lies_in_its_description)
{
    for (tamis_op op = 1; tamis_op_get_info(op); op++) {
        const tamis_attribute_info *each;
        size_t size = tamis_op_get_info(op)->desc_size;
        cr_expect_leq(size, sizeof(Description));
        cr_expect_null(tamis_op_attribute(op, MAX_ATTRIBUTES));
        for (size_t i = 0; (each = tamis_op_attribute(op, i)); i++) {
            cr_expect(each->help && each->offset >= 4 && each->offset + each->size <= size &&
                          (each->kind == TAMIS_ATTRIBUTE_CHOICE) == (each->choice_count > 0) &&
                          (!each->replaced_by || has_input(op, each->replaced_by)),
                      "%s of %s", each->name, tamis_op_name(op));
        }
    }
    cr_expect(!tamis_op_get_info(0) && !tamis_op_input(-1, 0) && !tamis_op_output(1, SIZE_MAX));
}

static void expect_outputs_as_listed(void *user, const char *name)
{
    (void)user;
    Case c;
    tamis_layout outputs[MAX_CASE_TENSORS];
    if (suite_hash(name, 0) % 4 != 0)
        return;
    cr_assert(suite_named(name, 0, &c) && case_infer(&c, outputs));
    const tamis_tensor_info *output;
    for (size_t i = 0; (output = tamis_op_output(c.op, i)); i++) {
        tamis_dtype dtype = outputs[i].dtype;
        if (!(dtype ? (output->dtypes >> dtype & 1) != 0 : output->is_optional) ||
            (output->role == TAMIS_ROLE_ELEMENTS && dtype != c.inputs[0].view.dtype))
            cr_expect_fail("%s of %s", output->name, name);
    }
    case_free(&c);
}

Test(table, outputs_have_the_types_that_it_lists)
{
    suite_visit(expect_outputs_as_listed, NULL);
}

Test(table, every_choice_is_checked_by_its_name)
{
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        const tamis_attribute_info *each;
        for (size_t i = 0; (each = tamis_op_attribute(op, i)); i++) {
            if (each->kind != TAMIS_ATTRIBUTE_CHOICE)
                continue;
            Case c;
            tamis_layout outputs[MAX_CASE_TENSORS];
            suite_case(op, 0, 0, &c);
            set_integer_field(&c.desc, each->offset, each->size, each->choice_count);
            cr_expect(!case_infer(&c, outputs) && strstr(tamis_last_error(), each->name));
            case_free(&c);
        }
    }
}
