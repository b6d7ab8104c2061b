// An operation as a command: its inputs are .npy files, and its attributes are options.
#include "cli/commands.h"

#include "cli/cases/files.h"
#include "cli/cases/head.h"
#include "cli/cases/judge.h"
#include "cli/cases/paths.h"
#include "cli/kept.h"
#include "cli/results.h"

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

// What the command line gives, besides the device.
typedef struct {
    const OpSyntax *syntax;
    AttributeOption attributes[MAX_ATTRIBUTES];
    ShortText input_options[MAX_CASE_TENSORS];
    const char *paths[MAX_CASE_TENSORS];
    const char *out, *verify, *head, *classes;
    const HeadKind *head_kind; // NULL unless one file holds boxes and scores
    int64_t class_count;
} Request;

static bool has_opposite(const Attribute *attribute)
{
    return attribute->kind == KIND_NEGATED_FLAG || attribute->kind == KIND_WRAP;
}

static bool is_switch(const Attribute *attribute)
{
    return attribute->kind == KIND_FLAG || attribute->kind == KIND_WIDE_FLAG ||
           has_opposite(attribute);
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

// The inputs that have a file, as is_required() takes them.
static json_t *given_inputs(const Request *request)
{
    json_t *inputs = json_object();
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (request->paths[i])
            json_object_set(inputs, tamis_op_input_name(request->syntax->op, i), json_true());
    }
    return inputs;
}

static bool read_attributes(const Request *request, Case *c, Failure *failure)
{
    json_t *attributes = json_object(), *inputs = given_inputs(request);
    bool read = true;
    for (int i = 0; request->syntax->attributes[i] && read; i++) {
        const Attribute *attribute = request->syntax->attributes[i];
        const AttributeOption *option = &request->attributes[i];
        if (option->value &&
            json_object_set_new(attributes, attribute->name,
                                parse_value(attribute, option, c->inputs[0].view.rank - 2)) != 0)
            read = REJECT(failure, "--%s is not valid text", option->name.text);
    }
    if (request->head_kind)
        add_head_defaults(request->head_kind, c, attributes);
    read = read && parse_attributes(request->syntax, attributes, inputs, &c->desc, failure);
    json_decref(attributes);
    json_decref(inputs);
    return read;
}

// NumPy saves float64 and int64 unless told otherwise, which not every input takes.
static tamis_dtype narrowed(const Case *c, size_t input)
{
    tamis_dtype dtype = c->inputs[input].view.dtype;
    const char *name = tamis_op_input_name(c->op, input);
    if (!name || strcmp(name, "indices") == 0 || strcmp(name, "groups") == 0)
        return dtype;
    if (dtype != TAMIS_I64)
        return dtype == TAMIS_F64 && strcmp(name, "valid_count") != 0 ? TAMIS_F32 : dtype;
    bool takes_i32 = strcmp(name, "valid_count") == 0 || c->op == TAMIS_OP_MAX_POOL ||
                     c->op == TAMIS_OP_LOCAL_PEAKS;
    return takes_i32 ? TAMIS_I32 : TAMIS_F32;
}

// A count is clamped in any case, but a pooled value would be wrong.
static bool require_i32_range(const tamis_array *array, Failure *failure)
{
    for (int64_t i = 0, count = element_count(&array->layout); i < count; i++) {
        if (nth_number(array, i) < INT32_MIN || nth_number(array, i) > INT32_MAX)
            return REJECT(failure, "element %s is %s, but this operation takes at most i32",
                          position_text(&array->layout, i).text, element_text(array, i).text);
    }
    return true;
}

// `narrowing` has a bit for each input to narrow.
static bool is_valid(const Case *c, unsigned narrowing)
{
    tamis_layout inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        inputs[i] = c->inputs[i].view;
        inputs[i].dtype = narrowing >> i & 1 ? narrowed(c, i) : inputs[i].dtype;
    }
    return tamis_infer(c->op, &c->desc, inputs, MAX_CASE_TENSORS, outputs, MAX_CASE_TENSORS) ==
           TAMIS_OK;
}

static bool narrow_input(const Request *request, Case *c, size_t index, Failure *failure)
{
    Input *input = &c->inputs[index];
    tamis_dtype dtype = narrowed(c, index);
    if (dtype == input->view.dtype)
        return true;
    print_line(stderr, "tamis: %s is %s, which %s does not take: converting it to %s",
               request->paths[index], tamis_dtype_name(input->view.dtype), tamis_op_name(c->op),
               tamis_dtype_name(dtype));
    input->view.dtype = dtype;
    return array_convert(&input->data, dtype, failure);
}

// Narrows only those inputs that the operation does not take as they are.
static bool convert_wide_inputs(const Request *request, Case *c, Failure *failure)
{
    if (!is_valid(c, ~0u))
        return REJECT(failure, "%s", tamis_last_error());
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        Input *input = &c->inputs[i];
        if (is_valid(c, ~(1u << i)))
            continue;
        tamis_dtype dtype = narrowed(c, i);
        if (i == 0 && dtype == TAMIS_I32 && !require_i32_range(&input->data, failure))
            return BLAME(failure, request->paths[i]);
        if (!narrow_input(request, c, i, failure))
            return false;
    }
    return true;
}

static bool read_inputs(const Request *request, Case *c, Failure *failure)
{
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        protect_input(request->paths[i]);
        if (request->paths[i] && !case_load_input(c, i, request->paths[i], failure))
            return false;
    }
    return true;
}

static bool prepare_inputs(const Request *request, Case *c, Failure *failure)
{
    case_respect_padding(c);
    if (request->head_kind && !(narrow_input(request, c, 0, failure) &&
                                split_head(request->head_kind, request->class_count, c, failure)))
        return BLAME(failure, request->paths[0]);
    return convert_wide_inputs(request, c, failure);
}

// A name that ends in .npy gets the first output; any other is a folder for them all.
static bool names_one_file(const char *out)
{
    size_t length = strlen(out);
    return length >= 4 && strcmp(out + length - 4, ".npy") == 0;
}

static bool reserve(const char *out, const Case *c, Failure *failure)
{
    return names_one_file(out) ? reserve_file("--out", out, failure)
                               : claim_outputs(out, c, failure);
}

static bool save(const char *out, const Case *c, const Outcome *outcome, Failure *failure)
{
    bool is_file = names_one_file(out);
    if (!(is_file ? save_first_output(out, c, outcome, failure)
                  : save_outputs(out, FOLDER_OF_USER, c, outcome, failure)))
        return false;
    print_line(stdout, "saved %s to %s", is_file ? tamis_op_output_name(c->op, 0) : "the outputs",
               out);
    return true;
}

// Leaves in the outcome only what was kept.
static bool verify_and_show(const Request *request, Case *c, int64_t cap, Outcome *outcome,
                            Failure *failure)
{
    bool agrees = !request->verify || judge(c, outcome, failure) == PASSED;
    if (is_nms(c->op))
        print_kept_boxes(c, outcome, cap);
    drop_padding(c, cap, outcome);
    if (!is_nms(c->op))
        print_outputs(c, outcome);
    if (request->verify && agrees)
        puts("verified: the host reference agrees");
    return agrees || BLAME(failure, "the host reference disagrees");
}

static bool run_request(const Request *request, const Arguments *arguments, Case *c,
                        Failure *failure)
{
    int64_t cap = take_cap(c);
    if (!prepare_inputs(request, c, failure) ||
        (request->out && !reserve(request->out, c, failure)))
        return false;
    Target target = open_target(arguments);
    Outcome outcome;
    execute_past_cap(&target, c, cap, &outcome);
    *failure = outcome.failure;
    bool done = failure->status == TAMIS_OK;
    if (done) {
        const tamis_device_info *info = tamis_device_get_info(target.device);
        print_line(stdout, "device %s: %s", info->id, info->name);
        done = verify_and_show(request, c, cap, &outcome, failure) &&
               (!request->out || save(request->out, c, &outcome, failure));
    }
    outcome_free(&outcome);
    target_close(&target);
    return done;
}

// The required inputs are operands, and so may the first optional one be.
static ShortText describe_operands(const OpSyntax *syntax, Usage *usage)
{
    ShortText text = {""};
    size_t used = 0;
    usage->least_operands = syntax->required_inputs;
    for (const char *name; usage->most_operands <= usage->least_operands &&
                           (name = tamis_op_input_name(syntax->op, (size_t)usage->most_operands));
         usage->most_operands++) {
        ShortText upper = {""};
        for (size_t i = 0; name[i]; i++)
            upper.text[i] = (char)toupper((unsigned char)name[i]);
        used += (size_t)snprintf(text.text + used, sizeof text.text - used,
                                 usage->most_operands < usage->least_operands ? "%s%.40s.npy"
                                                                              : "%s[%.40s.npy]",
                                 used ? " " : "", upper.text);
    }
    if (syntax->op == TAMIS_OP_MULTICLASS_NMS) {
        snprintf(text.text + used, sizeof text.text - used, " | HEAD.npy");
        usage->least_operands = 1;
    }
    return text;
}

static void add_options(Request *request, Option *next)
{
    const OpSyntax *syntax = request->syntax;
    for (int i = 0; syntax->attributes[i]; i++)
        next = add_attribute_options(next, syntax->attributes[i], &request->attributes[i]);
    for (size_t i = (size_t)syntax->required_inputs; tamis_op_input_name(syntax->op, i); i++) {
        request->input_options[i] = dashed(tamis_op_input_name(syntax->op, i));
        *next++ = (Option){request->input_options[i].text, "FILE", "this optional input",
                           &request->paths[i]};
    }
    if (syntax->op == TAMIS_OP_MULTICLASS_NMS) {
        *next++ = (Option){
            "head", HEAD_KINDS,
            "HEAD.npy is [B,4+C,N] (yolov8), [B,N,4+C], [B,4+C+1,N],\n"
            "                            [B,N,5+C] or [B,N,6]. A head has the defaults\n"
            "                            --box-format center --candidates best --score 0.25\n"
            "                            --iou 0.45 --max-output 300",
            &request->head};
        *next++ =
            (Option){"classes", "N", "the head's C, where masks or keypoints follow the scores",
                     &request->classes};
    }
    *next++ = (Option){"out", "PATH", "save the first output as PATH.npy, or all in folder PATH",
                       &request->out, 'o'};
    *next =
        (Option){"verify", NULL, "compare the result with the host reference", &request->verify};
}

// Exits on wrong usage.
static void accept_arguments(Request *request, const char *command, const Arguments *arguments)
{
    for (int i = 0; i < arguments->operand_count; i++) {
        if (request->paths[i])
            usage_error(command, "--%s is given twice", request->input_options[i].text);
        request->paths[i] = arguments->operands[i];
    }
    bool is_head = arguments->operand_count < request->syntax->required_inputs;
    request->head_kind = is_head ? head_kind_named(request->head) : NULL;
    if (request->head && !request->head_kind)
        usage_error(command, "--head must be " HEAD_KINDS ", and needs the head as the one file");
    if (request->classes && !is_head)
        usage_error(command, "--classes needs a head as the one file");
    request->class_count =
        (int64_t)parse_whole(command, "classes", request->classes, 0, 1, INT32_MAX);
    if (is_head && request->paths[2])
        usage_error(command, "a head holds its own objectness, if it has any");
    json_t *inputs = given_inputs(request);
    for (int i = 0; request->syntax->attributes[i] && !is_head; i++) {
        if (is_required(request->syntax->attributes[i], inputs) && !request->attributes[i].value)
            usage_error(command, "it needs --%s", request->attributes[i].name.text);
    }
    json_decref(inputs);
    if (request->out && !request->out[0])
        usage_error(command, "--out is empty");
}

int direct_command(const OpSyntax *syntax, int argc, char **argv)
{
    ShortText about;
    snprintf(about.text, sizeof about.text, "Prints %s. Defaults are in parentheses.",
             syntax->summary);
    Usage usage = {argv[0], .about = about.text, .example = syntax->example, .takes_device = true};
    const ShortText operands = describe_operands(syntax, &usage);
    usage.operands = operands.text;
    Request request = {syntax};
    add_options(&request, usage.options);
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    accept_arguments(&request, usage.command, &arguments);

    Case c = {.op = syntax->op};
    Failure failure;
    int status = EXIT_FAILURE;
    if (read_inputs(&request, &c, &failure)) {
        if (!read_attributes(&request, &c, &failure))
            status = EXIT_USAGE;
        else if (run_request(&request, &arguments, &c, &failure))
            status = EXIT_SUCCESS;
    }
    if (status != EXIT_SUCCESS)
        report(&failure);
    case_free(&c);
    return status;
}
