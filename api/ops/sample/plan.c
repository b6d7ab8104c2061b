// Plans sampling. Each variant lays out a row's part of the scratch, and launches tiles of rows.
#include "api/ops/sample/weighing.h"

#include "kernels.h"

_Static_assert(sizeof(SampleParams) <= PARAMS_ROOM, "the block must fit its slot");

// The operands of Sampling.rows, and then those of Sampling.results.
enum { LOGITS, BIAS, UNIFORM, SETTINGS, INDICES, WORDS, WORK, FOOTPRINTS };

enum { STEPS_TO_WEIGH = 3 };

typedef struct {
    const Problem *problem;
    Space rows, results;
    SampleParams params;
    uint32_t group_size;
} Sampling;

// A tile of the rows.
typedef struct {
    SampleParams params;
    uint32_t group_size;
    Region logits, bias, uniform, settings, work;
} Rows;

typedef void PlanRows(Planner *planner, Rows *rows);

static void add_results(Planner *planner, const Sampling *job, const Tiling *tile,
                        const Footprint *footprints, Rows rows)
{
    tms_tile_walk(tile, &job->results, rows.params.walk);
    uint32_t group_size = tms_group_size(planner, 64);
    const Launch launch = {
        {&tms_kernel_sample_results, group_size},
        divide_up(rows.params.rows, group_size),
        .bindings = {tms_tile_region(tile, &footprints[INDICES], output_place(SAMPLE_INDICES)),
                     tms_tile_region(tile, &footprints[WORDS], output_place(SAMPLE_PROBABILITIES)),
                     tms_tile_region(tile, &footprints[WORDS], output_place(SAMPLE_COUNT)),
                     rows.work}};
    tms_add_launch(planner, launch, &rows.params, sizeof rows.params);
}

static void plan_tiles(Planner *planner, const Sampling *job, PlanRows *plan_rows)
{
    static const int inputs[] = {[LOGITS] = SAMPLE_LOGITS,
                                 [BIAS] = SAMPLE_BIAS,
                                 [UNIFORM] = SAMPLE_UNIFORM,
                                 [SETTINGS] = SAMPLE_SETTINGS};
    Footprint footprints[FOOTPRINTS] = {
        [INDICES] = tms_footprint(&job->results, 0, 4 * (int64_t)job->params.index_words, 1),
        [WORDS] = tms_footprint(&job->results, 0, 4, 1),
        [WORK] = tms_modest_footprint(
            planner, tms_dense_footprint(&job->rows, 4 * (int64_t)job->params.pitch)),
    };
    for (int i = 0; i < COUNT_OF(inputs); i++) {
        const tamis_layout *layout = &job->problem->inputs[inputs[i]];
        int64_t span = i == UNIFORM || layout->rank == 0 ? 1 : span_along(layout, layout->rank - 1);
        footprints[i] = tms_footprint(&job->rows, i, bytes_of(layout->dtype), span);
    }
    Tiling tile = tms_tiling(&job->rows, footprints, FOOTPRINTS, planner->binding_room);
    int64_t scratch_used = planner->scratch_used;
    do {
        Rows rows = {job->params,
                     job->group_size,
                     tms_tile_region(&tile, &footprints[LOGITS], input_place(SAMPLE_LOGITS)),
                     tms_tile_region(&tile, &footprints[BIAS], input_place(SAMPLE_BIAS)),
                     tms_tile_region(&tile, &footprints[UNIFORM], input_place(SAMPLE_UNIFORM)),
                     tms_tile_region(&tile, &footprints[SETTINGS], input_place(SAMPLE_SETTINGS))};
        rows.params.rows = (uint)tms_tile_size(&tile);
        rows.params.walk_rank = tms_tile_walk(&tile, &job->rows, rows.params.walk);
        plan_rows(planner, &rows);
        add_results(planner, job, &tile, footprints, rows);
        planner->scratch_used = scratch_used;
    } while (tms_next_tile(planner, &tile));
}

// Gives the next words of a row's scratch, or of a work-item's.
static uint take_words(uint *pitch, int64_t words)
{
    uint at = *pitch;
    *pitch = (uint)round_up(at + words, 4);
    return at;
}

// ---- The gpu family ----

static void add_step(Planner *planner, const Rows *rows, const KernelCode *code, Region third,
                     Launch launch)
{
    launch.kernel =
        (KernelKey){code, rows->group_size, {rows->params.logits_bytes, rows->params.bias_bytes}};
    const Region bindings[] = {rows->logits, rows->bias, third, rows->work};
    memcpy(launch.bindings, bindings, sizeof bindings);
    tms_add_launch(planner, launch, &rows->params, sizeof rows->params);
}

// The most tokens that a pass of sample_draw reads.
static int64_t longest_pass(const SampleParams *params)
{
    return params->source == FROM_BLOCKS
               ? max64(params->blocks, (int64_t)params->k << params->block_bits)
               : params->size;
}

// What sample_draw must be able to do on the worst data: a row of ties, which overflows any list.
typedef struct {
    int64_t passes, slice, turns, turn_steps, launches;
} Worst;

static Worst worst_draw(const Planner *planner, const SampleParams *params, int64_t lanes)
{
    enum { STEPS_TO_DECIDE = 256, KEY_PASSES = (32 + BIN_BITS - 1) / BIN_BITS };
    int64_t tokens = longest_pass(params), budget = tms_serial_budget(planner);
    int64_t searches = 2 + (params->k != NO_INDEX) + (params->source == FROM_BLOCKS);
    int64_t index_passes = divide_up(max64(log2_up(params->size) - log2_up(lanes), 0), BIN_BITS);
    Worst worst = {.passes = tokens <= lanes ? SEARCHES + 1
                                             : searches * (KEY_PASSES + index_passes + 1) + 2};
    int64_t per_lane = clamp64(divide_up(tokens, lanes), 1, budget / 4 / STEPS_TO_WEIGH);
    worst.slice = round_up(per_lane, 4) * lanes;
    worst.turns = worst.passes * divide_up(tokens, worst.slice);
    worst.turn_steps = per_lane * STEPS_TO_WEIGH + lanes / 2 + STEPS_TO_DECIDE +
                       (int64_t)BINS * TALLY_WORDS / lanes;
    worst.launches = divide_up(worst.turns, max64(budget / worst.turn_steps, 1));
    return worst;
}

static void add_draw(Planner *planner, Rows *rows)
{
    enum { MEAN_STEPS_A_PASS = 16 };
    const Worst worst = worst_draw(planner, &rows->params, rows->group_size);
    int64_t turns = divide_up(worst.turns, worst.launches);
    int64_t mean_pass = divide_up(longest_pass(&rows->params), rows->group_size) * STEPS_TO_WEIGH +
                        MEAN_STEPS_A_PASS;
    rows->params.slice = (uint)worst.slice;
    rows->params.turns = (uint)turns;
    for (int64_t i = 0; i < worst.launches; i++) {
        rows->params.resumes = i > 0;
        rows->params.suspends = i + 1 < worst.launches;
        add_step(
            planner, rows, &tms_kernel_sample_draw, rows->settings,
            (Launch){.groups = rows->params.rows,
                     .steps = turns * worst.turn_steps,
                     .mean_steps = worst.passes * mean_pass / worst.launches + rows->group_size});
    }
}

static void plan_gpu_rows(Planner *planner, Rows *rows)
{
    enum { STEPS_TO_NARROW = 512 };
    const SampleParams *params = &rows->params;
    rows->work = tms_take_region(planner, 4 * (int64_t)params->pitch * params->rows);
    const Launch reading = {.groups = (int64_t)params->rows * params->parts.value,
                            .steps = (int64_t)STEPS_TO_WEIGH << params->block_bits};
    add_step(planner, rows, &tms_kernel_sample_peaks, rows->uniform, reading);
    if (params->source == FROM_LIST) {
        add_step(planner, rows, &tms_kernel_sample_tally, rows->settings, reading);
        const Launch narrowing = {{&tms_kernel_sample_narrow, rows->group_size},
                                  params->rows,
                                  STEPS_TO_NARROW,
                                  .bindings = {[2] = rows->settings, [3] = rows->work}};
        tms_add_launch(planner, narrowing, params, sizeof *params);
        add_step(planner, rows, &tms_kernel_sample_collect, (Region){0}, reading);
    }
    add_draw(planner, rows);
}

static uint32_t choose_group_size(const Planner *planner)
{
    uint32_t lanes = tms_group_size(planner, 256);
    while (lanes > 1 && 4 * (int64_t)DRAW_SHARED_WORDS(lanes) > planner->limits.shared_bytes)
        lanes /= 2;
    return lanes;
}

enum { LEAST_BLOCK_BITS = 3, MOST_PARTS = 256 };

static void plan_on_gpu(Planner *planner, Sampling job, uint source, int64_t block_bits,
                        int64_t list_room)
{
    SampleParams *params = &job.params;
    int64_t parts = divide_up(params->size, (int64_t)job.group_size << block_bits);
    params->source = source;
    params->block_bits = (uint)block_bits;
    params->parts = tms_divisor(parts);
    params->blocks = (uint)parts * job.group_size;
    params->list_room = source == FROM_BLOCKS ? params->blocks : (uint)list_room;
    take_words(&params->pitch, ROW_PEAKS + 2 * parts);
    params->list_at = take_words(&params->pitch, 2 * (int64_t)params->list_room);
    params->tallies_at = take_words(&params->pitch, source == FROM_LIST ? BINS * TALLY_WORDS : 0);
    params->spans_at = take_words(&params->pitch, source == FROM_LIST ? SEARCHES * SPAN_WORDS : 0);
    if (worst_draw(planner, params, job.group_size).launches > 1)
        params->saved_at = take_words(&params->pitch, DRAW_SHARED_WORDS(job.group_size));
    plan_tiles(planner, &job, plan_gpu_rows);
}

// Short blocks spread a lone row over the device, and long ones leave less to put together.
static int64_t usual_block_bits(const Sampling *job)
{
    enum { MANY_TOKENS = 1 << 20 };
    int64_t size = job->params.size,
            usual = size * tms_space_size(&job->rows) < MANY_TOKENS ? 5 : 6;
    int64_t for_one_group = max64(log2_up(divide_up(size, job->group_size)), LEAST_BLOCK_BITS);
    return max64(min64(usual, for_one_group),
                 log2_up(divide_up(size, (int64_t)job->group_size * MOST_PARTS)));
}

static Fit fit_rows(const Planner *planner, const void *data)
{
    const Sampling *job = data;
    (void)planner;
    return job->params.size <= 16 * job->group_size ? PREFERRED : POSSIBLE;
}

static void plan_whole_rows(Planner *planner, const void *data)
{
    Sampling job = *(const Sampling *)data;
    if (job.params.size <= 256)
        job.group_size = (uint32_t)min64(job.group_size, 64);
    plan_on_gpu(planner, job, FROM_ROW, usual_block_bits(&job), 0);
}

static Fit fit_blocks(const Planner *planner, const void *data)
{
    const Sampling *job = data;
    if (job->params.k > CHOSEN_PER_LANE * job->group_size ||
        job->params.size >> LEAST_BLOCK_BITS > job->group_size * tms_serial_budget(planner))
        return UNFIT;
    return (int64_t)job->params.k << LEAST_BLOCK_BITS <= job->params.size / 2 ? PREFERRED
                                                                              : POSSIBLE;
}

// The searches read all the blocks' best, and then k blocks, so a block is near the root of size /
// k.
static void plan_blocks(Planner *planner, const void *data)
{
    const Sampling *job = data;
    int64_t balanced =
        max64(log2_up(divide_up(job->params.size, job->params.k)) / 2, LEAST_BLOCK_BITS);
    int64_t least = log2_up(divide_up(job->params.size, (int64_t)job->group_size * 2 * MOST_PARTS));
    plan_on_gpu(planner, *job, FROM_BLOCKS, min64(usual_block_bits(job), max64(balanced, least)),
                0);
}

// The fullest bin of a bell curve has about a 140th of the row, and the searches need some four.
static void plan_bins(Planner *planner, const void *data)
{
    const Sampling *job = data;
    plan_on_gpu(planner, *job, FROM_LIST, usual_block_bits(job), job->params.size / 32 + 256);
}

// ---- The cpu family ----

static void plan_cpu_rows(Planner *planner, Rows *rows)
{
    SampleParams *params = &rows->params;
    int64_t items_at = round_up((int64_t)params->rows * params->pitch, 16),
            item_bytes = 4 * (int64_t)params->item_pitch;
    int64_t most_items = clamp64((planner->binding_room - 4 * items_at) / item_bytes, 1,
                                 4 * planner->limits.threads);
    int64_t per_item = max64(tms_cpu_batch(planner, params->rows, 4 * (int64_t)params->size),
                             divide_up(params->rows, most_items));
    int64_t items = divide_up(params->rows, per_item);
    params->per_item = (uint)per_item;
    params->items_at = (uint)items_at;
    rows->work = tms_take_region(planner, 4 * items_at + items * item_bytes);
    const Launch copying = {{&tms_kernel_sample_cpu_randoms, 1},
                            items,
                            per_item,
                            .bindings = {[2] = rows->uniform, [3] = rows->work}};
    tms_add_launch(planner, copying, params, sizeof *params);
    const Launch drawing = {{&tms_kernel_sample_cpu_draw, 1},
                            items,
                            per_item * (params->size / (params->k == NO_INDEX ? 1 : 4) + 256),
                            .bindings = {rows->logits, rows->bias, rows->settings, rows->work}};
    tms_add_launch(planner, drawing, params, sizeof *params);
}

static void plan_cpu_bins(Planner *planner, const void *data)
{
    enum { TOKEN_WORDS = 4, SHORT_LIST = 512 };
    Sampling job = *(const Sampling *)data;
    SampleParams *params = &job.params;
    int64_t k = params->k == NO_INDEX ? 1 : params->k;
    params->block_bits =
        (uint)clamp64(log2_up(divide_up(params->size, 8 * k)), 4, log2_up(CPU_MOST_BLOCK));
    params->blocks = (uint)divide_up(params->size, 1 << params->block_bits);
    params->list_room =
        (uint)min64(max64(params->blocks, params->size / 32) + SHORT_LIST, params->size);
    params->pitch = ROW_PEAKS;
    take_words(&params->item_pitch, CPU_MOST_BLOCK + params->blocks);
    params->list_at = take_words(&params->item_pitch,
                                 TOKEN_WORDS * ((int64_t)params->list_room + CPU_MOST_BLOCK + 8));
    params->tallies_at =
        take_words(&params->item_pitch,
                   params->list_room < params->size ? TOKEN_WORDS * ((2 << CPU_BIN_BITS) + 1) : 0);
    plan_tiles(planner, &job, plan_cpu_rows);
}

const Variant tms_sample_variants[] = {
    {"cpu_bins", TAMIS_FAMILY_CPU, .plan = plan_cpu_bins},
    {"rows", TAMIS_FAMILY_GPU, .fit = fit_rows, .plan = plan_whole_rows},
    {"blocks", TAMIS_FAMILY_GPU, .fit = fit_blocks, .plan = plan_blocks},
    {"bins", TAMIS_FAMILY_GPU, .plan = plan_bins},
    {0},
};

static void describe_rules(const Problem *problem, int axis, SampleParams *params)
{
    const tamis_sample_desc *desc = &problem->desc.sample;
    const tamis_layout *bias = &problem->inputs[SAMPLE_BIAS];
    float temperature = desc->temperature.is_set ? desc->temperature.value : 1;
    params->has_settings = has_input(problem, SAMPLE_SETTINGS);
    params->settings_step = (uint)problem->inputs[SAMPLE_SETTINGS].strides[axis];
    params->temperature = bits_of(temperature);
    params->top_p = bits_of(desc->top_p.is_set ? desc->top_p.value : 1);
    params->min_p = bits_of(desc->min_p.value);
    params->k = temperature == 0 && !params->has_settings        ? 1
                : desc->k.is_set && desc->k.value < params->size ? (uint)desc->k.value
                                                                 : NO_INDEX;
    params->bias_step = (uint)bias->strides[axis];
    params->bias_bytes = (uint)bytes_of(bias->dtype);
    params->bias_is_bf16 = bias->dtype == TAMIS_BF16;
    params->index_words = (uint)bytes_of(problem->outputs[SAMPLE_INDICES].dtype) / 4;
}

void tms_sample_plan(Planner *planner, const Problem *problem)
{
    const tamis_layout *inputs = problem->inputs, *logits = &inputs[SAMPLE_LOGITS];
    int axis = logits->rank - 1;
    if (tms_layout_elements(logits) == 0)
        return;
    Sampling job = {problem, .params = describe_logits(planner, logits, axis),
                    .group_size = choose_group_size(planner)};
    describe_rules(problem, axis, &job.params);
    for (int i = 0; i < axis; i++)
        tms_space_append(&job.rows, (Dim){logits->shape[i],
                                          {[LOGITS] = logits->strides[i],
                                           [BIAS] = inputs[SAMPLE_BIAS].strides[i],
                                           [UNIFORM] = inputs[SAMPLE_UNIFORM].strides[i],
                                           [SETTINGS] = inputs[SAMPLE_SETTINGS].strides[i]}});
    job.results = job.rows;
    for (int64_t i = job.rows.rank - 1, stride = 1; i >= 0; stride *= job.rows.dims[i--].size)
        job.results.dims[i].strides[0] = stride;
    tms_note_size(planner, "row", job.params.size);
    tms_note_size(planner, "k", min64(job.params.k, job.params.size));
    tms_note_size(planner, "rows", min64(tms_space_size(&job.rows), 256));
    tms_plan_variant(planner, tms_sample_variants, &job);
}
