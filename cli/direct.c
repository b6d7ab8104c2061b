// An operation as a command: its inputs are .npy files, and its attributes are options.
#include "cli/commands.h"

#include "cli/cases/judge.h"
#include "cli/cases/npy.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

// The options of one attribute, and what was given for them.
typedef struct {
    ShortText name, negated_name, placeholder;
    const char *value;
} AttributeOption;

static const struct {
    const char *alias, *attribute;
} aliases[] = {{"iou", "iou_threshold"}, {"score", "score_threshold"}};

static bool is_switch(const Attribute *attribute)
{
    return attribute->kind == KIND_FLAG || attribute->kind == KIND_NEGATED_FLAG ||
           attribute->kind == KIND_WRAP;
}

static bool is_list(const Attribute *attribute)
{
    return attribute->kind == KIND_LIST || attribute->kind == KIND_SPATIAL_LIST;
}

static ShortText placeholder_for(const Attribute *attribute)
{
    ShortText text = {"N,..."};
    if (!is_list(attribute))
        text.text[1] = '\0';
    for (size_t i = 0, used = 0; attribute->choices && i < MAX_CHOICES; i++) {
        if (attribute->choices[i])
            used += (size_t)snprintf(text.text + used, sizeof text.text - used, used ? "|%s" : "%s",
                                     attribute->choices[i]);
    }
    return text;
}

static Option *add_attribute_options(Option *next, const Attribute *attribute, AttributeOption *own)
{
    own->name = dashed(attribute->name);
    own->placeholder = placeholder_for(attribute);
    const char *argument = is_switch(attribute) ? NULL : own->placeholder.text;
    char letter = (char)(attribute->name[1] ? '\0' : attribute->name[0]);
    *next++ = (Option){own->name.text, argument, attribute->help, &own->value, letter};
    if (is_switch(attribute) && attribute->kind != KIND_FLAG) {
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

// What is not a number of the right kind stays text, for parse_attributes to reject.
static json_t *parse_value(const Attribute *attribute, const AttributeOption *option,
                           int spatial_axes)
{
    const char *text = option->value;
    if (is_switch(attribute))
        return json_boolean(strcmp(text, option->name.text) == 0);
    if (attribute->kind == KIND_FLOAT || attribute->kind == KIND_OPTIONAL_FLOAT) {
        char *end;
        double number = strtod(text, &end);
        return end != text && !*end && isfinite(number) ? json_real(number) : json_string(text);
    }
    char *json = format_text(is_list(attribute) ? "[%s]" : "%s", text);
    json_t *value = attribute->choices ? NULL : json_loads(json, JSON_DECODE_ANY, NULL);
    free(json);
    // One number stands for every spatial axis.
    if (attribute->kind == KIND_SPATIAL_LIST && json_array_size(value) == 1) {
        for (int axis = 1; axis < spatial_axes; axis++)
            json_array_append(value, json_array_get(value, 0));
    }
    return value && !json_is_null(value) ? value : (json_decref(value), json_string(text));
}

static bool read_attributes(const OpSyntax *syntax, const AttributeOption *options, Case *c,
                            Failure *failure)
{
    json_t *attributes = json_object();
    bool read = true;
    for (int i = 0; syntax->attributes[i] && read; i++) {
        const Attribute *attribute = syntax->attributes[i];
        if (options[i].value && json_object_set_new(attributes, attribute->name,
                                                    parse_value(attribute, &options[i],
                                                                c->inputs[0].view.rank - 2)) != 0)
            read = REJECT(failure, "--%s is not valid text", options[i].name.text);
    }
    read = read && parse_attributes(syntax, attributes, &c->desc, failure);
    json_decref(attributes);
    return read;
}

static bool is_valid(const Case *c, bool as_f32)
{
    tamis_layout inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        inputs[i] = c->inputs[i].view;
        if (as_f32 && inputs[i].dtype == TAMIS_F64)
            inputs[i].dtype = TAMIS_F32;
    }
    return tamis_infer(c->op, &c->desc, inputs, MAX_CASE_TENSORS, outputs, MAX_CASE_TENSORS) ==
           TAMIS_OK;
}

// NumPy saves float64 unless told otherwise, which not every operation takes.
static bool convert_doubles(Case *c, char **paths, Failure *failure)
{
    if (is_valid(c, false))
        return true;
    if (!is_valid(c, true))
        return REJECT(failure, "%s", tamis_last_error());
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        if (c->inputs[i].view.dtype != TAMIS_F64)
            continue;
        fprintf(stderr, "tamis: %s is f64, which %s does not take: rounding it to f32\n", paths[i],
                tamis_op_name(c->op));
        if (!array_convert(&c->inputs[i].data, TAMIS_F32, failure))
            return false;
        c->inputs[i].view.dtype = TAMIS_F32;
    }
    return true;
}

static bool read_inputs(const Arguments *arguments, Case *c, Failure *failure)
{
    for (int i = 0; i < arguments->operand_count; i++) {
        tamis_array array;
        if (!npy_read(arguments->operands[i], &array, failure))
            return false;
        case_set_input(c, i, array);
    }
    return true;
}

// A name that ends in .npy gets the first output; any other is a folder for them all.
static bool save(const char *out, const Case *c, const Outcome *outcome, Failure *failure)
{
    size_t length = strlen(out);
    bool is_file = length >= 4 && strcmp(out + length - 4, ".npy") == 0;
    if (!(is_file ? npy_write(out, &outcome->outputs[0], failure)
                  : save_outputs(out, c->op, outcome, failure)))
        return false;
    printf("saved %s to %s\n", is_file ? tamis_op_output_name(c->op, 0) : "the outputs", out);
    return true;
}

static bool run_and_show(const Arguments *arguments, Case *c, const char *out, bool verify,
                         Failure *failure)
{
    Target target = open_target(arguments);
    Outcome outcome;
    execute(&target, c, &outcome);
    *failure = outcome.failure;
    bool done = failure->status == TAMIS_OK;
    if (done) {
        const tamis_device_info *info = tamis_device_get_info(target.device);
        printf("device %s: %s\n", info->id, info->name);
        print_outputs(c, &outcome);
        done = !out || save(out, c, &outcome, failure);
    }
    if (done && verify) {
        done =
            judge(c, &outcome, failure) == PASSED || BLAME(failure, "the host reference disagrees");
        if (done)
            puts("verified: the host reference agrees");
    }
    outcome_free(&outcome);
    target_close(&target);
    return done;
}

// Fills in the operands: an .npy file for each input, the optional ones in brackets.
static ShortText describe_operands(const OpSyntax *syntax, Usage *usage)
{
    ShortText text = {""};
    size_t used = 0;
    usage->least_operands = syntax->required_inputs;
    for (const char *name; (name = tamis_op_input_name(syntax->op, (size_t)usage->most_operands));
         usage->most_operands++) {
        ShortText upper = {""};
        for (size_t i = 0; name[i]; i++)
            upper.text[i] = (char)toupper((unsigned char)name[i]);
        used += (size_t)snprintf(text.text + used, sizeof text.text - used,
                                 usage->most_operands < usage->least_operands ? "%s%.40s.npy"
                                                                              : "%s[%.40s.npy]",
                                 used ? " " : "", upper.text);
    }
    return text;
}

int direct_command(const OpSyntax *syntax, int argc, char **argv)
{
    const char *out = NULL, *verify = NULL;
    ShortText about;
    snprintf(about.text, sizeof about.text, "Prints %s. Defaults are in parentheses.",
             syntax->summary);
    Usage usage = {argv[0], .about = about.text, .example = syntax->example, .takes_device = true};
    const ShortText operands = describe_operands(syntax, &usage);
    usage.operands = operands.text;
    AttributeOption options[MAX_ATTRIBUTES] = {0};
    Option *next = usage.options;
    for (int i = 0; syntax->attributes[i]; i++)
        next = add_attribute_options(next, syntax->attributes[i], &options[i]);
    *next++ = (Option){"out", "PATH", "save the first output as PATH.npy, or all in folder PATH",
                       &out, 'o'};
    *next = (Option){"verify", NULL, "compare the result with the host reference", &verify};

    const Arguments arguments = parse_arguments(&usage, argc, argv);
    for (int i = 0; syntax->attributes[i]; i++) {
        if (syntax->attributes[i]->required && !options[i].value)
            usage_error(usage.command, "it needs --%s", options[i].name.text);
    }
    if (out && !out[0])
        usage_error(usage.command, "--out is empty");
    Case c = {.op = syntax->op};
    Failure failure;
    int status = EXIT_FAILURE;
    if (read_inputs(&arguments, &c, &failure)) {
        if (!read_attributes(syntax, options, &c, &failure))
            status = EXIT_USAGE;
        else if (convert_doubles(&c, arguments.operands, &failure) &&
                 run_and_show(&arguments, &c, out, verify != NULL, &failure))
            status = EXIT_SUCCESS;
    }
    if (status != EXIT_SUCCESS)
        report(&failure);
    case_free(&c);
    return status;
}
