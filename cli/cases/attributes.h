// Each operation's attributes: their names in case files and on the command line, and where they go
// in its description. The rules on their values are the library's.
#ifndef CLI_CASES_ATTRIBUTES_H
#define CLI_CASES_ATTRIBUTES_H

#include "cli/cases/text.h"

typedef union {
    uint32_t struct_size;
    tamis_pool_desc pool;
    tamis_topk_desc topk;
    tamis_nms_desc nms;
    tamis_multiclass_nms_desc multiclass;
    tamis_local_peaks_desc peaks;
    tamis_gather_desc gather;
    tamis_gather_slices_desc slices;
} AnyDesc;

typedef enum {
    KIND_INT32,
    KIND_INT64,
    KIND_OPTIONAL_INT,
    KIND_FLOAT,
    KIND_OPTIONAL_FLOAT,
    KIND_FLAG,         // true is 1
    KIND_WIDE_FLAG,    // likewise, in 64 bits
    KIND_NEGATED_FLAG, // true is 0
    KIND_WRAP,         // true is TAMIS_WRAP_ON, and "padding" TAMIS_WRAP_PADDING
    KIND_CHOICE,       // a word, stored as its position in `choices`
    KIND_SPATIAL_LIST, // never empty
    KIND_LIST,
} AttributeKind;

enum { MAX_CHOICES = 10, MAX_ATTRIBUTES = 32 };

typedef struct {
    const char *name;
    AttributeKind kind;
    size_t offset;
    const char *help;
    const char *const *choices; // MAX_CHOICES of them, some NULL
    bool required;
    const char *replaced_by; // an input: where that is given, this is not required
} Attribute;

typedef struct {
    tamis_op op;
    uint32_t desc_size;
    int required_inputs;
    const char *summary;
    const char *example; // the arguments of a direct command
    const Attribute *attributes[MAX_ATTRIBUTES];
} OpSyntax;

// NULL past the end, and for an unknown name.
const OpSyntax *op_syntax_at(int index);
const OpSyntax *op_syntax_named(const char *name);

// `inputs` is an object with a key for each input that is given.
bool is_required(const Attribute *attribute, const json_t *inputs);
bool parse_attributes(const OpSyntax *syntax, json_t *attributes, const json_t *inputs,
                      AnyDesc *desc, Failure *failure);

// The inverse. Attributes that have their default are left out.
json_t *attributes_as_json(const OpSyntax *syntax, const AnyDesc *desc);
json_t *number_as_json(double number);
json_t *list_as_json(const int64_t *values, int64_t count);

// A JSON number, or one of the strings inf, -inf, nan and -nan.
bool parse_number(const json_t *value, double *number);
// At most TAMIS_MAX_RANK integers.
bool parse_list(const json_t *value, tamis_list *list);

#endif
