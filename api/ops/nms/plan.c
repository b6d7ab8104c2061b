// Plans NMS: sort the scores, lay the boxes out in that order, then suppress.
#include "api/ops/nms/nms.h"

#include "api/ops/gather/gather.h"
#include "api/ops/topk/topk.h"
#include "kernels.h"
#include "shaders/nms/params.h"

#include <math.h>
#include <string.h>

_Static_assert(sizeof(NmsParams) <= PARAMS_BYTES, "the block must fit its slot");

enum { INPUTS = NMS_GROUPS + 1 };

// An input as [image, box, coordinate]. Absent groups have no bytes.
typedef struct {
    Place place;
    tamis_dtype dtype;
    int64_t image_stride, box_stride, corner_stride, corners;
} Input;

typedef struct {
    const tamis_nms_desc *desc;
    Input inputs[INPUTS];
    int64_t images, boxes, max_output, index_bytes;
} NmsJob;

// The launches that suppress, given one with the work area and the outputs bound.
typedef void Suppress(Planner *planner, NmsParams params, Launch launch);

static uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// As ordered_score() in the kernel. Neighbouring floats are neighbouring integers, so an exclusive
// threshold is an inclusive one a step higher.
static int lowest_score(const tamis_nms_desc *desc)
{
    bool is_set = desc->score_threshold.is_set;
    uint32_t bits = bits_of(is_set ? desc->score_threshold.value : -INFINITY);
    int magnitude = (int)(bits & INT32_MAX);
    return (bits >> 31 ? -magnitude : magnitude) + (is_set && !desc->score_inclusive);
}

static int64_t input_span(const Input *input, int64_t boxes)
{
    return (boxes - 1) * input->box_stride + (input->corners - 1) * input->corner_stride + 1;
}

static NmsInput describe_input(const Input *input)
{
    return (NmsInput){(uint)input->image_stride, (uint)input->box_stride,
                      (uint)bytes_of(input->dtype), input->dtype == TAMIS_BF16};
}

static NmsParams describe_job(const NmsJob *job)
{
    NmsParams params = {
        .score_key = tms_key_format(job->inputs[NMS_SCORES].dtype, true, false),
        .boxes = describe_input(&job->inputs[NMS_BOXES]),
        .scores = describe_input(&job->inputs[NMS_SCORES]),
        .groups = describe_input(&job->inputs[NMS_GROUPS]),
        .box_count = (uint)job->boxes,
        .corner_stride = (uint)job->inputs[NMS_BOXES].corner_stride,
        .box_format = (uint)job->desc->box_format,
        .lowest_score = lowest_score(job->desc),
        // Likewise, >= t is > the float before t.
        .iou_limit = (bits_of(job->desc->iou_threshold) & INT32_MAX) - !!job->desc->iou_inclusive,
        .max_kept = (uint)min64(job->max_output, job->boxes),
        .result_pitch = (uint)job->max_output,
        .index_words = (uint)(job->index_bytes / 4),
    };
    params.score_key.nan_bits = UINT32_MAX; // a negative NaN sorts last
    return params;
}

// Sets params->at and the pitch; false if they pass a binding.
static bool lay_out_work(const Planner *planner, const NmsJob *job, int64_t tiles, int64_t rest,
                         NmsParams *params)
{
    NmsArrays *at = &params->at;
    const struct {
        uint *start;
        int64_t words;
    } arrays[] = {
        {&at->corners, 4 * job->boxes}, {&at->groups, 2 * job->boxes},
        {&at->indices, job->boxes},     {&at->taking_part, 1},
        {&at->suppressed, job->boxes},  {&at->kept, min64(job->max_output, job->boxes)},
        {&at->kept_before, tiles + 1},  {&at->rest, rest},
    };
    int64_t words = 0;
    for (int i = 0; i < COUNT_OF(arrays); i++) {
        *arrays[i].start = (uint)words;
        words += round_up(arrays[i].words, 4);
    }
    params->image_pitch = (uint)words;
    return words <= planner->binding_room / 4;
}

static void plan_order(Planner *planner, const NmsJob *job, const NmsParams *params, Region scores,
                       Region order)
{
    const Input *input = &job->inputs[NMS_SCORES];
    TopkJob sort = {
        .x = {scores.slot, scores.offset},
        .values = {order.slot, order.offset},
        .element_bytes = bytes_of(input->dtype),
        .key = params->score_key,
        .row_size = job->boxes,
        .step = input->box_stride,
        .result_step = 1,
        .k = job->boxes,
    };
    tms_space_append(&sort.rows, (Dim){params->images, {input->image_stride, job->boxes}});
    tms_plan_topk_rows(planner, &sort);
}

static void plan_images(Planner *planner, const NmsJob *job, NmsParams params, Suppress *suppress)
{
    enum { RESULT = INPUTS, COUNT, WORK, FOOTPRINTS };
    Footprint footprints[FOOTPRINTS] = {
        [RESULT] = {{job->max_output * job->index_bytes}, params.max_kept * job->index_bytes},
        [COUNT] = {{4}, 4},
        [WORK] = {{4 * (int64_t)params.image_pitch}, 4 * (int64_t)params.image_pitch},
    };
    for (int i = 0; i < INPUTS; i++) {
        const Input *input = &job->inputs[i];
        int64_t bytes = bytes_of(input->dtype);
        footprints[i] =
            (Footprint){{input->image_stride * bytes}, input_span(input, job->boxes) * bytes};
    }
    const Space images = {1, {{job->images, {0}}}};
    Tiling tile = tms_tiling(&images, footprints, FOOTPRINTS, planner->binding_room);
    int64_t order_bytes = tile.step[0] * job->boxes * 8;
    int64_t work_bytes = tile.step[0] * footprints[WORK].base;
    const Region order = region_at(tms_take_scratch(planner, order_bytes), order_bytes);
    const Region work = region_at(tms_take_scratch(planner, work_bytes), work_bytes);
    do {
        Region inputs[INPUTS];
        for (int i = 0; i < INPUTS; i++)
            inputs[i] = tms_tile_region(&tile, &footprints[i], job->inputs[i].place);
        params.images = (uint)tile.extent[0];
        plan_order(planner, job, &params, inputs[NMS_SCORES], order);

        uint32_t group_size = tms_group_size(planner, 128);
        const Launch prepare = {
            .kernel = {&tms_kernel_nms_prepare, group_size},
            .groups = divide_up(params.images * job->boxes, group_size),
            .bindings = {inputs[NMS_BOXES], inputs[NMS_GROUPS], order, work},
        };
        tms_add_launch(planner, prepare, &params, sizeof params);
        const Launch launch = {
            .kernel.constants[SPEC_GROUPED] = params.groups.bytes != 0,
            .groups = params.images,
            .bindings = {work,
                         tms_tile_region(&tile, &footprints[RESULT], output_place(NMS_INDICES)),
                         tms_tile_region(&tile, &footprints[COUNT], output_place(NMS_COUNT))},
        };
        suppress(planner, params, launch);
    } while (tms_next_tile(planner, &tile));
}

// ---- The cpu family: one sweep over a grid ----

static bool describe_grid(const Planner *planner, const NmsJob *job, NmsParams *params)
{
    // A row of cells is searched as one range, so cells are narrow and rows are few.
    *params = describe_job(job);
    int64_t columns = (int64_t)sqrt((double)job->boxes), rows = divide_up(columns, 4);
    params->grid_columns = (uint)columns;
    params->grid_rows = (uint)rows;
    return lay_out_work(planner, job, 0, 8 * (job->boxes + 8) + columns * rows + 1, params);
}

static Fit fit_cpu_sweep(const Planner *planner, const void *job)
{
    NmsParams params;
    return planner->limits.cpu_threads && describe_grid(planner, job, &params) ? PREFERRED : UNFIT;
}

static void sweep(Planner *planner, NmsParams params, Launch launch)
{
    launch.kernel.code = &tms_kernel_nms_cpu_sweep;
    launch.kernel.group_size = 1;
    tms_add_launch(planner, launch, &params, sizeof params);
}

static void plan_cpu_sweep(Planner *planner, const void *job)
{
    NmsParams params;
    describe_grid(planner, job, &params);
    plan_images(planner, job, params, sweep);
}

// ---- The gpu family: tile by tile ----

static Fit fit_tiles(const Planner *planner, const void *job)
{
    (void)planner;
    (void)job;
    return PREFERRED;
}

static void settle_tiles(Planner *planner, NmsParams params, Launch launch)
{
    enum { ENOUGH_KEPT_GROUPS = 64 };
    Launch overlap = {.kernel = launch.kernel, .bindings = {launch.bindings[0]}};
    overlap.kernel.code = &tms_kernel_nms_overlap;
    overlap.kernel.group_size = tms_group_size(planner, 128);
    Launch settle = launch;
    settle.kernel = (KernelKey){&tms_kernel_nms_settle, tms_group_size(planner, 256), {0}};

    int64_t chunk = overlap.kernel.group_size, strips = divide_up(params.tile_size, chunk);
    for (int64_t first = 0; first < params.box_count; first += params.tile_size, params.tile++) {
        int64_t chunks = divide_up(min64(first, params.max_kept), chunk);
        int64_t for_budget = divide_up(chunks * chunk * 2, planner->limits.loop_budget);
        params.kept_groups = (uint)min64(chunks, max64(ENOUGH_KEPT_GROUPS, for_budget));
        overlap.steps = chunk * divide_up(max64(chunks, 1), max64(params.kept_groups, 1));
        overlap.groups = params.images * strips * (strips + params.kept_groups);
        tms_add_launch(planner, overlap, &params, sizeof params);
        tms_add_launch(planner, settle, &params, sizeof params);
    }
}

static void plan_tiles(Planner *planner, const void *data)
{
    const NmsJob *job = data;
    if (planner->limits.group_size < 32) {
        PLAN_UNSUPPORTED(planner, "this needs groups of 32, but the device allows %" PRId64,
                         planner->limits.group_size);
        return;
    }
    int64_t tile = min64(MAX_NMS_TILE, 32 * (int64_t)tms_group_size(planner, 256));
    while (tile * tile / 8 > planner->binding_room / 4)
        tile /= 2;
    tile = min64(tile, round_up(job->boxes, 32));
    NmsParams params = describe_job(job);
    params.tile_size = (uint)tile;
    if (lay_out_work(planner, job, divide_up(job->boxes, tile), tile * tile / 32, &params))
        plan_images(planner, job, params, settle_tiles);
    else
        PLAN_UNSUPPORTED(planner,
                         "an image has %" PRId64 " boxes, but the device's bindings limit "
                         "it to about %" PRId64,
                         job->boxes, planner->binding_room / 36);
}

const Variant tms_nms_variants[] = {
    {"cpu_sweep", fit_cpu_sweep, plan_cpu_sweep},
    {"tiles", fit_tiles, plan_tiles},
    {0},
};

// Boxes are read in order of score, so one image's must fit a binding. A view that is spread wider
// than that is packed first.
static void pack_if_spread(Planner *planner, const NmsJob *job, Input *input)
{
    int64_t bytes = bytes_of(input->dtype), image_size = job->boxes * input->corners;
    if (input_span(input, job->boxes) * bytes <= planner->binding_room)
        return;
    const Input packed = {tms_take_scratch(planner, job->images * image_size * bytes),
                          input->dtype,
                          image_size,
                          input->corners,
                          1,
                          input->corners};
    Space copy = {0};
    tms_space_append(&copy, (Dim){job->images, {input->image_stride, 0, packed.image_stride}});
    tms_space_append(&copy, (Dim){job->boxes, {input->box_stride, 0, packed.box_stride}});
    tms_space_append(&copy, (Dim){input->corners, {input->corner_stride, 0, 1}});
    tms_plan_copy(planner, &copy, bytes, input->place, packed.place);
    *input = packed;
}

void tms_nms_plan(Planner *planner, const Problem *problem)
{
    const tamis_layout *indices = &problem->outputs[NMS_INDICES];
    int box_axis = indices->rank - 1;
    NmsJob job = {
        .desc = &problem->desc.nms,
        .images = tms_layout_elements(&problem->outputs[NMS_COUNT]),
        .boxes = problem->inputs[NMS_SCORES].shape[box_axis],
        .max_output = indices->shape[box_axis],
        .index_bytes = bytes_of(indices->dtype),
    };
    tms_plan_fill(planner, output_place(NMS_INDICES), tms_layout_span_bytes(indices) / 4, NO_INDEX);
    if (job.images == 0 || job.boxes == 0 || job.max_output == 0) {
        tms_plan_fill(planner, output_place(NMS_COUNT), job.images, 0);
        return;
    }
    for (int i = 0; i < INPUTS; i++) {
        const tamis_layout *layout = &problem->inputs[i];
        job.inputs[i] = (Input){
            .place = input_place(i),
            .dtype = layout->dtype,
            .image_stride = box_axis > 0 ? layout->strides[0] : 0,
            .box_stride = layout->strides[box_axis],
            .corner_stride = layout->strides[box_axis + 1],
            .corners = i == NMS_BOXES ? 4 : 1,
        };
        pack_if_spread(planner, &job, &job.inputs[i]);
    }
    tms_plan_variant(planner, tms_nms_variants, &job);
}
