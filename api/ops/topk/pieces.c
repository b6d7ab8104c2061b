// Top-k piece by piece: of rows that are too long for a binding, that the caller wants taken so,
// or that carry on from an earlier result.
#include "api/ops/topk/topk.h"

#include "api/ops/gather/gather.h"

// More pieces than this would only add launches. The result is the same for any number.
enum { MAX_PARTITIONS = 256 };

// A slot is two values, two indices and a position; this is for the usual types.
enum { BYTES_PER_SLOT = 20, MAX_RUNNING_BYTES = 32 << 20 };

// The running best of each row, followed by room for the best of the next piece.
typedef struct {
    Place values, indices;
} Running;

// The job's rows, with `pitch` as their stride in the given operand.
static Space with_dense_rows(Space rows, int operand, int64_t pitch)
{
    for (int axis = rows.rank - 1; axis >= 0; axis--) {
        rows.dims[axis].strides[operand] = pitch;
        pitch *= rows.dims[axis].size;
    }
    return rows;
}

// The running best come before the piece's, and each part has its ties in order of index. So a
// tie goes to the lowest position here exactly when it goes to the lowest index.
static void plan_merge(Planner *planner, const TopkJob *whole, Running from, Running to,
                       Place positions, int64_t pitch, int64_t count)
{
    TopkJob merge = *whole;
    merge.rows = with_dense_rows(with_dense_rows(whole->rows, TOPK_X, pitch), TOPK_RESULT, pitch);
    merge.x = from.values;
    merge.values = to.values;
    merge.indices = positions;
    merge.row_size = count;
    merge.step = merge.result_step = 1;
    merge.k = min64(whole->k, count);
    merge.index_bytes = 4;
    merge.first_index = 0;
    tms_plan_topk_rows(planner, &merge);

    GatherJob indices = {
        .x = from.indices,
        .indices = positions,
        .y = to.indices,
        .element_bytes = whole->index_bytes,
        .index_bytes = 4,
        .axis_count = 1,
        .axes = {{count, count - 1, 1}},
        .out_of_range = TAMIS_OUT_OF_RANGE_CLAMP,
    };
    tms_space_append(&indices.space, (Dim){tms_space_size(&whole->rows), {pitch, pitch, pitch}});
    tms_space_append(&indices.space, (Dim){merge.k, {[GATHER_INDICES] = 1, [GATHER_Y] = 1}});
    tms_plan_gather_job(planner, &indices);
}

// Some of the job's rows, as one of its operands has them.
typedef struct {
    Running at;
    int operand;
    int64_t step;
} Results;

static void plan_copy(Planner *planner, const TopkJob *job, int64_t pitch, int64_t count,
                      Results from, Results to)
{
    const Space rows = with_dense_rows(job->rows, TOPK_X, pitch);
    Space copy = {0};
    for (const Dim *dim = rows.dims; dim < rows.dims + rows.rank; dim++)
        tms_space_append(
            &copy,
            (Dim){
                dim->size,
                {[GATHER_X] = dim->strides[from.operand], [GATHER_Y] = dim->strides[to.operand]}});
    tms_space_append(&copy, (Dim){count, {[GATHER_X] = from.step, [GATHER_Y] = to.step}});
    tms_plan_copy(planner, &copy, job->element_bytes, from.at.values, to.at.values);
    tms_plan_copy(planner, &copy, job->index_bytes, from.at.indices, to.at.indices);
}

static void plan_pieces(Planner *planner, const TopkJob *job, int64_t piece_size, int64_t pitch)
{
    int64_t slots = tms_space_size(&job->rows) * pitch;
    Running running[2];
    for (int i = 0; i < 2; i++)
        running[i] = (Running){tms_take_scratch(planner, slots * job->element_bytes),
                               tms_take_scratch(planner, slots * job->index_bytes)};
    Place positions = tms_take_scratch(planner, slots * 4);

    const Earlier *earlier = &job->earlier;
    if (earlier->count > 0)
        plan_copy(planner, job, pitch, earlier->count,
                  (Results){{earlier->values, earlier->indices}, TOPK_EARLIER, earlier->step},
                  (Results){running[0], TOPK_X, 1});
    int current = 0;
    for (int64_t done = 0; done < job->row_size && planner->status == TAMIS_OK;
         done += piece_size) {
        int64_t held = min64(job->k, earlier->count + done);
        TopkJob piece = *job;
        piece.rows = with_dense_rows(job->rows, TOPK_RESULT, pitch);
        piece.x = place_after(job->x, done * job->step * job->element_bytes);
        piece.values = place_after(running[current].values, held * job->element_bytes);
        piece.indices = place_after(running[current].indices, held * job->index_bytes);
        piece.row_size = min64(piece_size, job->row_size - done);
        piece.result_step = 1;
        piece.k = min64(job->k, piece.row_size);
        piece.first_index += done;
        tms_plan_topk_rows(planner, &piece);
        if (held > 0) {
            plan_merge(planner, job, running[current], running[!current], positions, pitch,
                       held + piece.k);
            current = !current;
        }
    }
    plan_copy(planner, job, pitch, job->k, (Results){running[current], TOPK_X, 1},
              (Results){{job->values, job->indices}, TOPK_RESULT, job->result_step});
}

// The running best are held for only so many rows at a time as fit a binding.
static void plan_rows_in_pieces(Planner *planner, const TopkJob *job, int64_t piece_size)
{
    int64_t pitch = min64(job->k + min64(job->k, piece_size), job->earlier.count + job->row_size);
    int64_t longest = planner->binding_room / entry_bytes(job);
    if (pitch > longest) {
        PLAN_UNSUPPORTED(planner,
                         "k is %" PRId64 ", but where a row has more than %" PRId64
                         " elements the device's bindings limit it to %" PRId64,
                         job->k, longest, longest / 2);
        return;
    }
    const Footprint running = tms_dense_footprint(&job->rows, pitch * BYTES_PER_SLOT);
    const Footprint x = tms_footprint(&job->rows, TOPK_X, job->element_bytes, 1);
    const Footprint result = tms_footprint(&job->rows, TOPK_RESULT, 1, 1);
    const Footprint earlier = tms_footprint(&job->rows, TOPK_EARLIER, 1, 1);
    Tiling tile =
        tms_tiling(&job->rows, &running, 1, min64(planner->binding_room, MAX_RUNNING_BYTES));
    int64_t scratch_used = planner->scratch_used;
    do {
        TopkJob some = *job;
        for (int axis = 0; axis < tile.rank; axis++)
            some.rows.dims[axis].size = tile.extent[axis];
        int64_t first_result = tms_tile_region(&tile, &result, (Place){0}).offset;
        some.x.offset = tms_tile_region(&tile, &x, job->x).offset;
        some.values = place_after(job->values, first_result * job->element_bytes);
        some.indices = place_after(job->indices, first_result * job->index_bytes);
        int64_t first_earlier = tms_tile_region(&tile, &earlier, (Place){0}).offset;
        some.earlier.values.offset += first_earlier * job->element_bytes;
        some.earlier.indices.offset += first_earlier * job->index_bytes;
        plan_pieces(planner, &some, piece_size, pitch);
        planner->scratch_used = scratch_used;
    } while (tms_next_tile(planner, &tile));
}

// How many elements, `step` apart, can be bound at once. Where that is not all of them, half of
// the binding is left for other rows, which may lie between them.
static int64_t count_that_fits(const Planner *planner, int64_t count, int64_t step, int64_t bytes)
{
    if (((count - 1) * step + 1) * bytes <= planner->binding_room / 2 || step <= 1)
        return min64(count, planner->binding_room / bytes);
    return (planner->binding_room / 2 / bytes - 1) / step + 1;
}

void tms_plan_topk_pieces(Planner *planner, const TopkJob *job, int64_t partitions)
{
    // A piece shorter than k would save no memory.
    partitions = clamp64(partitions, 1, min64(MAX_PARTITIONS, divide_up(job->row_size, job->k)));
    int64_t piece_size =
        min64(divide_up(job->row_size, partitions), planner->binding_room / entry_bytes(job));
    piece_size = count_that_fits(planner, piece_size, job->step, job->element_bytes);
    int64_t widest = max64(job->element_bytes, job->index_bytes);
    if (piece_size == job->row_size && job->earlier.count == 0 &&
        count_that_fits(planner, job->k, job->result_step, widest) == job->k)
        tms_plan_topk_rows(planner, job);
    else
        plan_rows_in_pieces(planner, job, piece_size);
}
