#include "cases/execute.h"

#include <stdio.h>
#include <stdlib.h>

enum { MIN_RUNS = 3, MAX_RUNS = 100000 };

// A case with its plan made and its tensors on the device.
typedef struct {
    tamis_plan *plan;
    tamis_tensor inputs[MAX_CASE_TENSORS], outputs[MAX_CASE_TENSORS];
} Staged;

// The name decides the alignment, so that a case always runs the same way.
int64_t guarded_offset(const Case *c)
{
    unsigned sum = 0;
    for (const char *letter = c->name; *letter; letter++)
        sum += (unsigned char)*letter;
    return GUARD_ELEMENTS - (sum % 2 ? sum / 2 % 8 : 0);
}

// A guarded tensor's whole buffer, as it is before the run. An output has no data.
static bool make_image(const tamis_array *array, int64_t offset, tamis_array *image,
                       Failure *failure)
{
    const tamis_layout flat = {
        array->layout.dtype, 1, {element_count(&array->layout) + 2 * (int64_t)GUARD_ELEMENTS}};
    if (!array_create(image, &flat, failure))
        return false;
    memset(image->data, POISON, array_bytes(image));
    if (array->data)
        memcpy(nth_element(image, offset), array->data, array_bytes(array));
    return true;
}

static bool stage_tensor(const Target *target, const tamis_array *array, int64_t offset,
                         tamis_tensor *tensor, Failure *failure)
{
    tamis_array image = *array;
    if (target->guarded && !make_image(array, offset, &image, failure))
        return false;
    bool staged =
        succeeded(tamis_tensor_allocate(target->device, &image.layout, tensor), failure) &&
        (!image.data ||
         succeeded(tamis_tensor_upload(tensor, target->stream, image.data), failure));
    tensor->layout = array->layout;
    if (target->guarded) {
        tensor->offset = (uint64_t)offset;
        array_free(&image);
    }
    return staged;
}

bool plan_case(const Target *target, const Case *c, tamis_plan **plan, Failure *failure)
{
    *failure = c->malformed;
    if (failure->status != TAMIS_OK)
        return false;
    tamis_layout layouts[MAX_CASE_TENSORS];
    for (int i = 0; i < MAX_CASE_TENSORS; i++)
        layouts[i] = c->inputs[i].view;
    tamis_plan_desc desc = TAMIS_DESC(tamis_plan_desc, c->op, &c->desc, layouts, MAX_CASE_TENSORS,
                                      target->variant ? target->variant : c->preferred_variant,
                                      target->max_group_size);
    tamis_status status = tamis_plan_create(target->device, &desc, plan);
    if (status == TAMIS_UNSUPPORTED && desc.variant != target->variant) {
        desc.variant = NULL;
        status = tamis_plan_create(target->device, &desc, plan);
    }
    return succeeded(status, failure);
}

static bool stage_tensors(const Target *target, const Case *c, Staged *staged, Failure *failure)
{
    const tamis_plan_info *info = tamis_plan_get_info(staged->plan);
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        const Input *input = &c->inputs[i];
        if (input->is_borrowed)
            staged->inputs[i] = staged->inputs[0];
        else if (input->data.data &&
                 !stage_tensor(target, &input->data, GUARD_ELEMENTS, &staged->inputs[i], failure))
            return false;
        staged->inputs[i].layout = input->view;
        staged->inputs[i].offset =
            (uint64_t)input->offset + (target->guarded && input->data.data ? GUARD_ELEMENTS : 0);
        if (i < info->output_count && info->outputs[i].dtype != TAMIS_NONE &&
            !stage_tensor(target, &(tamis_array){info->outputs[i], NULL}, guarded_offset(c),
                          &staged->outputs[i], failure))
            return false;
    }
    return true;
}

static bool stage(const Target *target, const Case *c, Staged *staged, Failure *failure)
{
    return plan_case(target, c, &staged->plan, failure) &&
           stage_tensors(target, c, staged, failure);
}

static void free_tensors(Staged *staged)
{
    for (int i = 0; i < MAX_CASE_TENSORS; i++) {
        if (i == 0 || staged->inputs[i].buffer != staged->inputs[0].buffer)
            tamis_buffer_destroy(staged->inputs[i].buffer);
        tamis_buffer_destroy(staged->outputs[i].buffer);
    }
}

static void unstage(Staged *staged)
{
    tamis_plan_destroy(staged->plan);
    free_tensors(staged);
}

static bool run_staged(const Target *target, const Staged *staged, Failure *failure)
{
    return succeeded(tamis_plan_run(staged->plan, target->stream, staged->inputs, MAX_CASE_TENSORS,
                                    staged->outputs, MAX_CASE_TENSORS),
                     failure) &&
           succeeded(tamis_stream_wait(target->stream, TAMIS_FOREVER), failure);
}

// The run has reported any bad index, and its outputs are complete all the same.
static bool was_read(tamis_status status, Failure *failure)
{
    return succeeded(status == TAMIS_INDEX ? TAMIS_OK : status, failure);
}

// The buffer must hold the array at this offset, and POISON everywhere else.
static bool check_buffer(const Target *target, tamis_buffer *buffer, const tamis_array *array,
                         int64_t offset, Failure *failure)
{
    tamis_array wanted = {0}, found = {0};
    bool is_intact =
        make_image(array, offset, &wanted, failure) &&
        array_create(&found, &wanted.layout, failure) &&
        was_read(tamis_buffer_read(buffer, target->stream, 0, found.data, array_bytes(&found)),
                 failure);
    if (is_intact && memcmp(found.data, wanted.data, array_bytes(&found)) != 0) {
        int64_t at = 0;
        while (memcmp(nth_element(&found, at), nth_element(&wanted, at),
                      tamis_dtype_size(array->layout.dtype)) == 0)
            at++;
        at -= offset;
        set_failure(failure, TAMIS_DRIVER_ERROR, "%s, at element %" PRId64,
                    at < 0                                ? "there is a write before its start"
                    : at >= element_count(&array->layout) ? "there is a write past its end"
                                                          : "this input was changed",
                    at);
        is_intact = false;
    }
    array_free(&wanted);
    array_free(&found);
    return is_intact;
}

static void collect(const Target *target, const Case *c, const Staged *staged, Outcome *outcome)
{
    Failure failure;
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        const tamis_tensor *input = &staged->inputs[i], *tensor = &staged->outputs[i];
        tamis_array *output = &outcome->outputs[i];
        if (tensor->buffer &&
            !(array_create(output, &tensor->layout, &failure) &&
              was_read(tamis_tensor_download(tensor, target->stream, output->data), &failure) &&
              (!target->guarded ||
               check_buffer(target, tensor->buffer, output, (int64_t)tensor->offset, &failure))))
            set_failure(&outcome->failure, failure.status, "%s: %s", tamis_op_output_name(c->op, i),
                        failure.text);
        if (input->buffer && target->guarded &&
            !check_buffer(target, input->buffer, &c->inputs[i].data, GUARD_ELEMENTS, &failure))
            set_failure(&outcome->failure, failure.status, "%s: %s", tamis_op_input_name(c->op, i),
                        failure.text);
    }
}

void execute_plan(const Target *target, const Case *c, tamis_plan *plan, Outcome *outcome)
{
    memset(outcome, 0, sizeof *outcome);
    Staged staged = {.plan = plan};
    if (stage_tensors(target, c, &staged, &outcome->failure)) {
        outcome->variant = tamis_plan_get_info(staged.plan)->variant;
        double start = now_ms();
        bool ran = run_staged(target, &staged, &outcome->failure);
        outcome->ms = now_ms() - start;
        if (ran || outcome->failure.status == TAMIS_INDEX)
            collect(target, c, &staged, outcome);
    }
    free_tensors(&staged);
}

void execute(const Target *target, const Case *c, Outcome *outcome)
{
    memset(outcome, 0, sizeof *outcome);
    tamis_plan *plan = NULL;
    if (plan_case(target, c, &plan, &outcome->failure))
        execute_plan(target, c, plan, outcome);
    tamis_plan_destroy(plan);
}

static int ascending(const void *a, const void *b)
{
    return compare_numbers(*(const double *)a, *(const double *)b);
}

static bool run_with_copies(const Case *c, const Staged *staged, const Outcome *results,
                            Failure *failure)
{
    const void *inputs[MAX_CASE_TENSORS];
    void *outputs[MAX_CASE_TENSORS];
    for (size_t i = 0; i < MAX_CASE_TENSORS; i++) {
        const Input *input = &c->inputs[i];
        inputs[i] = input->data.data ? nth_element(&input->data, input->offset) : NULL;
        outputs[i] = results->outputs[i].data;
    }
    return succeeded(
        tamis_plan_compute(staged->plan, inputs, MAX_CASE_TENSORS, outputs, MAX_CASE_TENSORS),
        failure);
}

typedef struct {
    double wall_ms[MAX_RUNS], device_ms[MAX_RUNS];
} Times;

// Of the runs since it was last asked, or 0 from a device that does not say.
static double take_device_ms(const Target *target)
{
    uint64_t nanoseconds;
    return tamis_stream_device_time(target->stream, &nanoseconds) == TAMIS_OK
               ? (double)nanoseconds * 1e-6
               : 0;
}

static double median_of(double *times, size_t count)
{
    qsort(times, count, sizeof *times, ascending);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

// Returns how many runs were timed, or 0 on a failure.
static size_t time_runs(const Target *target, const Case *c, const Staged *staged, double seconds,
                        size_t least, Times *times, Failure *failure)
{
    Outcome results = {0};
    if (target->times_copies)
        collect(target, c, staged, &results);
    size_t count = 0;
    bool ran = true;
    for (double spent = 0; ran && (count < least || (spent < 1e3 * seconds && count < MAX_RUNS));
         count++) {
        double start = now_ms();
        ran = target->times_copies ? run_with_copies(c, staged, &results, failure)
                                   : run_staged(target, staged, failure);
        times->wall_ms[count] = now_ms() - start;
        times->device_ms[count] = take_device_ms(target);
        spent += times->wall_ms[count];
    }
    outcome_free(&results);
    return ran ? count : 0;
}

static Timing timing_of(const Staged *staged, double median_ms)
{
    const tamis_plan_info *info = tamis_plan_get_info(staged->plan);
    Timing timing = {.median_ms = median_ms,
                     .launches = info->launches,
                     .scratch_bytes = info->scratch_bytes,
                     .variant = info->variant};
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

bool measure_plan(const Target *target, const Case *c, tamis_plan *plan, double seconds,
                  Timing *timing, Failure *failure)
{
    Staged staged = {.plan = plan};
    Times *times = allocate(sizeof *times);
    size_t count = 0;
    // The first run may compile and touches fresh memory; the next ones warm the caches and clocks.
    if (stage_tensors(target, c, &staged, failure) && run_staged(target, &staged, failure) &&
        time_runs(target, c, &staged, 0.1 * seconds, 1, times, failure))
        count = time_runs(target, c, &staged, 0.9 * seconds, MIN_RUNS, times, failure);
    if (count > 0) {
        *timing = timing_of(&staged, median_of(times->wall_ms, count));
        timing->device_ms = median_of(times->device_ms, count);
    }
    free(times);
    free_tensors(&staged);
    return count > 0;
}

bool measure(const Target *target, const Case *c, double seconds, Timing *timing, Failure *failure)
{
    tamis_plan *plan = NULL;
    bool is_timed = plan_case(target, c, &plan, failure) &&
                    measure_plan(target, c, plan, seconds, timing, failure);
    tamis_plan_destroy(plan);
    return is_timed;
}
