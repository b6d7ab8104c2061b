// Top-k over pieces, as plans on the caller's stream; so it works alike on every device.
//
// The state is kept with the top-k axis outermost, which makes "append the next piece's best" a
// matter of an offset. The best so far come first and each part has its ties in order of index, so
// a tie goes to the lowest position there exactly when it goes to the lowest index.
#include "api/base/import.h"
#include "api/core/objects.h"
#include "api/helpers/arrays.h"
#include "api/ops/rules.h"
#include "api/ops/topk/topk.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    tamis_buffer *values, *indices;
} State;

struct tamis_running_topk {
    tamis_stream *stream;
    tamis_topk_desc desc;
    tamis_layout first_piece; // absent until one has been fed
    int axis;
    int64_t rows, fed;
    int64_t capacity; // of each state, along the axis
    State state, spare;
    tamis_buffer *positions;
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
    if (ours.threshold.is_set || ours.divisor.is_set)
        return INVALID("topk: a running top-k takes no threshold and no divisor");
    TRY(tms_blame("topk", tms_resolve_index_type(ours.index_dtype, 0, &ours.index_dtype)));
    *running = calloc(1, sizeof **running);
    if (!*running)
        return OUT_OF_MEMORY();
    tms_retain(stream->device, &stream->references);
    (*running)->stream = stream;
    (*running)->desc = ours;
    return TAMIS_OK;
}

static void free_buffers(State *state, State *spare, tamis_buffer *positions)
{
    tamis_buffer *buffers[] = {state->values, state->indices, spare->values, spare->indices,
                               positions};
    for (int i = 0; i < COUNT_OF(buffers); i++)
        tamis_buffer_destroy(buffers[i]);
}

void tamis_running_topk_destroy(tamis_running_topk *running)
{
    if (!running)
        return;
    free_buffers(&running->state, &running->spare, running->positions);
    tamis_buffer_destroy(running->upload);
    tamis_stream_destroy(running->stream);
    free(running);
}

int64_t tamis_running_topk_count(const tamis_running_topk *running)
{
    return running ? min64(running->desc.k, running->fed) : 0;
}

static tamis_status run_once(tamis_stream *stream, tamis_op op, const void *desc,
                             const tamis_tensor *inputs, size_t input_count,
                             const tamis_tensor *outputs, size_t output_count)
{
    const tamis_layout layouts[] = {inputs[0].layout, inputs[input_count - 1].layout};
    const tamis_plan_desc wanted =
        TAMIS_DESC(tamis_plan_desc, op, desc, layouts, input_count, NULL);
    tamis_plan *plan;
    TRY(tamis_plan_create(stream->device, &wanted, &plan));
    tamis_status status = tamis_plan_run(plan, stream, inputs, input_count, outputs, output_count);
    tamis_plan_destroy(plan);
    return status;
}

// Moves an axis of a layout in normal form.
static tamis_layout moved(tamis_layout layout, int from, int to)
{
    const tamis_layout before = layout;
    for (int axis = 0, source = 0; axis < layout.rank; axis++) {
        source += source == from;
        int taken = axis == to ? from : source++;
        layout.shape[axis] = before.shape[taken];
        layout.strides[axis] = before.strides[taken];
    }
    return layout;
}

// Places `first` to `first + count` along the axis of a state buffer.
static tamis_tensor part_of(const tamis_running_topk *running, tamis_buffer *buffer,
                            tamis_dtype dtype, int64_t first, int64_t count)
{
    tamis_layout layout = moved(running->first_piece, running->axis, 0);
    layout.dtype = dtype;
    layout.shape[0] = count;
    return (tamis_tensor){tms_layout_dense(&layout), (uint64_t)(first * running->rows), buffer};
}

// A gather of one slice, the whole view, with an index vector of no components.
static tamis_status copy_view(tamis_stream *stream, const tamis_tensor *from,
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
    const tamis_tensor inputs[] = {*from, {TAMIS_LAYOUT(TAMIS_I32, 0), 0, from->buffer}};
    return run_once(stream, TAMIS_OP_GATHER_SLICES, &desc, inputs, 2, to, 1);
}

static tamis_status fill_larger(const tamis_running_topk *old, tamis_running_topk *larger)
{
    const tamis_dtype dtypes[] = {old->first_piece.dtype, old->desc.index_dtype};
    tamis_buffer *const from[] = {old->state.values, old->state.indices};
    tamis_buffer **const to[] = {&larger->state.values, &larger->state.indices,
                                 &larger->spare.values, &larger->spare.indices, &larger->positions};
    int64_t held = tamis_running_topk_count(old);
    for (int i = 0; i < COUNT_OF(to); i++) {
        tamis_dtype dtype = i < 4 ? dtypes[i % 2] : TAMIS_I32;
        int64_t bytes = saturating_multiply(larger->capacity, old->rows * bytes_of(dtype));
        TRY(tamis_buffer_create(old->stream->device, (uint64_t)bytes, to[i]));
        if (i < 2 && held > 0) {
            const tamis_tensor source = part_of(old, from[i], dtype, 0, held);
            const tamis_tensor target = part_of(old, *to[i], dtype, 0, held);
            TRY(copy_view(old->stream, &source, &target));
        }
    }
    return TAMIS_OK;
}

// The state grows with what has been fed, up to 2k, so that a generous k costs nothing.
static tamis_status reserve_state(tamis_running_topk *running, int64_t needed)
{
    if (running->positions && running->capacity >= needed)
        return TAMIS_OK;
    tamis_running_topk larger = *running;
    larger.capacity = min64(2 * needed, 2 * running->desc.k);
    larger.state = larger.spare = (State){0};
    larger.positions = NULL;
    tamis_status status = fill_larger(running, &larger);
    tamis_running_topk *unwanted = status == TAMIS_OK ? running : &larger;
    free_buffers(&unwanted->state, &unwanted->spare, unwanted->positions);
    if (status == TAMIS_OK)
        *running = larger;
    return status;
}

static tamis_status merge(tamis_running_topk *running, int64_t count)
{
    tamis_dtype dtype = running->first_piece.dtype, index_dtype = running->desc.index_dtype;
    int64_t k = min64(running->desc.k, count);
    const tamis_topk_desc top =
        TAMIS_DESC(tamis_topk_desc, .smallest = running->desc.smallest, .k = k,
                   .axis = TAMIS_SET(0), .order = running->desc.order);
    const tamis_tensor all = part_of(running, running->state.values, dtype, 0, count);
    const tamis_tensor best[] = {part_of(running, running->spare.values, dtype, 0, k),
                                 part_of(running, running->positions, TAMIS_I32, 0, k)};
    TRY(run_once(running->stream, TAMIS_OP_TOPK, &top, &all, 1, best, 2));

    const tamis_gather_desc gather = TAMIS_DESC(tamis_gather_desc, .wrap_negative = TAMIS_WRAP_OFF,
                                                .out_of_range = TAMIS_OUT_OF_RANGE_CLAMP);
    const tamis_tensor inputs[] = {part_of(running, running->state.indices, index_dtype, 0, count),
                                   best[1]};
    const tamis_tensor indices = part_of(running, running->spare.indices, index_dtype, 0, k);
    TRY(run_once(running->stream, TAMIS_OP_GATHER_ELEMENTS, &gather, inputs, 2, &indices, 1));
    State merged = running->spare;
    running->spare = running->state;
    running->state = merged;
    return TAMIS_OK;
}

// Validates a piece. Until one has been fed, each piece sets the type and shape anew.
static tamis_status accept_piece(tamis_running_topk *running, const tamis_layout *given,
                                 tamis_layout *piece)
{
    tamis_topk_desc trial = running->desc;
    trial.k = 0;
    trial.first_index =
        trial.first_index < 0 ? -1 : saturating_add(trial.first_index, running->fed);
    Problem problem;
    TRY(tms_problem_init(&problem, TAMIS_OP_TOPK, &trial, given, 1));
    *piece = problem.inputs[0];
    // With k = 0, the values have the piece's type and shape but for the axis.
    const tamis_layout *across = &problem.outputs[0];
    if (running->fed > 0) {
        if (across->dtype != running->first_piece.dtype ||
            across->rank != running->first_piece.rank ||
            memcmp(across->shape, running->first_piece.shape, sizeof across->shape) != 0)
            return INVALID("topk: the piece is %s %s, but must match the first one, %s %s with any "
                           "size on axis %d",
                           tamis_dtype_name(piece->dtype), SHAPE_TEXT(piece),
                           tamis_dtype_name(running->first_piece.dtype),
                           SHAPE_TEXT(&running->first_piece), running->axis);
        return TAMIS_OK;
    }
    running->first_piece = *across;
    running->axis = tms_topk_axis(&problem);
    running->capacity = -1;
    running->rows = 1;
    for (int axis = 0; axis < piece->rank; axis++)
        running->rows *= axis == running->axis ? 1 : piece->shape[axis];
    return TAMIS_OK;
}

tamis_status tamis_running_topk_feed_tensor(tamis_running_topk *running, const tamis_tensor *piece)
{
    REQUIRE_ARGUMENT(running);
    REQUIRE_ARGUMENT(piece);
    tamis_tensor x = *piece;
    TRY(accept_piece(running, &piece->layout, &x.layout));
    x.layout = moved(x.layout, running->axis, 0);
    int64_t held = tamis_running_topk_count(running);
    tamis_topk_desc top = running->desc;
    top.k = min64(top.k, x.layout.shape[0]);
    top.axis = (tamis_optional_int)TAMIS_SET(0);
    top.first_index += running->fed;
    TRY(reserve_state(running, held + top.k));

    const tamis_tensor best[] = {
        part_of(running, running->state.values, x.layout.dtype, held, top.k),
        part_of(running, running->state.indices, top.index_dtype, held, top.k)};
    TRY(run_once(running->stream, TAMIS_OP_TOPK, &top, &x, 1, best, 2));
    if (held > 0 && top.k > 0)
        TRY(merge(running, held + top.k));
    running->fed += x.layout.shape[0];
    return TAMIS_OK;
}

tamis_status tamis_running_topk_feed(tamis_running_topk *running, const tamis_array *piece)
{
    REQUIRE_ARGUMENT(running);
    REQUIRE_ARGUMENT(piece);
    uint64_t bytes;
    TRY(tamis_layout_bytes(&piece->layout, &bytes));
    if (!running->upload || running->upload->bytes < bytes) {
        // The last piece goes before the next comes, so that there is never more than one.
        TRY(tms_stream_drain(running->stream, TAMIS_FOREVER));
        tamis_buffer_destroy(running->upload);
        TRY(tamis_buffer_create(running->stream->device, bytes, &running->upload));
    }
    const tamis_tensor tensor = {piece->layout, 0, running->upload};
    TRY(tms_upload_with_gaps(&tensor, running->stream, piece->data));
    return tamis_running_topk_feed_tensor(running, &tensor);
}

// The state's values or indices as a view with the caller's order of axes, checked against `given`.
static tamis_status view_result(const tamis_running_topk *running, bool indices,
                                const tamis_layout *given, tamis_tensor *view)
{
    if (!running->positions)
        return INVALID("topk: no piece has been fed, so the result has no shape yet");
    const char *name = indices ? "indices" : "values";
    *view = part_of(running, indices ? running->state.indices : running->state.values,
                    indices ? running->desc.index_dtype : running->first_piece.dtype, 0,
                    tamis_running_topk_count(running));
    tamis_layout normal;
    TRY(tms_layout_import(&normal, &view->layout, name));
    view->layout = moved(normal, 0, running->axis);
    const tamis_layout dense = tms_layout_dense(&view->layout);
    TRY(tms_layout_import(&normal, &dense, name));
    return tms_blame("topk", tms_layout_expect(given, &normal, name));
}

// Each is written by a run of its own, so both are checked before the first.
static tamis_status check_results(const tamis_running_topk *running,
                                  const tamis_tensor *const wanted[2])
{
    Run run = {0};
    for (int i = 0; i < 2; i++) {
        if (wanted[i])
            TRY(tms_run_place(&run, running->stream->device, SLOT_OUTPUT + i, wanted[i],
                              i ? "indices" : "values"));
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
    const tamis_tensor *wanted[] = {values, indices};
    tamis_tensor views[2];
    for (int i = 0; i < 2; i++) {
        if (wanted[i])
            TRY(view_result(running, i, &wanted[i]->layout, &views[i]));
    }
    TRY(tms_blame("topk", check_results(running, wanted)));
    for (int i = 0; i < 2; i++) {
        if (wanted[i])
            TRY(copy_view(running->stream, &views[i], wanted[i]));
    }
    return TAMIS_OK;
}

tamis_status tamis_running_topk_read(tamis_running_topk *running, const tamis_array *values,
                                     const tamis_array *indices)
{
    REQUIRE_ARGUMENT(running);
    // The spare state is free between feeds, and large enough.
    const tamis_array *wanted[] = {values, indices};
    tamis_tensor tensors[] = {{.buffer = running->spare.values},
                              {.buffer = running->spare.indices}};
    for (int i = 0; i < 2; i++) {
        if (wanted[i])
            tensors[i].layout = wanted[i]->layout;
    }
    const tamis_array absent = {0},
                      arrays[] = {values ? *values : absent, indices ? *indices : absent};
    TRY(tms_blame("topk", tms_check_outputs(TAMIS_OP_TOPK, arrays, 2)));
    TRY(tamis_running_topk_read_tensors(running, values ? &tensors[0] : NULL,
                                        indices ? &tensors[1] : NULL));
    tamis_status status = TAMIS_OK;
    for (int i = 0; i < 2 && has_outputs(status); i++) {
        if (wanted[i])
            status = later_failure(
                status, tamis_tensor_download(&tensors[i], running->stream, wanted[i]->data));
    }
    return status;
}
