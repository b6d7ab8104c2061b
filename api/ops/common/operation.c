// Holds a call to its operation's table.
#include "api/ops/common/operation.h"

#include "api/base/float_mode.h"
#include "api/base/import.h"
#include "api/ops/common/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static tamis_status check_choice(const tamis_attribute_info *attribute, int64_t value)
{
    if (value == 0 || (value > 0 && value < attribute->choice_count && attribute->choices[value]))
        return TAMIS_OK;
    tms_set_error("%s is %" PRId64 ", but must be one of: 0 (%s)", attribute->name, value,
                  attribute->choices[0] ? attribute->choices[0] : "the default");
    for (uint32_t i = 1; i < attribute->choice_count; i++) {
        if (attribute->choices[i])
            tms_set_error("%s, %" PRIu32 " (%s)", tamis_last_error(), i, attribute->choices[i]);
    }
    return TAMIS_INVALID;
}

static tamis_status check_list(const tamis_attribute_info *attribute, const tamis_list *list)
{
    const uint32_t never_empty = TAMIS_ATTRIBUTE_REQUIRED | TAMIS_ATTRIBUTE_PER_SPATIAL_AXIS;
    if (list->count < 0 || list->count > TAMIS_MAX_RANK)
        return INVALID("%s has %" PRId64 " entries, but a list has 0 to %d", attribute->name,
                       list->count, TAMIS_MAX_RANK);
    if (list->count == 0 && (attribute->flags & never_empty) == never_empty)
        return INVALID("%s is missing", attribute->name);
    return TAMIS_OK;
}

// Fills in whichever of a float and its NAME_f64 the caller has left out.
static tamis_status complete_float(const tamis_attribute_info *attribute, Description *desc)
{
    float *narrow = FIELD_AT(float, desc, attribute->offset);
    double *wide = attribute->f64_offset ? FIELD_AT(double, desc, attribute->f64_offset) : NULL;
    if (isnan(*narrow) || (wide && isnan(*wide)))
        return INVALID("%s is NaN, but must be a number", attribute->name);
    if (!wide)
        return TAMIS_OK;
    if (*wide == 0) {
        *wide = *narrow;
        return TAMIS_OK;
    }
    if (*narrow != 0 && *narrow != (float)*wide)
        return INVALID("%s is %g, but %s_f64 is %g: give one, or the same number in both",
                       attribute->name, (double)*narrow, attribute->name, *wide);
    *narrow = (float)*wide;
    if (attribute->is_set_offset)
        set_integer_field(desc, attribute->is_set_offset, attribute->size, 1);
    return TAMIS_OK;
}

static tamis_status check_is_set(const tamis_attribute_info *attribute, const Description *desc)
{
    if (!attribute->is_set_offset || integer_field(desc, attribute->is_set_offset, attribute->size))
        return TAMIS_OK;
    if (attribute->kind == TAMIS_ATTRIBUTE_FLOAT
            ? *FIELD_AT(const float, desc, attribute->offset) != 0
            : integer_field(desc, attribute->offset, attribute->size) != 0)
        return INVALID("%s has a value, but is not marked as set (TAMIS_SET does both)",
                       attribute->name);
    return attribute->flags & TAMIS_ATTRIBUTE_REQUIRED ? INVALID("%s is missing", attribute->name)
                                                       : TAMIS_OK;
}

static tamis_status import_attribute(const tamis_attribute_info *attribute, Description *desc)
{
    if (attribute->kind == TAMIS_ATTRIBUTE_CHOICE)
        TRY(check_choice(attribute, integer_field(desc, attribute->offset, attribute->size)));
    if (attribute->kind == TAMIS_ATTRIBUTE_LIST)
        TRY(check_list(attribute, FIELD_AT(const tamis_list, desc, attribute->offset)));
    if (attribute->kind == TAMIS_ATTRIBUTE_FLOAT)
        TRY(complete_float(attribute, desc));
    return check_is_set(attribute, desc);
}

static tamis_status import_inputs(Problem *problem, const tamis_layout *inputs, size_t count)
{
    if (count > MAX_INPUTS || (count > 0 && !inputs))
        return INVALID("the list of %zu inputs is too long, or NULL", count);
    for (size_t i = 0; i < MAX_INPUTS; i++) {
        const tamis_tensor_info *input = &problem->operation->inputs[i];
        if (i >= count || inputs[i].dtype == TAMIS_NONE) {
            if (input->name && !input->is_optional)
                return INVALID("input %s is missing", input->name);
            continue;
        }
        if (!input->name)
            return INVALID("input %zu is given, but there is no such input", i);
        TRY(tms_layout_import(&problem->inputs[i], &inputs[i], input->name));
        TRY(tms_require_type(input->name, inputs[i].dtype, input->dtypes));
    }
    return TAMIS_OK;
}

static tamis_status validate(Problem *problem, const void *desc, const tamis_layout *inputs,
                             size_t input_count)
{
    const Operation *operation = problem->operation;
    TRY(tms_import(&problem->desc, operation->info.desc_size, operation->first_desc_size, desc));
    TRY(import_inputs(problem, inputs, input_count));
    for (const tamis_attribute_info *each = operation->attributes; each->name; each++)
        TRY(import_attribute(each, &problem->desc));
    TRY(operation->infer(problem));
    for (int i = 0; i < MAX_OUTPUTS; i++) {
        if (problem->outputs[i].dtype == TAMIS_NONE)
            continue;
        tamis_layout dense = tms_layout_dense(&problem->outputs[i]);
        TRY(tms_layout_import(&problem->outputs[i], &dense, operation->outputs[i].name));
    }
    return TAMIS_OK;
}

tamis_status tms_problem_create(Problem *problem, const Operation *operation, const void *desc,
                                const tamis_layout *inputs, size_t input_count)
{
    *problem = (Problem){.op = operation->op, .operation = operation};
    const fenv_t callers = enter_default_float_mode();
    return tms_blame(operation->info.name,
                     leave_float_mode(&callers, validate(problem, desc, inputs, input_count)));
}

tamis_status tms_problem_plan(const Problem *problem, const Limits *limits, const char *variant,
                              LaunchList *list)
{
    const Operation *operation = problem->operation;
    Planner planner = tms_planner(limits, operation->variants);
    if (variant) {
        const Variant *row = operation->variants;
        while (row->name && strcmp(row->name, variant) != 0)
            row++;
        if (!row->name)
            return INVALID("%s: there is no variant \"%s\"", operation->info.name, variant);
        planner.forced = row;
    }
    operation->plan(&planner, problem);
    if (planner.status != TAMIS_OK) {
        free(planner.list.launches);
        return tms_blame(operation->info.name, planner.status);
    }
    *list = planner.list;
    if (!list->variant)
        list->variant = "empty";
    return TAMIS_OK;
}
