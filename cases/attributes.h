// An operation's attributes as JSON, by the library's table. The rules on their values are its own.
#ifndef CASES_ATTRIBUTES_H
#define CASES_ATTRIBUTES_H

#include "api/base/description.h"
#include "cases/io/text.h"

enum { MAX_ATTRIBUTES = 64 };

// 0 for an unknown name, and for NULL.
tamis_op op_named(const char *name);
// With every attribute at its default.
Description empty_description(tamis_op op);
// The first with any of these TAMIS_ATTRIBUTE_ flags, or NULL.
const tamis_attribute_info *attribute_with(tamis_op op, uint32_t flags);
// The position of a word among the choices, or -1.
int find_choice(const tamis_attribute_info *attribute, const char *word);

// `inputs` is an object with a key for each input that is given.
bool is_required(const tamis_attribute_info *attribute, const json_t *inputs);
bool parse_attributes(tamis_op op, json_t *attributes, const json_t *inputs, Description *desc,
                      Failure *failure);

// The inverse. Attributes that have their default are left out.
json_t *attributes_as_json(tamis_op op, const Description *desc);
json_t *choice_as_json(const char *word);
json_t *number_as_json(double number);
json_t *list_as_json(const int64_t *values, int64_t count);

// A JSON number, or one of the strings inf, -inf, nan and -nan, or the digits of a huge integer.
bool parse_number(const json_t *value, double *number);
// At most TAMIS_MAX_RANK integers.
bool parse_list(const json_t *value, tamis_list *list);

#endif
