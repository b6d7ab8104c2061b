// An operation as a command: its inputs are .npy files, and its attributes are options.
#include "cli/commands.h"

#include "cases/convert.h"
#include "cases/heads/head.h"
#include "cases/io/files.h"
#include "cases/io/paths.h"
#include "cases/kept.h"
#include "cases/results.h"
#include "cli/attribute_options.h"
#include "cli/drawing.h"
#include "conformance/suite/operations.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

// What a command has beyond its operation's table. Most have nothing.
typedef struct {
    tamis_op op;
    bool shows_boxes;
    bool takes_head; // as one file, in place of its first inputs
} Extras;

static const Extras all_extras[] = {
    {TAMIS_OP_NMS, .shows_boxes = true},
    {TAMIS_OP_MULTICLASS_NMS, .shows_boxes = true, .takes_head = true},
    {0},
};

// What the command line gives, besides the device.
typedef struct {
    tamis_op op;
    const Extras *extras;
    int required_inputs;
    AttributeOption attributes[MAX_ATTRIBUTES + 1]; // and then one of zeros
    ShortText input_options[MAX_CASE_TENSORS];
    const char *paths[MAX_CASE_TENSORS];
    const char *out, *verify, *to_f32, *head;
    const HeadKind *head_kind; // NULL unless one file holds boxes and scores
    Drawing drawing;
} Request;

// The inputs that have a file, as is_required() takes them.
static json_t *given_inputs(const Request *request)
{
    json_t *inputs = json_object();
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (request->paths[i])
            json_object_set(inputs, tamis_op_input_name(request->op, i), json_true());
    }
    return inputs;
}

static bool read_attributes(const Request *request, Case *c, Failure *failure)
{
    json_t *attributes = json_object(), *inputs = given_inputs(request);
    bool read = true;
    for (const AttributeOption *option = request->attributes; option->attribute && read; option++) {
        if (option->value && would_be_rounded(option, c->inputs[0].view.dtype))
            read = REJECT(failure, "--%s is %s, which f64 cannot hold", option->name.text,
                          option->value);
        else if (option->value &&
                 json_object_set_new(attributes, option->attribute->name,
                                     value_of_option(option, c->inputs[0].view.rank - 2)) != 0)
            read = REJECT(failure, "--%s is not valid text", option->name.text);
    }
    if (request->head_kind)
        add_head_defaults(request->head_kind, c, attributes);
    read = read && parse_attributes(request->op, attributes, inputs, &c->desc, failure);
    json_decref(attributes);
    json_decref(inputs);
    return read;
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

static bool prepare_inputs(Request *request, Case *c, Failure *failure)
{
    case_respect_padding(c);
    if ((request->to_f32 && !round_inputs_to_f32(c, failure)) || !convert_inputs(c, failure))
        return BLAME(failure, tamis_op_name(c->op));
    if (request->head_kind && !split_head(request->head_kind, c, failure))
        return BLAME(failure, request->paths[0]);
    tamis_layout outputs[MAX_CASE_TENSORS];
    return (case_infer(c, outputs) || REJECT(failure, "%s", tamis_last_error())) &&
           prepare_drawing(&request->drawing, request->head_kind, c, failure);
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
    if (request->extras->shows_boxes)
        print_kept_boxes(c, outcome, cap);
    drop_padding(c, cap, outcome);
    if (!request->extras->shows_boxes)
        print_outputs(c, outcome);
    if (request->verify && agrees)
        puts("verified: the host reference agrees");
    return agrees || BLAME(failure, "the host reference disagrees");
}

static bool run_request(Request *request, const Arguments *arguments, Case *c, Failure *failure)
{
    int64_t cap = take_cap(c);
    if (!prepare_inputs(request, c, failure) ||
        (request->out && !reserve(request->out, c, failure)))
        return false;
    Target target = open_target(arguments);
    Outcome outcome;
    execute_past_cap(&target, c, cap, &outcome);
    *failure = outcome.failure;
    if (failure->status == TAMIS_UNSUPPORTED && strstr(failure->text, "convert it to f32"))
        set_failure(failure, failure->status, "%s. --to-f32 converts it", failure->text);
    bool done = failure->status == TAMIS_OK;
    if (done) {
        const tamis_device_info *info = tamis_device_get_info(target.device);
        print_line(stdout, "device %s: %s", info->id, info->name);
        done = verify_and_show(request, c, cap, &outcome, failure) &&
               (!request->out || save(request->out, c, &outcome, failure)) &&
               finish_drawing(&request->drawing, &outcome, failure);
    }
    outcome_free(&outcome);
    target_close(&target);
    return done;
}

// The required inputs are operands, and so may the first optional one be.
static ShortText describe_operands(const Request *request, Usage *usage)
{
    ShortText text = {""};
    size_t used = 0;
    usage->least_operands = request->required_inputs;
    for (const char *name; usage->most_operands <= usage->least_operands &&
                           (name = tamis_op_input_name(request->op, (size_t)usage->most_operands));
         usage->most_operands++) {
        ShortText upper = {""};
        for (size_t i = 0; name[i]; i++)
            upper.text[i] = (char)toupper((unsigned char)name[i]);
        used += (size_t)snprintf(text.text + used, sizeof text.text - used,
                                 usage->most_operands < usage->least_operands ? "%s%.40s.npy"
                                                                              : "%s[%.40s.npy]",
                                 used ? " " : "", upper.text);
    }
    if (request->extras->takes_head) {
        snprintf(text.text + used, sizeof text.text - used, " | HEAD.npy | LEVEL.npy...");
        usage->most_operands = TAMIS_MAX_LEVELS;
        usage->least_operands = 1;
    }
    return text;
}

static ShortText describe_example(const Request *request)
{
    ShortText text = {""};
    size_t used = 0;
    for (int i = 0; i < request->required_inputs; i++)
        used += (size_t)snprintf(text.text + used, sizeof text.text - used, "%s%s.npy",
                                 i ? " " : "", tamis_op_input_name(request->op, (size_t)i));
    for (const AttributeOption *option = request->attributes; option->attribute; option++) {
        if (option->attribute->example)
            used += (size_t)snprintf(text.text + used, sizeof text.text - used, " %s%.40s %s",
                                     option->name.text[1] ? "--" : "-", option->name.text,
                                     option->attribute->example);
    }
    return text;
}

static void add_options(Request *request, Option *next)
{
    for (size_t i = 0; tamis_op_attribute(request->op, i); i++)
        next = add_attribute_options(next, tamis_op_attribute(request->op, i),
                                     &request->attributes[i]);
    const tamis_tensor_info *input;
    for (size_t i = (size_t)request->required_inputs; (input = tamis_op_input(request->op, i));
         i++) {
        request->input_options[i] = dashed(input->name);
        *next++ = (Option){request->input_options[i].text, "FILE", input->help, &request->paths[i]};
    }
    if (request->extras->takes_head) {
        *next++ = (Option){
            "head", HEAD_KINDS,
            "what HEAD.npy is (yolov8), or with raw that each file is a\n"
            "                            level [B,4*bins+C,H,W]. A head has the defaults\n"
            "                            --box-format center --candidates best --score 0.25\n"
            "                            --iou 0.45 --max-output 300",
            &request->head};
        next = add_drawing_options(&request->drawing, next);
    }
    *next++ = (Option){"to-f32", NULL, "round f64 inputs to f32 first", &request->to_f32};
    *next++ = (Option){"out", "PATH", "save the first output as PATH.npy, or all in folder PATH",
                       &request->out, 'o'};
    *next =
        (Option){"verify", NULL, "compare the result with the host reference", &request->verify};
}

// Exits on wrong usage.
static void accept_arguments(Request *request, const char *command, const Arguments *arguments)
{
    const HeadKind *kind = head_kind_named(request->head);
    bool has_levels = kind && kind->is_in_levels;
    bool is_head = has_levels || arguments->operand_count < request->required_inputs;
    request->head_kind = is_head ? kind : NULL;
    if (request->head && !request->head_kind)
        usage_error(command, "--head must be " HEAD_KINDS
                             ", and but for raw needs the head as the one file");
    for (int i = 0; i < arguments->operand_count; i++) {
        int input = has_levels ? TAMIS_HEAD_LEVEL(i) : i;
        if (!has_levels && i > request->required_inputs)
            usage_error(command, "\"%s\" is one argument too many. For levels, add --head raw",
                        arguments->operands[i]);
        if (request->paths[input])
            usage_error(command, "--%s is given twice", request->input_options[input].text);
        request->paths[input] = arguments->operands[i];
    }
    json_t *inputs = given_inputs(request);
    for (const AttributeOption *option = request->attributes; option->attribute && !is_head;
         option++) {
        if (is_required(option->attribute, inputs) && !option->value)
            usage_error(command, "it needs --%s%s", option->name.text,
                        request->op == TAMIS_OP_MULTICLASS_NMS
                            ? ". If the files are a head's levels, add --head raw"
                            : "");
    }
    json_decref(inputs);
    if (request->out && !request->out[0])
        usage_error(command, "--out is empty");
}

int direct_command(tamis_op op, int argc, char **argv)
{
    Request request = {.op = op, .extras = all_extras};
    while (request.extras->op && request.extras->op != op)
        request.extras++;
    for (size_t i = 0; tamis_op_input(op, i); i++)
        request.required_inputs += !tamis_op_input(op, i)->is_optional;
    ShortText about;
    snprintf(about.text, sizeof about.text, "Prints %s. Defaults are in parentheses.",
             tamis_op_get_info(op)->help);
    Usage usage = {argv[0], .about = about.text, .takes_device = true};
    add_options(&request, usage.options);
    const ShortText operands = describe_operands(&request, &usage),
                    example = describe_example(&request);
    usage.operands = operands.text;
    usage.example = example.text;
    const Arguments arguments = parse_arguments(&usage, argc, argv);
    accept_arguments(&request, usage.command, &arguments);

    Case c = {.op = op};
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
    free(request.drawing.photo.pixels);
    case_free(&c);
    return status;
}
