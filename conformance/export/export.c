// An exported file is templates/types.h, the template of its backend, and the tables written here.
#include "conformance/export/export.h"

#include "api/core/objects.h"
#include "backends/opencl/build_options.h"
#include "conformance/suite/operations.h"
#include "templates.h"

#include <ctype.h>
#include <stdlib.h>

typedef struct {
    Draft *out;
    const Case *c;
    const tamis_plan *plan;
    // Stand-ins for the buffers, so that the core works out the bindings. A handle is one of these.
    tamis_buffer buffers[SLOT_COUNT];
    int numbers[SLOT_COUNT], count;
    Run run;
    char *table; // the rows of `buffers`
} Exporter;

// As a literal in which nothing can end it, or start a trigraph.
static void print_string(Draft *out, const char *text)
{
    draft_add(out, "\"");
    for (; *text; text++) {
        if (*text == '\n')
            draft_add(out, "\\n\"\n    \"");
        else
            draft_print(out,
                        !isprint((unsigned char)*text)                              ? "\\%03o"
                        : strchr("\"\\", *text) || (*text == '?' && text[1] == '?') ? "\\%c"
                                                                                    : "%c",
                        (unsigned char)*text);
    }
    draft_add(out, "\"");
}

static void print_bytes(Draft *out, const char *kind, int slot, const void *data, size_t bytes)
{
    draft_print(out, "static const unsigned char %s%d[] = {", kind, slot);
    for (size_t i = 0; i < bytes; i++)
        draft_print(out, i % 24 ? "%d," : "\n    %d,", ((const unsigned char *)data)[i]);
    draft_add(out, "0};\n");
}

static void print_words(Draft *out, const void *data, size_t bytes)
{
    for (size_t at = 0; at < bytes; at += 4) {
        uint32_t word;
        memcpy(&word, (const char *)data + at, sizeof word);
        draft_print(out, at % 32 ? "0x%" PRIx32 "," : "\n    0x%" PRIx32 ",", word);
    }
}

// `data` is the buffer's contents, what it should end with, both or neither.
typedef struct {
    const char *name;
    tamis_array data;
    bool is_given, is_expected, has_slack;
    int64_t first, offset; // of the data in the buffer, and of the tensor in the data
} Contents;

static void add_buffer(Exporter *exporter, int slot, Contents buffer)
{
    size_t size = tamis_dtype_size(buffer.data.layout.dtype),
           count = (size_t)element_count(&buffer.data.layout);
    if (buffer.is_given || buffer.is_expected)
        print_bytes(exporter->out, "data", slot, buffer.data.data, count * size);
    ShortText data, slack;
    snprintf(data.text, sizeof data.text, "data%d", slot);
    snprintf(slack.text, sizeof slack.text, "slack%d", slot);
    append_text(&exporter->table, "    {\"%s\", \"%s\", %zu, %zu, %" PRId64 ", %zu, %s, %s, %s},\n",
                buffer.name, tamis_dtype_name(buffer.data.layout.dtype), size,
                (((size_t)buffer.first + count + GUARD_ELEMENTS) * size + 7) / 8 * 8, buffer.first,
                count, buffer.is_given ? data.text : "NULL",
                buffer.is_expected ? data.text : "NULL", buffer.has_slack ? slack.text : "NULL");

    exporter->numbers[slot] = exporter->count++;
    exporter->buffers[slot].handle = &exporter->numbers[slot];
    exporter->run.flight.buffers[slot] = &exporter->buffers[slot];
    exporter->run.offsets[slot] = (uint64_t)(buffer.first + buffer.offset) * size;
}

static bool add_output(Exporter *exporter, size_t index, Failure *failure)
{
    const Case *c = exporter->c;
    int slot = SLOT_OUTPUT + (int)index;
    const tamis_array *expected = &c->expected.outcome.outputs[index];
    tamis_array slack = {0};
    if (expected->data && !find_slack(c, suite_row(c->op)->loosen, index, &slack, failure))
        return false;
    if (slack.data) {
        draft_print(exporter->out, "static const double slack%d[] = {", slot);
        for (int64_t i = 0; i < element_count(&slack.layout); i++)
            draft_print(exporter->out, i % 4 ? "%.17g," : "\n    %.17g,",
                        isfinite(nth_number(&slack, i)) ? nth_number(&slack, i) : 0);
        draft_add(exporter->out, "0};\n");
    }
    const tamis_array unchecked = {exporter->plan->outputs[index], NULL};
    add_buffer(exporter, slot,
               (Contents){tamis_op_output_name(c->op, index),
                          expected->data ? *expected : unchecked, false, expected->data != NULL,
                          slack.data != NULL, guarded_offset(c)});
    array_free(&slack);
    return true;
}

static bool print_buffers(Exporter *exporter, Failure *failure)
{
    const Case *c = exporter->c;

    uint32_t zero = 0;
    bool faults = c->expected.outcome.failure.status == TAMIS_INDEX;
    add_buffer(exporter, SLOT_FAULT,
               (Contents){"the word that reports a bad index", TAMIS_SCALAR(&zero, TAMIS_U32), true,
                          !faults});
    exporter->run.flight.buffers[SLOT_UNUSED] = &exporter->buffers[SLOT_FAULT];
    add_buffer(exporter, SLOT_SCRATCH,
               (Contents){"the scratch",
                          TAMIS_ARRAY(NULL, TAMIS_U8, exporter->plan->list.scratch_bytes),
                          .first = SCRATCH_GUARD_BYTES});
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        if (c->inputs[i].data.data)
            add_buffer(exporter, SLOT_INPUT + (int)i,
                       (Contents){tamis_op_input_name(c->op, i), c->inputs[i].data, true, true,
                                  false, GUARD_ELEMENTS, c->inputs[i].offset});
        if (i < MAX_OUTPUTS && exporter->plan->outputs[i].dtype != TAMIS_NONE &&
            !add_output(exporter, i, failure))
            return false;
    }
    draft_print(exporter->out, "const Buffer buffers[] = {\n%s};\nconst int buffer_count = %d;\n\n",
                exporter->table, exporter->count);
    return true;
}

// Returns the number of the first launch with this one's kernel, which is the one that prints it.
static int print_kernel(const Exporter *exporter, int number, bool is_vulkan)
{
    const tamis_plan *plan = exporter->plan;
    const KernelKey *key = &plan->list.launches[number].kernel;
    for (int earlier = 0; earlier < number; earlier++) {
        if (plan->dispatches[earlier].kernel == plan->dispatches[number].kernel)
            return earlier;
    }
    Draft *out = exporter->out;
    if (is_vulkan) {
        draft_print(out, "static const uint32_t spirv%d[] = {", number);
        uint32_t *words = allocate(key->code->spirv.bytes);
        tms_spirv_unpack(&key->code->spirv, words);
        print_words(out, words, key->code->spirv.bytes);
        free(words);
        draft_add(out, "};\n");
    }
    draft_print(out, "static const Kernel kernel%d = {\"%s\", %" PRIu32 ", {", number,
                key->code->name, key->group_size);
    for (int i = 0; i < MAX_CONSTANTS; i++)
        draft_print(out, "%" PRIu32 ",", key->constants[i]);
    if (is_vulkan) {
        draft_print(out, "}, NULL, NULL, spirv%d, sizeof spirv%d};\n\n", number, number);
    } else {
        draft_add(out, "},\n    ");
        for (const char *const *piece = key->code->text->pieces; *piece; piece++)
            print_string(out, *piece);
        draft_print(out, ",\n    \"%s\", NULL, 0};\n\n",
                    cl_build_options(&plan->device->described.facts, key).text);
    }
    return number;
}

static void print_launches(Exporter *exporter, bool is_vulkan)
{
    Draft *out = exporter->out;
    int count = exporter->plan->list.count;
    Dispatch *dispatches = allocate((size_t)count * sizeof *dispatches);
    int *kernels = allocate((size_t)count * sizeof *kernels);
    tms_run_resolve(&exporter->run, dispatches);
    for (int i = 0; i < count; i++)
        kernels[i] = print_kernel(exporter, i, is_vulkan);
    draft_add(out, "const Launch launches[] = {\n");
    for (int i = 0; i < count; i++) {
        const Dispatch *dispatch = &dispatches[i];
        draft_print(out, "    {&kernel%d, %" PRIu32 ", %" PRId64 ", {%" PRIu32 ", %" PRIu32 "}, {",
                    kernels[i], dispatch->groups, dispatch->launch->first_group, dispatch->grid[0],
                    dispatch->grid[1]);
        for (const Binding *binding = dispatch->bindings;
             binding < dispatch->bindings + MAX_BINDINGS; binding++)
            draft_print(out, "{%d, %" PRIu64 ", %" PRIu64 ", %" PRIu32 "},",
                        *(const int *)binding->buffer, binding->offset, binding->size,
                        binding->remainder);
        draft_add(out, "}, {");
        print_words(out, dispatch->launch->params, PARAMS_BYTES);
        draft_add(out, "}},\n");
    }
    draft_print(out, "    {0}};\nconst int launch_count = %d;\n", count);
    free(dispatches);
    free(kernels);
}

static bool print_file(Exporter *exporter, Failure *failure)
{
    const tamis_device_info *device = tamis_device_get_info(exporter->plan->device);
    bool is_vulkan = strcmp(device->backend, "vulkan") == 0;
    const char *runner = is_vulkan ? vulkan_template : opencl_template;
    draft_print(
        exporter->out,
        "// The case %s, as tamis %s runs it with the variant %s. It needs nothing of tamis:\n"
        "//   cc this.c %s -lm && ./a.out [PART OF A DEVICE'S NAME]\n"
        "// It exits 0 if the result is right, 1 if it is wrong, and 2 if a call "
        "fails.\n%s%s\nconst char device_name[] = ",
        exporter->c->name, tamis_version(), exporter->plan->info.variant,
        is_vulkan ? "-lvulkan" : "-lOpenCL", types_template, strchr(runner, '\n'));
    print_string(exporter->out, device->name);
    draft_add(exporter->out, ";\n\n");
    if (!print_buffers(exporter, failure))
        return false;
    print_launches(exporter, is_vulkan);
    return true;
}

static bool require_kernels(const tamis_plan *plan, Failure *failure)
{
    for (int i = 0; i < plan->list.count; i++) {
        if (plan->list.launches[i].kind != LAUNCH_KERNEL)
            return REJECT(failure, "the kernels of %s are not ours to export", plan->info.variant);
    }
    return !is_in_process(plan->device) ||
           REJECT(failure, "only a driver's launches can be exported, and %s has none",
                  plan->device->described.id);
}

char *export_case(const Case *c, tamis_plan *plan, Failure *failure)
{
    Draft draft = {0};
    Exporter exporter = {.out = &draft, .c = c, .plan = plan, .run.flight.plan = plan};
    bool is_printed = require_kernels(plan, failure) && print_file(&exporter, failure);
    char *text = draft_end(&draft);
    free(exporter.table);
    if (is_printed)
        return text;
    free(text);
    return NULL;
}
