// Pooling as a pass along each axis. A CPU's cost does not grow with the windows, and a GPU's grows
// with their sides. Between passes on a CPU, maxima keep their type and averages are f64.
#include "api/ops/pool/job.h"

#include "kernels.h"

_Static_assert(sizeof(SlideParams) <= PARAMS_ROOM, "the block must fit its slot");

enum { LANES = 8, PLACE_IN_LINE = 2, PLANE_INDEX = 3 };

typedef struct {
    int count;
    int axes[3];
} Passes;

// Some whole planes, before or after a pass.
typedef struct {
    int64_t shape[5], strides[5];
    int64_t cell_bytes;
    Region cells, positions;
    bool is_between;
} Stage;

static double growth_of(const WindowAxis *axis)
{
    return (double)axis->outputs / (double)axis->size;
}

// Those that shrink the most go first. An axis that pooling leaves as it is has none.
static Passes order_passes(const PoolJob *job)
{
    Passes passes = {0};
    for (int axis = DEPTH; axis <= WIDTH; axis++) {
        const WindowAxis *own = &job->windows[axis - DEPTH];
        bool is_unchanged = own->taps == 1 && own->stride == 1 && own->pad_begin == 0 &&
                            own->outputs == own->size && (own->size == 1 || !job->index_bytes);
        if (is_unchanged && (axis < WIDTH || passes.count > 0))
            continue;
        int at = passes.count++;
        for (; at > 0 && growth_of(own) < growth_of(&job->windows[passes.axes[at - 1] - DEPTH]);
             at--)
            passes.axes[at] = passes.axes[at - 1];
        passes.axes[at] = axis;
    }
    return passes;
}

static int64_t bytes_between_passes(const PoolJob *job, bool is_for_cpu)
{
    return !is_for_cpu ? 4 : job->mode == MODE_AVERAGE ? 8 : job->cell_bytes;
}

static bool is_cpu_row(const Planner *planner)
{
    return planner->family == TAMIS_FAMILY_CPU;
}

// What the passes but the last write for a plane.
static int64_t scratch_per_plane(const PoolJob *job, bool is_for_cpu)
{
    const Passes passes = order_passes(job);
    int64_t cells = job->windows[0].size * job->windows[1].size * job->windows[2].size, all = 0;
    for (int i = 0; i + 1 < passes.count; i++) {
        const WindowAxis *axis = &job->windows[passes.axes[i] - DEPTH];
        cells = saturating_multiply(cells / axis->size, axis->outputs);
        all = saturating_add(all, cells);
    }
    return saturating_multiply(all,
                               bytes_between_passes(job, is_for_cpu) + (job->index_bytes ? 4 : 0));
}

static int64_t plane_span(const PoolJob *job, int operand)
{
    int64_t span = 1;
    for (int i = 0; i < 3; i++)
        span += ((operand == POOL_X ? job->windows[i].size : job->windows[i].outputs) - 1) *
                job->outputs.dims[DEPTH + i].strides[operand];
    return span;
}

static bool binds_whole_planes(const Planner *planner, const PoolJob *job, bool is_for_cpu)
{
    int64_t most = planner->binding_room;
    return plane_span(job, POOL_X) <= most / job->cell_bytes &&
           plane_span(job, POOL_Y) <= most / max64(job->cell_bytes, job->index_bytes) &&
           scratch_per_plane(job, is_for_cpu) <= most / 2;
}

Fit tms_pool_fit_cpu_sliding(const Planner *planner, const void *data)
{
    const PoolJob *job = data;
    bool has_arithmetic = planner->limits.has_f64 || job->mode != MODE_AVERAGE;
    return has_arithmetic && binds_whole_planes(planner, job, true) ? PREFERRED : UNFIT;
}

static int64_t longest_window(const WindowAxis *axis)
{
    return axis->taps ? min64(axis->taps, axis->size) : axis->size / axis->outputs + 2;
}

Fit tms_pool_fit_passes(const Planner *planner, const void *data)
{
    enum { CELLS_TO_WRITE = 16, LONGEST = 32 << 10 };
    const PoolJob *job = data;
    if (job->cell_bytes == 8 || !binds_whole_planes(planner, job, false))
        return UNFIT;
    const Passes passes = order_passes(job);
    const Slab slab = tms_whole_slab(job);
    double cells = (double)(job->windows[0].size * job->windows[1].size * job->windows[2].size),
           read = 0;
    for (int i = 0; i < passes.count; i++) {
        const WindowAxis *axis = &job->windows[passes.axes[i] - DEPTH];
        if (longest_window(axis) > min64(LONGEST, tms_serial_budget(planner)))
            return UNFIT;
        cells *= growth_of(axis);
        read += cells * (double)(longest_window(axis) + CELLS_TO_WRITE);
    }
    return 2 * read < cells * (double)tms_window_cells(job, &slab) ? PREFERRED : POSSIBLE;
}

static int64_t greatest_common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// Sums depend on the room and the chunk, so neither depends on the number of threads. Returns the
// steps of an item.
static int64_t cut_into_items(const Planner *planner, const WindowAxis *axis, SlideParams *params)
{
    enum { FEW_SHARING = 3, CHUNK_ACROSS = 16, CHUNK_ALONG = 1024, STEPS_EACH = 8 };
    int64_t taps = longest_window(axis);
    int64_t shared = axis->taps ? greatest_common_divisor(axis->stride, axis->dilation) : 1;
    int64_t step = axis->taps ? axis->stride / shared : taps; // in taps, within a phase
    int64_t sharing = divide_up(axis->taps ? axis->taps : 1, step);
    int64_t phases = clamp64(axis->dilation / shared, 1, axis->outputs);
    int64_t most = max64(planner->binding_room / 4 / SLIDE_TAIL_BYTES, 1);
    int64_t room =
        sharing > FEW_SHARING ? min64(min64(sharing, divide_up(axis->outputs, phases)), most) : 1;
    phases = room > 1 ? phases : 1;
    int64_t each = divide_up(axis->outputs, phases);
    // Lines that cross the rows of memory are taken in short pieces, which their neighbours follow.
    int64_t usual = params->x_step > LANES ? CHUNK_ACROSS : CHUNK_ALONG;
    int64_t chunk = min64(round_up(usual, room), each);
    params->phases = (uint)phases;
    params->room = (uint)room;
    params->chunk = (uint)chunk;
    params->items = (uint)(divide_up(params->lines, LANES) * phases * divide_up(each, chunk));
    return STEPS_EACH * chunk * (1 + divide_up(taps, room));
}

// In the order of y's memory, outermost first.
static int nth_axis(const PoolJob *job, int place)
{
    static const int channels_last[] = {BATCH, DEPTH, HEIGHT, WIDTH, CHANNEL};
    return job->params.channels_last ? channels_last[place] : place;
}

static void describe_lines(const PoolJob *job, int along, const Stage *from, const Stage *to,
                           bool is_last, bool has_outputs, SlideParams *params)
{
    const int64_t index_strides[5] = {job->params.index_batch_stride,
                                      job->params.index_channel_stride};
    Space lines = {0};
    for (int place = 0; place < 5; place++) {
        int axis = nth_axis(job, place);
        if (axis != along)
            tms_space_append(
                &lines,
                (Dim){from->shape[axis],
                      {from->strides[axis],
                       to->strides[axis], [PLANE_INDEX] = is_last ? index_strides[axis] : 0}});
        else if (has_outputs)
            tms_space_append(&lines,
                             (Dim){to->shape[axis], {0, to->strides[axis], [PLACE_IN_LINE] = 1}});
    }
    const Tiling whole = tms_tiling(&lines, NULL, 0, 0);
    params->walk_rank = tms_tile_walk(&whole, &lines, params->walk);
    params->lines = (uint)tms_space_size(&lines);
}

static void describe_indices(const PoolJob *job, const Tiling *planes, SlideParams *params)
{
    const PoolParams *given = &job->params;
    params->first_index = (uint)(planes->origin[BATCH] * given->index_batch_stride +
                                 planes->origin[CHANNEL] * given->index_channel_stride);
    params->index_words = given->index_words;
    params->index_cell_stride = given->index_cell_stride;
    params->column_major_depth = given->column_major_depth;
    params->column_major_height = given->column_major_height;
    params->column_major_width = given->column_major_width;
}

// `tails` comes before all positions in the scratch, so that one binding holds both.
static void add_cpu_pass(Planner *planner, const PoolJob *job, const WindowAxis *windows,
                         SlideParams params, const Stage *from, const Stage *to, Region tails)
{
    int64_t steps = cut_into_items(planner, windows, &params);
    int64_t most_work_items = max64(tails.size / (params.room * (int64_t)SLIDE_TAIL_BYTES), 1);
    params.per_work_item = (uint)max64(tms_cpu_batch(planner, params.items, 32 * steps),
                                       divide_up(params.items, most_work_items));
    if (from->positions.size > 0) {
        params.earlier_at = (uint)(from->positions.offset - tails.offset);
        tails.size = params.earlier_at + from->positions.size;
    }
    const Launch launch = {
        .kernel = {&tms_kernel_pool_cpu_sliding, 1, {[SPEC_MODE] = job->mode}},
        .groups = divide_up(params.items, params.per_work_item),
        .steps = params.per_work_item * steps,
        .bindings = {from->cells, to->cells, to->positions, tails},
    };
    tms_add_launch(planner, launch, &params, sizeof params);
}

static KernelKey pass_kernel(const Planner *planner, const PoolJob *job, bool is_first)
{
    bool reads_positions = !is_first && job->index_bytes;
    return (KernelKey){&tms_kernel_pool_pass,
                       tms_group_size(planner, 128),
                       {[SPEC_CELL_BYTES] = is_first ? (uint32_t)job->cell_bytes : 4,
                        [SPEC_MODE] = job->mode,
                        [SPEC_FORM] = reads_positions ? FORM_FROM_PARTIALS : FORM_PLAIN}};
}

static void add_gpu_pass(Planner *planner, const PoolJob *job, const WindowAxis *windows,
                         SlideParams params, const Stage *from, const Stage *to)
{
    params.items = params.lines;
    Launch launch = {
        .kernel = pass_kernel(planner, job, !from->is_between),
        .steps = longest_window(windows),
        .bindings = {from->cells, to->cells, to->positions, from->positions},
    };
    launch.groups = divide_up(params.items, launch.kernel.group_size);
    tms_add_launch(planner, launch, &params, sizeof params);
}

static void add_pass(Planner *planner, const PoolJob *job, int axis, const Stage *from,
                     const Stage *to, Region tails, const Tiling *last_of)
{
    const WindowAxis *windows = &job->windows[axis - DEPTH];
    SlideParams params = {
        .windows = job->params.windows[axis - DEPTH],
        .key = job->params.key,
        .rank = job->params.rank,
        .outputs = (uint)windows->outputs,
        .x_step = (uint)from->strides[axis],
        .y_step = (uint)to->strides[axis],
        .x_bytes = (uint)from->cell_bytes,
        .y_bytes = (uint)to->cell_bytes,
        .is_bf16 = job->params.is_bf16,
        .position_step = (uint)((axis < WIDTH ? job->windows[2].size : 1) *
                                (axis < HEIGHT ? job->windows[1].size : 1)),
        .index_words = 1,
        .index_cell_stride = 1,
    };
    params.windows.read_begin = params.windows.pad;
    params.windows.read_end = params.windows.pad + params.windows.size;
    describe_lines(job, axis, from, to, last_of != NULL, !is_cpu_row(planner), &params);
    if (last_of)
        describe_indices(job, last_of, &params);
    if (is_cpu_row(planner))
        add_cpu_pass(planner, job, windows, params, from, to, tails);
    else
        add_gpu_pass(planner, job, windows, params, from, to);
}

// Room for every work-item where windows are short, and for every thread where they are long.
static Region take_tails(Planner *planner, const PoolJob *job)
{
    enum { WORK_ITEMS_PER_THREAD = 16, LITTLE_BYTES = 256 << 10 };
    int64_t each = 0, most = planner->binding_room / 4;
    for (int i = 0; i < 3; i++) {
        SlideParams params = {0};
        cut_into_items(planner, &job->windows[i], &params);
        each = max64(each, params.room * (int64_t)SLIDE_TAIL_BYTES);
    }
    int64_t per_thread = clamp64(LITTLE_BYTES, each, WORK_ITEMS_PER_THREAD * each);
    return tms_take_region(planner, max64(min64(planner->limits.threads * per_thread, most), each));
}

static Stage stage_in_scratch(Planner *planner, const PoolJob *job, const Stage *before, int axis)
{
    Stage stage = *before;
    stage.is_between = true;
    stage.shape[axis] = job->windows[axis - DEPTH].outputs;
    stage.cell_bytes = bytes_between_passes(job, is_cpu_row(planner));
    int64_t cells = 1;
    for (int place = 4; place >= 0; place--) {
        stage.strides[nth_axis(job, place)] = cells;
        cells *= stage.shape[nth_axis(job, place)];
    }
    if (job->index_bytes)
        stage.positions = tms_take_region(planner, 4 * cells);
    stage.cells = tms_take_region(planner, cells * stage.cell_bytes);
    return stage;
}

static Stage stage_of(const PoolJob *job, const Tiling *planes, int operand, Region cells)
{
    Stage stage = {.cell_bytes = job->cell_bytes, .cells = cells};
    for (int axis = BATCH; axis <= WIDTH; axis++) {
        const WindowAxis *windows = &job->windows[max64(axis - DEPTH, 0)];
        stage.shape[axis] = axis < DEPTH        ? planes->extent[axis]
                            : operand == POOL_X ? windows->size
                                                : windows->outputs;
        stage.strides[axis] = job->outputs.dims[axis].strides[operand];
    }
    return stage;
}

// Planes are taken together while their scratch stays in the cache, but pixels stay whole.
static int64_t weight_of_plane(const Planner *planner, const PoolJob *job)
{
    enum { CPU_BYTES = 4 << 20, GPU_BYTES = 32 << 20 };
    int64_t bytes = scratch_per_plane(job, is_cpu_row(planner));
    int64_t together = job->params.channels_last ? job->outputs.dims[CHANNEL].size : LANES;
    int64_t wanted =
        max64(saturating_multiply(bytes, together), is_cpu_row(planner) ? CPU_BYTES : GPU_BYTES);
    return bytes * max64(planner->binding_room / wanted, 2);
}

void tms_pool_plan_passes(Planner *planner, const void *data)
{
    enum { X, Y, INDICES, SCRATCH, FOOTPRINTS };
    const PoolJob *job = data;
    const Passes passes = order_passes(job);
    const Space planes = {2, {job->outputs.dims[BATCH], job->outputs.dims[CHANNEL]}};
    const Footprint footprints[] = {
        [X] = tms_footprint(&planes, POOL_X, job->cell_bytes, plane_span(job, POOL_X)),
        [Y] = tms_footprint(&planes, POOL_Y, job->cell_bytes, plane_span(job, POOL_Y)),
        [INDICES] = tms_footprint(&planes, POOL_Y, job->index_bytes, plane_span(job, POOL_Y)),
        [SCRATCH] = tms_dense_footprint(&planes, weight_of_plane(planner, job)),
    };
    const Region tails = is_cpu_row(planner) ? take_tails(planner, job) : (Region){0};
    const int64_t scratch_used = planner->scratch_used;
    Tiling tile = tms_tiling(&planes, footprints, FOOTPRINTS, planner->binding_room);
    do {
        Stage from = stage_of(job, &tile, POOL_X, tms_tile_region(&tile, &footprints[X], job->x));
        for (int i = 0; i + 1 < passes.count; i++) {
            const Stage to = stage_in_scratch(planner, job, &from, passes.axes[i]);
            add_pass(planner, job, passes.axes[i], &from, &to, tails, NULL);
            from = to;
        }
        Stage y =
            stage_of(job, &tile, POOL_Y, tms_tile_region(&tile, &footprints[Y], output_place(0)));
        y.positions = tms_tile_region(&tile, &footprints[INDICES], output_place(1));
        add_pass(planner, job, passes.axes[passes.count - 1], &from, &y, tails, &tile);
        planner->scratch_used = scratch_used;
    } while (tms_next_tile(planner, &tile));
}
