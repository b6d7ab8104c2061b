#include "cli/attribute_options.h"

#include <stdlib.h>

static const struct {
    const char *alias, *attribute;
} aliases[] = {{"iou", "iou_threshold"}, {"score", "score_threshold"}};

static bool has_opposite(const tamis_attribute_info *attribute)
{
    return (attribute->flags & TAMIS_ATTRIBUTE_NEGATED) || find_choice(attribute, "true") >= 0;
}

static bool is_switch(const tamis_attribute_info *attribute)
{
    return attribute->kind == TAMIS_ATTRIBUTE_FLAG || has_opposite(attribute);
}

static ShortText placeholder_for(const tamis_attribute_info *attribute)
{
    ShortText text = {"N,..."};
    if (attribute->kind != TAMIS_ATTRIBUTE_LIST)
        text.text[1] = '\0';
    for (size_t i = 0, used = 0; i < attribute->choice_count; i++) {
        if (attribute->choices[i])
            used += (size_t)snprintf(text.text + used, sizeof text.text - used, used ? "|%s" : "%s",
                                     attribute->choices[i]);
    }
    return text;
}

Option *add_attribute_options(Option *next, const tamis_attribute_info *attribute,
                              AttributeOption *own)
{
    *own = (AttributeOption){.attribute = attribute,
                             .name = dashed(attribute->name),
                             .placeholder = placeholder_for(attribute)};
    snprintf(own->help.text, sizeof own->help.text, attribute->default_text ? "%s (%s)" : "%s",
             attribute->help, attribute->default_text);
    const char *argument = is_switch(attribute) ? NULL : own->placeholder.text;
    char letter = (char)(attribute->name[1] ? '\0' : attribute->name[0]);
    *next++ = (Option){own->name.text, argument, own->help.text, &own->value, letter};
    if (has_opposite(attribute)) {
        snprintf(own->negated_name.text, sizeof own->negated_name.text, "no-%.100s",
                 dashed(attribute->name).text);
        *next++ = (Option){own->negated_name.text, NULL, "the opposite", &own->value};
    }
    for (int i = 0; i < COUNT_OF(aliases); i++) {
        if (strcmp(aliases[i].attribute, attribute->name) == 0)
            *next++ = (Option){aliases[i].alias, argument, "short for the above", &own->value};
    }
    return next;
}

// NULL unless it is whole numbers with commas between. One stands for every spatial axis.
static json_t *parse_integers(const tamis_attribute_info *attribute, const char *text,
                              int spatial_axes)
{
    char *json = format_text(attribute->kind == TAMIS_ATTRIBUTE_LIST ? "[%s]" : "%s", text);
    json_t *value = json_loads(json, JSON_DECODE_ANY, NULL);
    free(json);
    if ((attribute->flags & TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS) && json_array_size(value) == 1) {
        for (int axis = 1; axis < spatial_axes; axis++)
            json_array_append(value, json_array_get(value, 0));
    }
    return json_is_null(value) ? NULL : value;
}

bool would_be_rounded(const AttributeOption *option, tamis_dtype compared_with)
{
    if (option->attribute->kind != TAMIS_ATTRIBUTE_FLOAT ||
        (compared_with != TAMIS_I64 && compared_with != TAMIS_U64))
        return false;
    const char *digits = option->value + strspn(option->value, "+-0");
    char held[32];
    snprintf(held, sizeof held, "%.0f", strtod(digits, NULL));
    return digits[0] && !digits[strspn(digits, "0123456789")] && strlen(digits) <= 20 &&
           strcmp(held, digits) != 0;
}

json_t *value_of_option(const AttributeOption *option, int spatial_axes)
{
    const tamis_attribute_info *attribute = option->attribute;
    const char *text = option->value;
    if (is_switch(attribute))
        return json_boolean(strcmp(text, option->name.text) == 0);
    json_t *value = NULL;
    if (attribute->kind == TAMIS_ATTRIBUTE_FLOAT) {
        char *end;
        double number = strtod(text, &end);
        value = end != text && !*end && isfinite(number) ? json_real(number) : NULL;
    } else if (attribute->kind != TAMIS_ATTRIBUTE_CHOICE) {
        value = parse_integers(attribute, text, spatial_axes);
    }
    return value ? value : json_string(text);
}
