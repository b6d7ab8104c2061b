#include "cli/cases/attributes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool parse_number(const json_t *value, double *number)
{
    const char *word = json_string_value(value);
    if (!word) {
        *number = json_number_value(value);
        return json_is_number(value);
    }
    bool negative = word[0] == '-', is_nan = strcmp(word + negative, "nan") == 0;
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

static bool parse_choice(const Attribute *attribute, const json_t *value, int32_t *field)
{
    for (*field = 0; json_is_string(value) && *field < MAX_CHOICES; ++*field) {
        const char *choice = attribute->choices[*field];
        if (choice && strcmp(choice, json_string_value(value)) == 0)
            return true;
    }
    return false;
}

static bool parse_wrap(const json_t *value, int32_t *field)
{
    if (json_is_boolean(value)) {
        *field = json_is_true(value) ? TAMIS_WRAP_ON : TAMIS_WRAP_OFF;
        return true;
    }
    *field = TAMIS_WRAP_PADDING;
    return json_is_string(value) && strcmp(json_string_value(value), "padding") == 0;
}

// Stores the value, or returns what it should have been.
static const char *store(const Attribute *attribute, const json_t *value, void *field)
{
    int64_t integer = json_integer_value(value);
    double number = 0;
    switch (attribute->kind) {
    case KIND_INT32:
        *(int32_t *)field = (int32_t)integer;
        return json_is_integer(value) && integer == (int32_t)integer ? NULL : "a small integer";
    case KIND_OPTIONAL_INT:
        ((tamis_optional_int *)field)->is_set = 1;
        // fall through
    case KIND_INT64:
        *(int64_t *)field = integer;
        return json_is_integer(value) ? NULL : "an integer";
    case KIND_OPTIONAL_FLOAT:
        ((tamis_optional_float *)field)->is_set = 1;
        // fall through
    case KIND_FLOAT:
        if (!parse_number(value, &number))
            return "a number";
        *(float *)field = (float)number;
        return NULL;
    case KIND_CHOICE:
        return parse_choice(attribute, value, field) ? NULL : "one of:";
    case KIND_SPATIAL_LIST:
        return parse_list(value, field) && json_array_size(value) > 0
                   ? NULL
                   : "a list with an integer for each spatial axis";
    case KIND_LIST:
        return parse_list(value, field) ? NULL : "a list of at most 8 integers";
    case KIND_WIDE_FLAG:
        *(int64_t *)field = json_is_true(value);
        break;
    case KIND_WRAP:
        return parse_wrap(value, field) ? NULL : "true, false or \"padding\"";
    default:
        *(int32_t *)field = json_is_true(value) == (attribute->kind == KIND_FLAG);
    }
    return json_is_boolean(value) ? NULL : "true or false";
}

bool is_required(const Attribute *attribute, const json_t *inputs)
{
    return attribute->required &&
           !(attribute->replaced_by && json_object_get(inputs, attribute->replaced_by));
}

static bool parse_attribute(const Attribute *attribute, const json_t *value, const json_t *inputs,
                            AnyDesc *desc, Failure *failure)
{
    if (!value || json_is_null(value))
        return !is_required(attribute, inputs) || REJECT(failure, "%s is missing", attribute->name);
    const char *wanted = store(attribute, value, (char *)desc + attribute->offset);
    if (!wanted)
        return true;
    char *given = json_dumps(value, JSON_ENCODE_ANY);
    set_failure(failure, TAMIS_INVALID, "%s is %.200s, but must be %s", attribute->name,
                given ? given : "wrong", wanted);
    free(given);
    for (int i = 0; attribute->choices && i < MAX_CHOICES; i++) {
        if (attribute->choices[i])
            set_failure(failure, TAMIS_INVALID, "%s %s", failure->text, attribute->choices[i]);
    }
    return false;
}

static bool has_attribute(const OpSyntax *syntax, const char *name)
{
    for (int i = 0; syntax->attributes[i]; i++) {
        if (strcmp(syntax->attributes[i]->name, name) == 0)
            return true;
    }
    return false;
}

bool parse_attributes(const OpSyntax *syntax, json_t *attributes, const json_t *inputs,
                      AnyDesc *desc, Failure *failure)
{
    const char *op = tamis_op_name(syntax->op);
    if (attributes && !json_is_object(attributes))
        return REJECT(failure, "%s: attrs must be an object", op);
    for (void *at = json_object_iter(attributes); at; at = json_object_iter_next(attributes, at)) {
        if (!has_attribute(syntax, json_object_iter_key(at)))
            return REJECT(failure, "%s: there is no attribute \"%s\"", op,
                          json_object_iter_key(at));
    }
    memset(desc, 0, sizeof *desc);
    desc->struct_size = syntax->desc_size;
    for (int i = 0; syntax->attributes[i]; i++) {
        const Attribute *attribute = syntax->attributes[i];
        if (!parse_attribute(attribute, json_object_get(attributes, attribute->name), inputs, desc,
                             failure))
            return BLAME(failure, op);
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
static json_t *load(const Attribute *attribute, const void *field)
{
    const int32_t *word = field;
    const int64_t *wide = field;
    const float *number = field;
    const tamis_list *list = field;
    switch (attribute->kind) {
    case KIND_INT32:
        return *word || attribute->required ? json_integer(*word) : NULL;
    case KIND_INT64:
        return *wide || attribute->required ? json_integer(*wide) : NULL;
    case KIND_OPTIONAL_INT:
        return ((const tamis_optional_int *)field)->is_set ? json_integer(*wide) : NULL;
    case KIND_FLOAT:
        return *number != 0 || attribute->required ? number_as_json(*number) : NULL;
    case KIND_OPTIONAL_FLOAT:
        return ((const tamis_optional_float *)field)->is_set ? number_as_json(*number) : NULL;
    case KIND_CHOICE:
        return *word ? json_string(attribute->choices[*word]) : NULL;
    case KIND_SPATIAL_LIST:
    case KIND_LIST:
        return list->count || attribute->required ? list_as_json(list->at, list->count) : NULL;
    case KIND_WRAP:
        if (*word == TAMIS_WRAP_PADDING)
            return json_string("padding");
        return *word ? json_boolean(*word == TAMIS_WRAP_ON) : NULL;
    case KIND_WIDE_FLAG:
        return *wide ? json_true() : NULL;
    default:
        return *word ? json_boolean(attribute->kind == KIND_FLAG) : NULL;
    }
}

json_t *attributes_as_json(const OpSyntax *syntax, const AnyDesc *desc)
{
    json_t *attributes = json_object();
    for (const Attribute *const *attribute = syntax->attributes; *attribute; attribute++) {
        json_t *value = load(*attribute, (const char *)desc + (*attribute)->offset);
        if (value)
            json_object_set_new(attributes, (*attribute)->name, value);
    }
    return attributes;
}
