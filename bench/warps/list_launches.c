// Prints, as JSON, the plan that a large GPU gets for the first case of a file.
//
// Usage: tamis_list_launches CASE.json [VARIANT]
#include "cases/case_file.h"

#include "api/ops/operations.h"

#include <stdlib.h>

static const Limits large_gpu = {.buffer_bytes = INT64_C(1) << 34,
                                 .binding_bytes = INT64_C(1) << 31,
                                 .shared_bytes = 48 << 10,
                                 .group_size = 1024,
                                 .groups_per_axis = 65535,
                                 .loop_budget = 1 << 20,
                                 .subgroup_size = 32,
                                 .is_wide = true,
                                 .has_subgroups = true,
                                 .batch_steps = INT64_C(8) * SLOW_PHONE_STEPS};

static json_t *list_words(const void *bytes, size_t size)
{
    json_t *list = json_array();
    for (size_t at = 0; at < size; at += 4) {
        uint32_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        json_array_append_new(list, json_integer(word));
    }
    return list;
}

static json_t *describe_launch(const Launch *launch)
{
    json_t *bindings = json_array();
    for (int i = 0; i < MAX_BINDINGS; i++)
        json_array_append_new(bindings, json_pack("[iI]", launch->bindings[i].slot,
                                                  (json_int_t)launch->bindings[i].offset));
    const KernelKey *key = &launch->kernel;
    return json_pack("{ss si so sI sI so so}", "kernel", key->code->name, "group_size",
                     (int)key->group_size, "constants",
                     list_words(key->constants, sizeof key->constants), "groups",
                     (json_int_t)launch->groups, "first_group", (json_int_t)launch->first_group,
                     "bindings", bindings, "params", list_words(launch->params, PARAMS_BYTES));
}

// An input's `offset` is where its view starts in the case's array.
static json_t *describe_slots(const Case *c, const Problem *problem, const LaunchList *list)
{
    json_t *slots = json_array();
    for (int slot = 0; slot < SLOT_INPUT; slot++)
        json_array_append_new(
            slots, json_pack("{sI}", "bytes",
                             (json_int_t)(slot == SLOT_SCRATCH ? list->scratch_bytes : 4)));
    for (size_t i = 0; i < MAX_INPUTS; i++)
        json_array_append_new(slots,
                              has_input(problem, (int)i)
                                  ? json_pack("{ss sI}", "input", tamis_op_input_name(c->op, i),
                                              "offset", (json_int_t)c->inputs[i].offset)
                                  : json_object());
    for (size_t i = 0; i < MAX_OUTPUTS; i++) {
        const tamis_layout *output = &problem->outputs[i];
        json_array_append_new(slots,
                              output->dtype != TAMIS_NONE
                                  ? json_pack("{ss sI}", "output", tamis_op_output_name(c->op, i),
                                              "bytes", (json_int_t)tms_layout_span_bytes(output))
                                  : json_object());
    }
    return slots;
}

static tamis_status print_plan(const Case *c, const char *variant)
{
    tamis_layout inputs[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        inputs[i] = c->inputs[i].view;
    Problem problem;
    LaunchList list;
    TRY(tms_problem_init(&problem, c->op, &c->desc, inputs, MAX_CASE_TENSORS));
    TRY(tms_problem_plan(&problem, &large_gpu, variant, &list));
    json_t *launches = json_array();
    for (int i = 0; i < list.count; i++)
        json_array_append_new(launches, describe_launch(&list.launches[i]));
    json_t *plan = json_pack("{ss so so}", "variant", list.variant, "slots",
                             describe_slots(c, &problem, &list), "launches", launches);
    json_dumpf(plan, stdout, JSON_COMPACT);
    json_decref(plan);
    free(list.launches);
    return TAMIS_OK;
}

int main(int argc, char **argv)
{
    CaseFile file;
    Failure failure;
    if (argc < 2 || !case_file_open(&file, argv[1], &failure)) {
        fprintf(stderr, "%s\n", argc < 2 ? "name a case file" : failure.text);
        return EXIT_FAILURE;
    }
    Case c;
    case_file_read(&file, 0, &c);
    tamis_status status = print_plan(&c, argv[2]);
    if (status != TAMIS_OK)
        fprintf(stderr, "%s\n", tamis_last_error());
    case_free(&c);
    case_file_close(&file);
    return status != TAMIS_OK;
}
