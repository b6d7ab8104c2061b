#include "cases/attributes.h"

#include "cases/io/text_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef tamis_attribute_info Attribute;

tamis_op op_named(const char *name)
{
    for (tamis_op op = 1; name && tamis_op_name(op); op++) {
        if (strcmp(name, tamis_op_name(op)) == 0)
            return op;
    }
    return 0;
}

Description empty_description(tamis_op op)
{
    Description desc;
    memset(&desc, 0, sizeof desc);
    desc.struct_size = tamis_op_get_info(op)->desc_size;
    return desc;
}

const Attribute *attribute_with(tamis_op op, uint32_t flags)
{
    size_t i = 0;
    while (tamis_op_attribute(op, i) && !(tamis_op_attribute(op, i)->flags & flags))
        i++;
    return tamis_op_attribute(op, i);
}

int find_choice(const Attribute *attribute, const char *word)
{
    for (uint32_t i = 0; word && i < attribute->choice_count; i++) {
        if (attribute->choices[i] && strcmp(attribute->choices[i], word) == 0)
            return (int)i;
    }
    return -1;
}

json_t *choice_as_json(const char *word)
{
    bool is_true = strcmp(word, "true") == 0;
    return is_true || strcmp(word, "false") == 0 ? json_boolean(is_true) : json_string(word);
}

bool parse_number(const json_t *value, double *number)
{
    const char *word = json_string_value(value);
    if (!word) {
        *number = json_number_value(value);
        return json_is_number(value);
    }
    bool negative = word[0] == '-', is_nan = strcmp(word + negative, "nan") == 0;
    size_t digits = strspn(word + negative, "0123456789");
    if (digits >= I64_DIGITS && !word[negative + digits]) {
        *number = strtod(word, NULL);
        return true;
    }
    *number = copysign(is_nan ? NAN : INFINITY, negative ? -1 : 1);
    return is_nan || strcmp(word + negative, "inf") == 0;
}

bool parse_list(const json_t *value, tamis_list *list)
{
    if (!json_is_array(value) || json_array_size(value) > TAMIS_MAX_RANK)
        return false;
    *list = (tamis_list){(int64_t)json_array_size(value), {0}};
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!json_is_integer(json_array_get(value, i)))
            return false;
        list->at[i] = json_integer_value(json_array_get(value, i));
    }
    return true;
}

static int parse_choice(const Attribute *attribute, const json_t *value)
{
    for (uint32_t i = 0; i < attribute->choice_count; i++) {
        json_t *choice = attribute->choices[i] ? choice_as_json(attribute->choices[i]) : NULL;
        bool is_chosen = json_equal(choice, value);
        json_decref(choice);
        if (is_chosen)
            return (int)i;
    }
    return -1;
}

static bool store_float(const Attribute *attribute, const json_t *value, Description *desc)
{
    double number;
    if (!parse_number(value, &number))
        return false;
    *FIELD_AT(float, desc, attribute->offset) = (float)number;
    if (attribute->f64_offset)
        *FIELD_AT(double, desc, attribute->f64_offset) = number;
    return true;
}

// False if the field is too narrow.
static bool store_whole(const Attribute *attribute, int64_t value, Description *desc)
{
    set_integer_field(desc, attribute->offset, attribute->size, value);
    return integer_field(desc, attribute->offset, attribute->size) == value;
}

// Stores the value, or returns what it should have been.
static const char *store(const Attribute *attribute, const json_t *value, Description *desc)
{
    switch (attribute->kind) {
    case TAMIS_ATTRIBUTE_INT:
        if (!json_is_integer(value))
            return "an integer";
        return store_whole(attribute, json_integer_value(value), desc) ? NULL : "a small integer";
    case TAMIS_ATTRIBUTE_FLOAT:
        return store_float(attribute, value, desc) ? NULL : "a number";
    case TAMIS_ATTRIBUTE_FLAG:
        store_whole(attribute, json_is_true(value) == !(attribute->flags & TAMIS_ATTRIBUTE_NEGATED),
                    desc);
        return json_is_boolean(value) ? NULL : "true or false";
    case TAMIS_ATTRIBUTE_CHOICE:
        store_whole(attribute, parse_choice(attribute, value), desc);
        return parse_choice(attribute, value) >= 0 ? NULL : "one of:";
    default:
        break;
    }
    bool is_list = parse_list(value, FIELD_AT(tamis_list, desc, attribute->offset));
    if (attribute->flags & TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS)
        return is_list && json_array_size(value) > 0
                   ? NULL
                   : "a list with an integer for each spatial axis";
    return is_list ? NULL : "a list of at most 8 integers";
}

bool is_required(const Attribute *attribute, const json_t *inputs)
{
    return (attribute->flags & TAMIS_ATTRIBUTE_REQUIRED) &&
           !(attribute->replaced_by && json_object_get(inputs, attribute->replaced_by));
}

static bool parse_attribute(const Attribute *attribute, const json_t *value, const json_t *inputs,
                            Description *desc, Failure *failure)
{
    if (!value || json_is_null(value))
        return !is_required(attribute, inputs) || REJECT(failure, "%s is missing", attribute->name);
    if (attribute->is_set_offset)
        set_integer_field(desc, attribute->is_set_offset, attribute->size, 1);
    const char *wanted = store(attribute, value, desc);
    if (!wanted)
        return true;
    char *given = json_dumps(value, JSON_ENCODE_ANY);
    set_failure(failure, TAMIS_INVALID, "%s is %.200s, but must be %s", attribute->name,
                given ? given : "wrong", wanted);
    free(given);
    for (uint32_t i = 0; i < attribute->choice_count; i++) {
        if (attribute->choices[i])
            set_failure(failure, TAMIS_INVALID, "%s %s", failure->text, attribute->choices[i]);
    }
    return false;
}

static bool has_attribute(tamis_op op, const char *name)
{
    for (size_t i = 0; tamis_op_attribute(op, i); i++) {
        if (strcmp(tamis_op_attribute(op, i)->name, name) == 0)
            return true;
    }
    return false;
}

bool parse_attributes(tamis_op op, json_t *attributes, const json_t *inputs, Description *desc,
                      Failure *failure)
{
    const char *name = tamis_op_name(op);
    if (attributes && !json_is_object(attributes))
        return REJECT(failure, "%s: attrs must be an object", name);
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
        if (!has_attribute(op, json_object_iter_key(at)))
            return REJECT(failure, "%s: there is no attribute \"%s\"", name,
                          json_object_iter_key(at));
    }
    *desc = empty_description(op);
    const Attribute *attribute;
    for (size_t i = 0; (attribute = tamis_op_attribute(op, i)); i++) {
        if (!parse_attribute(attribute, json_object_get(attributes, attribute->name), inputs, desc,
                             failure))
            return BLAME(failure, name);
    }
    return true;
}

json_t *number_as_json(double number)
{
    if (isfinite(number))
        return json_real(number);
    return json_sprintf("%s%s", signbit(number) ? "-" : "", isnan(number) ? "nan" : "inf");
}

json_t *list_as_json(const int64_t *values, int64_t count)
{
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(values[i]));
    return list;
}

// NULL for the default.
static json_t *load(const Attribute *attribute, const Description *desc)
{
    bool is_given = attribute->is_set_offset
                        ? integer_field(desc, attribute->is_set_offset, attribute->size) != 0
                        : (attribute->flags & TAMIS_ATTRIBUTE_REQUIRED) != 0;
    if (attribute->kind == TAMIS_ATTRIBUTE_LIST) {
        const tamis_list *list = FIELD_AT(const tamis_list, desc, attribute->offset);
        return list->count || is_given ? list_as_json(list->at, list->count) : NULL;
    }
    if (attribute->kind == TAMIS_ATTRIBUTE_FLOAT) {
        double wide =
            attribute->f64_offset ? *FIELD_AT(const double, desc, attribute->f64_offset) : 0;
        double number = wide != 0 ? wide : (double)*FIELD_AT(const float, desc, attribute->offset);
        return number != 0 || is_given ? number_as_json(number) : NULL;
    }
    int64_t whole = integer_field(desc, attribute->offset, attribute->size);
    if (attribute->kind == TAMIS_ATTRIBUTE_INT)
        return whole || is_given ? json_integer(whole) : NULL;
    if (whole == 0)
        return NULL;
    return attribute->kind == TAMIS_ATTRIBUTE_CHOICE
               ? choice_as_json(attribute->choices[whole])
               : json_boolean(!(attribute->flags & TAMIS_ATTRIBUTE_NEGATED));
}

json_t *attributes_as_json(tamis_op op, const Description *desc)
{
    json_t *attributes = json_object();
    const Attribute *attribute;
    for (size_t i = 0; (attribute = tamis_op_attribute(op, i)); i++) {
        json_t *value = load(attribute, desc);
        if (value)
            json_object_set_new(attributes, attribute->name, value);
    }
    return attributes;
}
