#include "cases/convert.h"

static bool takes(const tamis_tensor_info *input, tamis_dtype dtype)
{
    return input->dtypes >> dtype & 1;
}

// An index or a count that is past the type's range means the same at the end of that.
static void store_saturated(tamis_dtype dtype, void *element, double number)
{
    if (!is_float(dtype) && number >= end_of_integers(dtype))
        store_integer(dtype, element, dtype == TAMIS_I64 ? INT64_MAX : INT32_MAX);
    else
        store_number(dtype, element, number < lowest_value(dtype) ? lowest_value(dtype) : number);
}

static bool convert(Case *c, int index, tamis_dtype dtype, Failure *failure)
{
    tamis_array *given = &c->inputs[index].data, converted;
    tamis_layout layout = given->layout;
    layout.dtype = dtype;
    if (!array_create(&converted, &layout, failure))
        return false;
    bool is_label = tamis_op_input(c->op, (size_t)index)->role == TAMIS_ROLE_LABELS;
    for (int64_t i = 0, count = element_count(&layout); i < count; i++) {
        double number = nth_number(given, i);
        if (dtype == TAMIS_I64 && !is_float(given->layout.dtype) && (is_label || number < 0x1p63))
            store_integer(dtype, nth_element(&converted, i),
                          load_integer(given->layout.dtype, nth_element(given, i)));
        else
            store_saturated(dtype, nth_element(&converted, i), number);
    }
    array_free(given);
    *given = converted;
    c->inputs[index].view = layout;
    return true;
}

static bool refuse_element(const tamis_array *array, int64_t position, const char *reason,
                           Failure *failure)
{
    return REJECT(failure, "element %s is %s, %s", position_text(&array->layout, position).text,
                  element_text(array, position).text, reason);
}

// Integers take f32 only as far as it has them all, so that their differences are exact too.
static bool choose_float(const tamis_array *array, tamis_dtype *dtype, Failure *failure)
{
    tamis_dtype given = array->layout.dtype;
    *dtype = TAMIS_F32;
    for (int64_t i = 0, count = is_float(given) ? 0 : element_count(&array->layout); i < count;
         i++) {
        double number = nth_number(array, i);
        if (compare_with_number(given, nth_element(array, i), number) != 0)
            return refuse_element(
                array, i, "which no float holds: convert the array yourself, if it may be rounded",
                failure);
        *dtype = fabs(number) > 0x1p24 ? TAMIS_F64 : *dtype;
    }
    return true;
}

static bool choose_integer(const tamis_array *array, const tamis_tensor_info *input,
                           tamis_dtype *dtype, Failure *failure)
{
    *dtype = takes(input, TAMIS_I64) ? TAMIS_I64 : TAMIS_I32;
    if (array->layout.dtype == TAMIS_BOOL && input->role != TAMIS_ROLE_LABELS)
        return REJECT(
            failure,
            "it is bool, but must be whole numbers. For a mask, give the places where it is true");
    for (int64_t i = 0, count = is_float(array->layout.dtype) ? element_count(&array->layout) : 0;
         i < count; i++) {
        double number = nth_number(array, i);
        if (!isfinite(number) || number != floor(number))
            return refuse_element(array, i, "but must be a whole number", failure);
        if (input->role == TAMIS_ROLE_LABELS && !(number >= -0x1p63 && number < 0x1p63))
            return refuse_element(array, i, "but must fit i64", failure);
    }
    return true;
}

bool convert_inputs(Case *c, Failure *failure)
{
    const tamis_tensor_info *input;
    for (int i = 0; (input = tamis_op_input(c->op, (size_t)i)); i++) {
        const tamis_array *array = &c->inputs[i].data;
        if (!array->data || takes(input, array->layout.dtype))
            continue;
        if (array->layout.dtype == TAMIS_BOOL && strcmp(input->name, "bias") == 0)
            return REJECT(failure,
                          "bias is bool, but is added to the logits: for a mask, give 0 and -inf");
        tamis_dtype dtype;
        bool is_chosen = input->role == TAMIS_ROLE_NUMBERS
                             ? choose_float(array, &dtype, failure)
                             : choose_integer(array, input, &dtype, failure);
        if (!is_chosen || !convert(c, i, dtype, failure))
            return BLAME(failure, input->name);
    }
    return true;
}

bool round_inputs_to_f32(Case *c, Failure *failure)
{
    const tamis_tensor_info *input;
    for (int i = 0; (input = tamis_op_input(c->op, (size_t)i)); i++) {
        tamis_dtype dtype = c->inputs[i].view.dtype;
        bool may_be_f64 = dtype == TAMIS_F64 || (dtype != TAMIS_NONE && !takes(input, dtype));
        if (input->role == TAMIS_ROLE_NUMBERS && may_be_f64 && !convert(c, i, TAMIS_F32, failure))
            return false;
    }
    return true;
}
