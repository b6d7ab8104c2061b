// The library's table of operations, for people and for programs.
#include "cli/commands.h"

#include <stdlib.h>

static const char *const kinds[] = {[TAMIS_ATTRIBUTE_INT] = "int",
                                    [TAMIS_ATTRIBUTE_FLOAT] = "float",
                                    [TAMIS_ATTRIBUTE_FLAG] = "flag",
                                    [TAMIS_ATTRIBUTE_CHOICE] = "choice",
                                    [TAMIS_ATTRIBUTE_LIST] = "list"};

typedef const tamis_tensor_info *TensorAt(tamis_op op, size_t index);

static json_t *tensors_as_json(tamis_op op, TensorAt *tensor_at)
{
    json_t *list = json_array();
    const tamis_tensor_info *tensor;
    for (size_t i = 0; (tensor = tensor_at(op, i)); i++) {
        json_t *dtypes = json_array();
        for (tamis_dtype dtype = 1; tamis_dtype_name(dtype); dtype++) {
            if (tensor->dtypes >> dtype & 1)
                json_array_append_new(dtypes, json_string(tamis_dtype_name(dtype)));
        }
        json_array_append_new(list,
                              json_pack("{ss, so, sb, ss}", "name", tensor->name, "dtypes", dtypes,
                                        "optional", tensor->is_optional, "help", tensor->help));
    }
    return list;
}

static json_t *attribute_as_json(const tamis_attribute_info *attribute)
{
    json_t *choices = attribute->choices ? json_array() : NULL;
    for (uint32_t i = 0; choices && i < attribute->choice_count; i++) {
        if (attribute->choices[i])
            json_array_append_new(choices, choice_as_json(attribute->choices[i]));
    }
    return json_pack("{ss, ss, sb, so*, ss*, si, si, ss}", "name", attribute->name, "kind",
                     kinds[attribute->kind], "required", is_required(attribute, NULL), "choices",
                     choices, "default", attribute->default_text, "offset", (int)attribute->offset,
                     "size", (int)attribute->size, "help", attribute->help);
}

static json_t *op_as_json(tamis_op op)
{
    json_t *attributes = json_array();
    for (size_t i = 0; tamis_op_attribute(op, i); i++)
        json_array_append_new(attributes, attribute_as_json(tamis_op_attribute(op, i)));
    return json_pack("{ss, ss, so, so, so}", "name", tamis_op_name(op), "help",
                     tamis_op_get_info(op)->help, "inputs", tensors_as_json(op, tamis_op_input),
                     "outputs", tensors_as_json(op, tamis_op_output), "attributes", attributes);
}

static void print_tensors(const char *title, tamis_op op, TensorAt *tensor_at)
{
    printf("  %-11s", title);
    for (size_t i = 0; tensor_at(op, i); i++)
        printf(tensor_at(op, i)->is_optional ? " [%s]" : " %s", tensor_at(op, i)->name);
    putchar('\n');
}

static void print_op(tamis_op op)
{
    printf("%s: %s\n", tamis_op_name(op), tamis_op_get_info(op)->help);
    print_tensors("inputs", op, tamis_op_input);
    print_tensors("outputs", op, tamis_op_output);
    printf("  %-11s", "attributes");
    for (size_t i = 0; tamis_op_attribute(op, i); i++)
        printf(" %s", tamis_op_attribute(op, i)->name);
    putchar('\n');
}

int ops_command(int argc, char **argv)
{
    const char *json = NULL;
    const Usage usage = {
        .command = "ops",
        .operands = "",
        .about = "Lists the operations, which are the same on every device.",
        .example = "--json",
        .options = {{"json", NULL, "print an array of name, inputs, outputs and attributes",
                     &json}},
        .takes_device = true,
    };
    parse_arguments(&usage, argc, argv);
    json_t *all = json_array();
    for (tamis_op op = 1; tamis_op_name(op); op++) {
        if (json)
            json_array_append_new(all, op_as_json(op));
        else
            print_op(op);
    }
    if (json)
        print_json(json_incref(all));
    json_decref(all);
    return EXIT_SUCCESS;
}
