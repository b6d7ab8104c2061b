// An operation's attributes as options, by the library's table.
#ifndef CLI_ATTRIBUTE_OPTIONS_H
#define CLI_ATTRIBUTE_OPTIONS_H

#include "cli/options.h"

// The options of one attribute, and what was given for them.
typedef struct {
    const tamis_attribute_info *attribute;
    ShortText name, negated_name, placeholder, help;
    const char *value;
} AttributeOption;

// Adds its options from `next` on, and returns their end. They point into `own`.
Option *add_attribute_options(Option *next, const tamis_attribute_info *attribute,
                              AttributeOption *own);

// What is not a value of the right kind stays text, for parse_attributes() to reject. NULL if that
// is not UTF-8.
json_t *value_of_option(const AttributeOption *option, int spatial_axes);

// Whether it is a whole number that integers of that type would no longer meet exactly.
bool would_be_rounded(const AttributeOption *option, tamis_dtype compared_with);

#endif
