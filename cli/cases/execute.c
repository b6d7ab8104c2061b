#include "cli/cases/execute.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { GUARD_ELEMENTS = 64, POISON = 0xa5, MIN_RUNS = 3, MAX_RUNS = 100000 };

// A case with its plan made and its tensors on the device.
typedef struct {
    tamis_plan *plan;
    tamis_tensor inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
} Staged;

bool target_open(Target *target, const tamis_device_desc *desc, Failure *failure)
{
    *target = (Target){0};
    if (succeeded(tamis_device_open(desc, &target->device), failure) &&
        succeeded(tamis_stream_create(target->device, &target->stream), failure))
        return true;
    target_close(target);
    return false;
}

void target_close(Target *target)
{
    tamis_stream_destroy(target->stream);
    tamis_device_close(target->device);
    *target = (Target){0};
}

static bool upload(const Target *target, const tamis_array *array, tamis_tensor *tensor,
                   Failure *failure)
{
    return succeeded(tamis_tensor_allocate(target->device, &array->layout, tensor), failure) &&
           succeeded(tamis_tensor_upload(tensor, target->stream, array->data), failure);
}

// An output's whole buffer, as one flat tensor.
static tamis_layout with_guards(const tamis_layout *layout)
{
    return (tamis_layout){layout->dtype, 1, {element_count(layout) + 2 * (int64_t)GUARD_ELEMENTS}};
}

static bool stage_output(const Target *target, const Case *c, const tamis_layout *layout,
                         tamis_tensor *tensor, Failure *failure)
{
    if (!target->guarded)
        return succeeded(tamis_tensor_allocate(target->device, layout, tensor), failure);
    const tamis_layout flat = with_guards(layout);
    tamis_array poison;
    if (!array_create(&poison, &flat, failure))
        return false;
    memset(poison.data, POISON, array_bytes(&poison));
    bool uploaded = upload(target, &poison, tensor, failure);
    array_free(&poison);
    // The name decides the alignment, so that a case always runs the same way.
    unsigned sum = 0;
    for (const char *letter = c->name; *letter; letter++)
        sum += (unsigned char)*letter;
    tensor->layout = *layout;
    tensor->offset = GUARD_ELEMENTS - (sum % 2 ? sum / 2 % 8 : 0);
    return uploaded;
}

static bool stage(const Target *target, const Case *c, Staged *staged, Failure *failure)
{
    *failure = c->malformed;
    if (failure->status != TAMIS_OK)
        return false;
    tamis_layout layouts[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        layouts[i] = c->inputs[i].view;
    const tamis_plan_desc desc =
        TAMIS_DESC(tamis_plan_desc, c->op, &c->desc, layouts, MAX_CASE_TENSORS, target->variant,
                   target->max_group_size);
    if (!succeeded(tamis_plan_create(target->device, &desc, &staged->plan), failure))
        return false;
    const tamis_plan_info *info = tamis_plan_get_info(staged->plan);
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        const Input *input = &c->inputs[i];
        if (input->data.data && !upload(target, &input->data, &staged->inputs[i], failure))
            return false;
        staged->inputs[i].layout = input->view;
        staged->inputs[i].offset = (uint64_t)input->offset;
        if (i < info->output_count && info->outputs[i].dtype != TAMIS_NONE &&
            !stage_output(target, c, &info->outputs[i], &staged->outputs[i], failure))
            return false;
    }
    return true;
}

static void unstage(Staged *staged)
{
    tamis_plan_destroy(staged->plan);
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        tamis_buffer_destroy(staged->inputs[i].buffer);
        tamis_buffer_destroy(staged->outputs[i].buffer);
    }
}

static bool run_staged(const Target *target, const Staged *staged, Failure *failure)
{
    return succeeded(tamis_plan_run(staged->plan, target->stream, staged->inputs, MAX_CASE_TENSORS,
                                    staged->outputs, MAX_CASE_TENSORS),
                     failure) &&
           succeeded(tamis_stream_wait(target->stream, TAMIS_FOREVER), failure);
}

static bool check_guards(const Target *target, const tamis_tensor *output, Failure *failure)
{
    size_t size = tamis_dtype_size(output->layout.dtype), before = (size_t)output->offset * size;
    uint64_t end = before + (uint64_t)element_count(&output->layout) * size;
    unsigned char guards[sizeof(int64_t) * 2 * GUARD_ELEMENTS];
    size_t total = 2 * size * GUARD_ELEMENTS;
    if (!succeeded(tamis_buffer_read(output->buffer, target->stream, 0, guards, before), failure) ||
        !succeeded(
            tamis_buffer_read(output->buffer, target->stream, end, guards + before, total - before),
            failure))
        return false;
    for (size_t i = 0; i < total; i++) {
        if (guards[i] != POISON) {
            set_failure(failure, TAMIS_DRIVER_ERROR, "a byte %s it was overwritten",
                        i < before ? "before" : "after");
            return false;
        }
    }
    return true;
}

static void collect(const Target *target, const Case *c, const Staged *staged, Outcome *outcome)
{
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        const tamis_tensor *tensor = &staged->outputs[i];
        Failure failure;
        if (tensor->buffer &&
            !(array_create(&outcome->outputs[i], &tensor->layout, &failure) &&
              succeeded(tamis_tensor_download(tensor, target->stream, outcome->outputs[i].data),
                        &failure) &&
              (!target->guarded || check_guards(target, tensor, &failure))))
            set_failure(&outcome->failure, failure.status, "%s: %s", tamis_op_output_name(c->op, i),
                        failure.text);
    }
}

void execute(const Target *target, const Case *c, Outcome *outcome)
{
    memset(outcome, 0, sizeof *outcome);
    Staged staged = {0};
    if (stage(target, c, &staged, &outcome->failure) &&
        (run_staged(target, &staged, &outcome->failure) || outcome->failure.status == TAMIS_INDEX))
        collect(target, c, &staged, outcome);
    unstage(&staged);
}

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec * 1e-6;
}

static int ascending(const void *a, const void *b)
{
    return compare_numbers(*(const double *)a, *(const double *)b);
}

// Only the part of an input that its view spans is uploaded.
static bool run_with_copies(const Target *target, const Case *c, const Staged *staged,
                            const Outcome *results, Failure *failure)
{
    bool done = true;
    for (size_t i = 0; i < MAX_CASE_TENSORS && done; i++) {
        const Input *input = &c->inputs[i];
        done = !input->data.data ||
               succeeded(tamis_tensor_upload(&staged->inputs[i], target->stream,
                                             nth_element(&input->data, input->offset)),
                         failure);
    }
    done = done && run_staged(target, staged, failure);
    for (size_t i = 0; i < MAX_CASE_TENSORS && done; i++) {
        void *data = results->outputs[i].data;
        done = !data ||
               succeeded(tamis_tensor_download(&staged->outputs[i], target->stream, data), failure);
    }
    return done;
}

// Returns how many runs were timed, or 0 on a failure.
static size_t time_runs(const Target *target, const Case *c, const Staged *staged, double seconds,
                        size_t least, double *times, Failure *failure)
{
    Outcome results = {0};
    if (target->times_copies)
        collect(target, c, staged, &results);
    size_t count = 0;
    bool ran = true;
    for (double spent = 0; ran && (count < least || (spent < 1e3 * seconds && count < MAX_RUNS));
         count++) {
        double start = now_ms();
        ran = target->times_copies ? run_with_copies(target, c, staged, &results, failure)
                                   : run_staged(target, staged, failure);
        times[count] = now_ms() - start;
        spent += times[count];
    }
    outcome_free(&results);
    return ran ? count : 0;
}

static Timing timing_of(const Staged *staged, double median_ms)
{
    const tamis_plan_info *info = tamis_plan_get_info(staged->plan);
    Timing timing = {median_ms, info->launches, info->scratch_bytes, info->variant};
    snprintf(timing.shape_class.text, sizeof timing.shape_class.text, "%s", info->shape_class);
    return timing;
}

bool measure_first(const Target *target, const Case *c, Timing *timing, Failure *failure)
{
    Staged staged = {0};
    Outcome outcome = {0};
    double start = now_ms();
    if (stage(target, c, &staged, &outcome.failure) &&
        run_staged(target, &staged, &outcome.failure)) {
        collect(target, c, &staged, &outcome);
        *timing = timing_of(&staged, now_ms() - start);
    }
    *failure = outcome.failure;
    outcome_free(&outcome);
    unstage(&staged);
    return failure->status == TAMIS_OK;
}

bool measure(const Target *target, const Case *c, double seconds, Timing *timing, Failure *failure)
{
    Staged staged = {0};
    double *times = allocate(MAX_RUNS * sizeof *times);
    size_t count = 0;
    // The first run may compile and touches fresh memory; the next ones warm the caches and clocks.
    if (stage(target, c, &staged, failure) && run_staged(target, &staged, failure) &&
        time_runs(target, c, &staged, 0.1 * seconds, 1, times, failure))
        count = time_runs(target, c, &staged, 0.9 * seconds, MIN_RUNS, times, failure);
    if (count > 0) {
        qsort(times, count, sizeof *times, ascending);
        *timing = timing_of(&staged, (times[(count - 1) / 2] + times[count / 2]) / 2);
    }
    free(times);
    unstage(&staged);
    return count > 0;
}
