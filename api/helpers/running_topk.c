// Top-k over pieces, as a plan for each on the caller's stream; so it works alike on every device.
// Each run reads the result so far from one pair of buffers, and writes the next to another.
#include "api/base/import.h"
#include "api/core/objects.h"
#include "api/helpers/arrays.h"
#include "api/ops/common/rules.h"
#include "api/ops/gather/gather.h"
#include "api/ops/topk/topk.h"

#include <stdlib.h>
#include <string.h>

enum { RESULTS = 2 }; // values and indices

struct tamis_running_topk {
    tamis_stream *stream;
    tamis_topk_desc desc;
    int axis;
    int64_t fed;
    tamis_tensor best[RESULTS]; // dense, in normal form; absent until a piece has been fed
    tamis_buffer *spare[RESULTS];
    tamis_buffer *upload; // for pieces from the host
};

tamis_status tamis_running_topk_create(tamis_stream *stream, const tamis_topk_desc *desc,
                                       tamis_running_topk **running)
{
    REQUIRE_ARGUMENT(running);
    *running = NULL;
    REQUIRE_ARGUMENT(stream);
    tamis_topk_desc ours;
    TRY(tms_import(&ours, sizeof ours, SIZE_THROUGH(tamis_topk_desc, index_dtype), desc));
    TRY(tms_blame("topk", tms_require_range("k", ours.k, 0, INT64_MAX)));
    ours.k = min64(ours.k, MAX_EXTENT); // more than can be fed
    if (ours.threshold.is_set || ours.threshold_f64 != 0 || ours.divisor.is_set ||
        ours.probabilities)
        return INVALID("topk: a running top-k takes no threshold, no divisor and no probabilities");
    if (ours.index_dtype != TAMIS_NONE)
        TRY(tms_blame("topk", tms_require_type("index_dtype", ours.index_dtype, INDEX_TYPES)));
    *running = calloc(1, sizeof **running);
    if (!*running)
        return OUT_OF_MEMORY();
    tms_retain(stream->device, &stream->references);
    (*running)->stream = stream;
    (*running)->desc = ours;
    return TAMIS_OK;
}

void tamis_running_topk_destroy(tamis_running_topk *running)
{
    if (!running)
        return;
    for (int i = 0; i < RESULTS; i++) {
        tamis_buffer_destroy(running->best[i].buffer);
        tamis_buffer_destroy(running->spare[i]);
    }
    tamis_buffer_destroy(running->upload);
    tamis_stream_destroy(running->stream);
    free(running);
}

int64_t tamis_running_topk_count(const tamis_running_topk *running)
{
    return running ? min64(running->desc.k, running->fed) : 0;
}

// For a tensor that has its buffer to itself: one copy is faster than one for each row.
static tamis_status upload_with_gaps(const tamis_tensor *tensor, tamis_stream *stream,
                                     const void *data)
{
    uint64_t bytes;
    TRY(tamis_layout_bytes(&tensor->layout, &bytes));
    return tamis_buffer_write(tensor->buffer, stream, 0, data, (size_t)bytes);
}

// Until an element has been fed, each piece sets the type and shape anew.
static tamis_status check_piece(tamis_running_topk *running, const tamis_layout *piece)
{
    tamis_topk_desc trial = running->desc;
    trial.k = 0;
    trial.first_index =
        trial.first_index < 0 ? -1 : saturating_add(trial.first_index, running->fed);
    Problem problem;
    TRY(tms_problem_create(&problem, &tms_topk, &trial, piece, 1));
    if (running->fed == 0) {
        running->axis = tms_topk_axis(&problem);
        for (int i = 0; i < RESULTS; i++)
            running->best[i].layout = problem.outputs[i];
        return TAMIS_OK;
    }
    // With k = 0, the values have the piece's type and shape but for the axis.
    const tamis_layout *across = &problem.outputs[TOPK_VALUES];
    tamis_layout first = running->best[TOPK_VALUES].layout;
    first.shape[running->axis] = 0;
    if (across->dtype != first.dtype || across->rank != first.rank ||
        memcmp(across->shape, first.shape, sizeof first.shape) != 0)
        return INVALID("topk: the piece is %s %s, but must match the first one, %s %s with any "
                       "size on axis %d",
                       tamis_dtype_name(piece->dtype), SHAPE_TEXT(piece),
                       tamis_dtype_name(first.dtype), SHAPE_TEXT(&first), running->axis);
    return TAMIS_OK;
}

// The buffers grow with what has been fed, so that a generous k costs nothing.
static tamis_status reserve(tamis_running_topk *running, tamis_buffer **buffer,
                            const tamis_layout *layout)
{
    uint64_t bytes = (uint64_t)tms_layout_span_bytes(layout);
    if (*buffer && (*buffer)->bytes >= bytes)
        return TAMIS_OK;
    tamis_buffer_destroy(*buffer);
    return tamis_buffer_create(running->stream->device, bytes, buffer);
}

static tamis_status run_once(tamis_stream *stream, const Problem *problem,
                             const tamis_tensor *inputs, const tamis_tensor *outputs)
{
    tamis_plan *plan;
    TRY(tms_plan_create(stream->device, problem, &(tamis_plan_desc){0}, &plan));
    tamis_status status = tamis_plan_run(plan, stream, inputs, MAX_INPUTS, outputs, MAX_OUTPUTS);
    tamis_plan_destroy(plan);
    return status;
}

static tamis_status take_in(tamis_running_topk *running, const tamis_tensor *piece, int64_t length)
{
    tamis_topk_desc desc = running->desc;
    desc.k = min64(desc.k, running->fed + length);
    desc.first_index += running->fed;
    tamis_tensor inputs[MAX_INPUTS] = {*piece}, outputs[MAX_OUTPUTS] = {0};
    tamis_layout layouts[MAX_INPUTS] = {piece->layout};
    for (int i = 0; i < RESULTS && running->fed > 0; i++) {
        inputs[TOPK_EARLIER_VALUES + i] = running->best[i];
        layouts[TOPK_EARLIER_VALUES + i] = running->best[i].layout;
    }
    Problem problem;
    TRY(tms_problem_create(&problem, &tms_topk_feed, &desc, layouts, MAX_INPUTS));
    for (int i = 0; i < RESULTS; i++) {
        TRY(reserve(running, &running->spare[i], &problem.outputs[i]));
        outputs[i] = (tamis_tensor){problem.outputs[i], 0, running->spare[i]};
    }
    TRY(run_once(running->stream, &problem, inputs, outputs));
    for (int i = 0; i < RESULTS; i++) {
        running->spare[i] = running->best[i].buffer;
        running->best[i] = outputs[i];
    }
    running->fed += length;
    return TAMIS_OK;
}

tamis_status tamis_running_topk_feed_tensor(tamis_running_topk *running, const tamis_tensor *piece)
{
    REQUIRE_ARGUMENT(running);
    REQUIRE_ARGUMENT(piece);
    TRY(check_piece(running, &piece->layout));
    int64_t length = piece->layout.shape[running->axis];
    return length > 0 || running->fed == 0 ? take_in(running, piece, length) : TAMIS_OK;
}

tamis_status tamis_running_topk_feed(tamis_running_topk *running, const tamis_array *piece)
{
    REQUIRE_ARGUMENT(running);
    REQUIRE_ARGUMENT(piece);
    uint64_t bytes;
    TRY(tamis_layout_bytes(&piece->layout, &bytes));
    tamis_device *device = running->stream->device;
    size_t element_bytes = tamis_dtype_size(piece->layout.dtype);
    if (is_in_process(device) && piece->data && (uintptr_t)piece->data % element_bytes == 0) {
        size_t skipped = (uintptr_t)piece->data % IMPORT_ALIGNMENT;
        tamis_buffer callers = {.references = 1,
                                .device = device,
                                .bytes = skipped + bytes,
                                .handle = (char *)piece->data - skipped};
        return tamis_running_topk_feed_tensor(
            running, &(tamis_tensor){piece->layout, skipped / element_bytes, &callers});
    }
    if (!running->upload || running->upload->bytes < bytes) {
        // The last piece goes before the next comes, so that there is never more than one.
        TRY(tms_stream_drain(running->stream, TAMIS_FOREVER));
        tamis_buffer_destroy(running->upload);
        TRY(tamis_buffer_create(device, bytes, &running->upload));
    }
    const tamis_tensor tensor = {piece->layout, 0, running->upload};
    TRY(upload_with_gaps(&tensor, running->stream, piece->data));
    return tamis_running_topk_feed_tensor(running, &tensor);
}

static tamis_status require_a_piece(const tamis_running_topk *running)
{
    return running->best[TOPK_VALUES].buffer
               ? TAMIS_OK
               : INVALID("topk: no piece has been fed, so the result has no shape yet");
}

static const char *result_name(int result)
{
    return tms_topk.outputs[result].name;
}

// A gather of one slice, the whole tensor, with an index vector of no components.
static tamis_status copy_tensor(tamis_stream *stream, const tamis_tensor *from,
                                const tamis_tensor *to)
{
    int rank = from->layout.rank;
    tamis_gather_slices_desc desc =
        TAMIS_DESC(tamis_gather_slices_desc, .offset_dims.count = rank, .slice_sizes.count = rank,
                   .wrap_negative = TAMIS_WRAP_OFF);
    for (int axis = 0; axis < rank; axis++) {
        desc.offset_dims.at[axis] = axis;
        desc.slice_sizes.at[axis] = from->layout.shape[axis];
    }
    const tamis_tensor inputs[MAX_INPUTS] = {*from, {TAMIS_LAYOUT(TAMIS_I32, 0), 0, from->buffer}};
    const tamis_layout layouts[] = {inputs[0].layout, inputs[1].layout};
    Problem problem;
    TRY(tms_problem_create(&problem, &tms_gather_slices, &desc, layouts, COUNT_OF(layouts)));
    return run_once(stream, &problem, inputs, (tamis_tensor[MAX_OUTPUTS]){*to});
}

// Each is written by a run of its own, so both are checked before the first.
static tamis_status check_results(const tamis_running_topk *running,
                                  const tamis_tensor *const wanted[RESULTS])
{
    Run run = {0};
    for (int i = 0; i < RESULTS; i++) {
        if (wanted[i])
            TRY(tms_run_place(&run, running->stream->device, SLOT_OUTPUT + i, wanted[i],
                              &running->best[i].layout, result_name(i)));
    }
    return tms_runs_overlap(&run, SLOT_OUTPUT, &run, SLOT_OUTPUT + 1)
               ? INVALID("output indices overlaps values")
               : TAMIS_OK;
}

tamis_status tamis_running_topk_read_tensors(tamis_running_topk *running,
                                             const tamis_tensor *values,
                                             const tamis_tensor *indices)
{
    REQUIRE_ARGUMENT(running);
    TRY(require_a_piece(running));
    const tamis_tensor *wanted[RESULTS] = {values, indices};
    TRY(tms_blame("topk", check_results(running, wanted)));
    for (int i = 0; i < RESULTS; i++) {
        if (wanted[i])
            TRY(copy_tensor(running->stream, &running->best[i], wanted[i]));
    }
    return TAMIS_OK;
}

tamis_status tamis_running_topk_read(tamis_running_topk *running, const tamis_array *values,
                                     const tamis_array *indices)
{
    REQUIRE_ARGUMENT(running);
    TRY(require_a_piece(running));
    const tamis_array *wanted[RESULTS] = {values, indices};
    tamis_array arrays[RESULTS] = {0};
    for (int i = 0; i < RESULTS; i++) {
        if (!wanted[i])
            continue;
        TRY(tms_blame("topk", tms_layout_expect(&wanted[i]->layout, &running->best[i].layout,
                                                result_name(i))));
        arrays[i] = *wanted[i];
    }
    TRY(tms_blame("topk", tms_check_outputs(TAMIS_OP_TOPK, arrays, RESULTS)));
    tamis_status status = TAMIS_OK;
    for (int i = 0; i < RESULTS && has_outputs(status); i++) {
        if (wanted[i])
            status = later_failure(
                status, tamis_tensor_download(&running->best[i], running->stream, arrays[i].data));
    }
    return status;
}
