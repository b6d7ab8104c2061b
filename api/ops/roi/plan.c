// Plans RoIAlign in tiles of images, boxes and channels. Only the device knows which image a box is
// of, so where the images do not fit one binding, each range of them meets every box.
#include "api/ops/roi/roi.h"

#include "api/ops/common/images.h"
#include "api/ops/common/tiling.h"
#include "kernels.h"
#include "shaders/roi/params.h"

_Static_assert(sizeof(RoiParams) <= PARAMS_ROOM, "the block must fit its slot");

enum { IMAGES, BOXES, CHANNELS, AXES };
enum { OF_X, OF_Y, OF_BOXES, OF_INDICES, OF_REGIONS, OF_PARTIALS, FOOTPRINTS };
enum { REGION_BYTES = 32, STEPS_FOR_A_SAMPLE = 8, STEPS_TO_BEGIN = 48 };

typedef struct {
    const Problem *problem;
    Images x, y;
    int64_t bytes, bins;
} RoiJob;

// A tile, with a launch that has x, the regions and y bound.
typedef struct {
    const RoiJob *job;
    RoiParams params;
    Launch launch;
} RoiTile;

static RoiParams describe(const RoiJob *job)
{
    const tamis_roi_align_desc *desc = &job->problem->desc.roi;
    const tamis_layout *inputs = job->problem->inputs, *boxes = &inputs[ROI_BOXES];
    return (RoiParams){
        .x = images_input(inputs[ROI_X].dtype, &job->x),
        .y = images_input(inputs[ROI_X].dtype, &job->y),
        .boxes = float_input(boxes->dtype, boxes->strides[0], boxes->strides[1], 0, 0),
        .index_stride = (uint)inputs[ROI_BATCH_INDICES].strides[0],
        .index_words = (uint)(bytes_of(inputs[ROI_BATCH_INDICES].dtype) / 4),
        .all_images = (uint)job->x.batch.size,
        .height = (uint)job->x.row.size,
        .width = (uint)job->x.column.size,
        .rows = (uint)job->y.row.size,
        .columns = (uint)job->y.column.size,
        .scale = desc->spatial_scale.is_set ? desc->spatial_scale.value : 1,
        .is_aligned = desc->aligned != 0,
        .ratio = (uint)desc->sampling_ratio,
    };
}

static void plan_tiles(Planner *planner, const RoiJob *job, bool has_partials,
                       void (*add_launches)(Planner *planner, RoiTile tile))
{
    const tamis_layout *boxes = &job->problem->inputs[ROI_BOXES];
    const tamis_layout *indices = &job->problem->inputs[ROI_BATCH_INDICES];
    const Images *x = &job->x, *y = &job->y;
    int64_t bytes = job->bytes, box_bytes = bytes_of(boxes->dtype),
            partial = 4 * job->bins * has_partials;
    const Space space = {AXES, {{max64(x->batch.size, 1)}, {y->batch.size}, {y->channel.size}}};
    const Footprint footprints[FOOTPRINTS] = {
        [OF_X] = {{x->batch.stride * bytes, 0, x->channel.stride * bytes},
                  x->batch.size > 0 ? (reach_of(x->row) + reach_of(x->column) + 1) * bytes : 0},
        [OF_Y] = {{0, y->batch.stride * bytes, y->channel.stride * bytes},
                  (reach_of(y->row) + reach_of(y->column) + 1) * bytes},
        [OF_BOXES] = {{0, boxes->strides[0] * box_bytes}, (3 * boxes->strides[1] + 1) * box_bytes},
        [OF_INDICES] = {{0, indices->strides[0] * bytes_of(indices->dtype)},
                        bytes_of(indices->dtype)},
        [OF_REGIONS] = {{0, REGION_BYTES}, REGION_BYTES},
        [OF_PARTIALS] = tms_modest_footprint(
            planner, (Footprint){{0, partial * y->channel.size, partial}, partial}),
    };
    Tiling tiling = tms_tiling(&space, footprints, FOOTPRINTS, planner->binding_room);
    const Region regions = tms_take_region(planner, tiling.step[BOXES] * REGION_BYTES);
    const int64_t scratch_used = planner->scratch_used;
    uint32_t group_size = tms_group_size(planner, is_on_cpu(planner) ? 8 : 64);
    do {
        RoiParams params = describe(job);
        params.first_image = (uint)tiling.origin[IMAGES];
        params.images = (uint)min64(tiling.extent[IMAGES], x->batch.size);
        params.box_count = (uint)tiling.extent[BOXES];
        params.channels = (uint)tiling.extent[CHANNELS];
        const Launch describing = {
            {&tms_kernel_roi_regions, group_size},
            divide_up(params.box_count, group_size),
            .bindings = {
                tms_tile_region(&tiling, &footprints[OF_BOXES], input_place(ROI_BOXES)),
                tms_tile_region(&tiling, &footprints[OF_INDICES], input_place(ROI_BATCH_INDICES)),
                regions}};
        tms_add_launch(planner, describing, &params, sizeof params);
        Launch launch = {
            .kernel.constants[SPEC_ELEMENT_BYTES] = (uint32_t)bytes,
            .bindings = {
                {0}, regions, tms_tile_region(&tiling, &footprints[OF_Y], output_place(0))}};
        if (params.images > 0)
            launch.bindings[0] = tms_tile_region(&tiling, &footprints[OF_X], input_place(ROI_X));
        add_launches(planner, (RoiTile){job, params, launch});
        planner->scratch_used = scratch_used;
    } while (tms_next_tile(planner, &tiling));
}

// ---- The gpu family ----

// Of one bin on one axis, that lie within x. Where their number follows the box, they are about a
// cell apart.
static int64_t most_samples(const RoiJob *job, ImageAxis axis)
{
    int32_t ratio = job->problem->desc.roi.sampling_ratio;
    return ratio ? ratio : min64(axis.size + 3, MOST_ROI_SAMPLES);
}

// However large a box is, its bins share the cells of x between them.
static int64_t mean_samples(const RoiJob *job, ImageAxis axis, ImageAxis bins)
{
    int32_t ratio = job->problem->desc.roi.sampling_ratio;
    return ratio ? ratio : min64(divide_up(axis.size + 3, bins.size) + 1, MOST_ROI_SAMPLES);
}

static int64_t rows_in_pass(const Planner *planner, const RoiJob *job)
{
    return max64((tms_serial_budget(planner) - STEPS_TO_BEGIN) /
                     (STEPS_FOR_A_SAMPLE * (most_samples(job, job->x.column) + 1)),
                 1);
}

static void add_bins(Planner *planner, RoiTile tile)
{
    const RoiJob *job = tile.job;
    RoiParams *params = &tile.params;
    const WalkAxis channel = {tms_divisor(divide_up(params->channels, 4)), .stride_x = 4},
                   row = {tms_divisor(params->rows), .stride_y = 1},
                   column = {tms_divisor(params->columns), .stride_z = 1},
                   box = {tms_divisor(params->box_count), .stride_w = 1};
    const WalkAxis walks[][4] = {[TAMIS_CHANNELS_FIRST] = {column, row, channel, box},
                                 [TAMIS_CHANNELS_LAST] = {channel, column, row, box}};
    memcpy(params->walk, walks[job->problem->desc.roi.layout], sizeof params->walk);
    params->walk_rank = COUNT_OF(params->walk);
    params->items = (uint)(job->bins * channel.size.value * params->box_count);

    int64_t rows = most_samples(job, job->x.row), each = min64(rows_in_pass(planner, job), rows);
    Launch launch = tile.launch;
    launch.kernel.code = &tms_kernel_roi_bins;
    launch.kernel.group_size = tms_group_size(planner, 128);
    launch.kernel.constants[SPEC_ADJACENT] =
        job->x.channel.stride == 1 && params->channels % 4 == 0;
    launch.groups = divide_up(params->items, launch.kernel.group_size);
    launch.steps =
        STEPS_TO_BEGIN + STEPS_FOR_A_SAMPLE * each * (most_samples(job, job->x.column) + 1);
    launch.mean_steps = STEPS_TO_BEGIN + STEPS_FOR_A_SAMPLE *
                                             mean_samples(job, job->x.row, job->y.row) *
                                             mean_samples(job, job->x.column, job->y.column);
    if (each < rows)
        launch.bindings[3] = tms_take_region(planner, INT64_C(16) * params->items);
    for (; params->first_row < rows; params->first_row += (uint)each) {
        params->end_row =
            params->first_row + each < rows ? params->first_row + (uint)each : MOST_ROI_SAMPLES;
        tms_add_launch(planner, launch, params, sizeof *params);
    }
}

static void plan_bins(Planner *planner, const void *data)
{
    const RoiJob *job = data;
    plan_tiles(planner, job, rows_in_pass(planner, job) < most_samples(job, job->x.row), add_bins);
}

// ---- The cpu family ----

static void add_cpu_blocks(Planner *planner, RoiTile tile)
{
    enum { MOST_PACKED_BYTES = 48 << 20, BOXES_IN_PART = 16, USUAL_SAMPLES = 4 };
    RoiParams *params = &tile.params;
    int64_t samples = tile.job->bins * params->box_count *
                      (params->ratio ? (int64_t)params->ratio * params->ratio : USUAL_SAMPLES);
    int64_t cells = (int64_t)params->height * params->width,
            blocks = divide_up(params->channels, CPU_ROI_CHANNELS);
    int64_t copy_bytes = saturating_multiply(cells, INT64_C(4) * CPU_ROI_CHANNELS);
    int64_t copies = min64(MOST_PACKED_BYTES, planner->binding_room) / copy_bytes;
    // A sample reads four cells, so packing pays once there are a few for each.
    params->packs = params->x.stride_y != 1 && copies > 0 && params->images > 0 &&
                    2 * samples >= cells * params->images;
    params->parts =
        (uint)(params->packs ? params->images : divide_up(params->box_count, BOXES_IN_PART));
    params->items = (uint)(blocks * params->parts);

    Launch launch = tile.launch;
    launch.kernel.code = &tms_kernel_roi_cpu_blocks;
    launch.kernel.group_size = 1;
    launch.groups = params->packs ? min64(min64(params->items, planner->limits.threads), copies)
                                  : params->items;
    launch.steps =
        divide_up(saturating_multiply(blocks * STEPS_FOR_A_SAMPLE, samples), launch.groups);
    launch.steps = min64(launch.steps, INT32_MAX);
    params->work_items = (uint)launch.groups;
    if (params->packs)
        launch.bindings[3] = tms_take_region(planner, launch.groups * copy_bytes);
    tms_add_launch(planner, launch, params, sizeof *params);
}

static void plan_cpu_blocks(Planner *planner, const void *job)
{
    plan_tiles(planner, job, false, add_cpu_blocks);
}

const Variant tms_roi_variants[] = {
    {"cpu_blocks", TAMIS_FAMILY_CPU, .plan = plan_cpu_blocks},
    {"bins", TAMIS_FAMILY_GPU, .plan = plan_bins},
    {0},
};

void tms_roi_plan(Planner *planner, const Problem *problem)
{
    const tamis_layout *x = &problem->inputs[ROI_X], *y = &problem->outputs[0];
    if (tms_layout_elements(y) == 0)
        return;
    int32_t layout = problem->desc.roi.layout;
    RoiJob job = {problem, images_of(x, layout), images_of(y, layout), bytes_of(x->dtype)};
    job.bins = job.y.row.size * job.y.column.size;
    if (max64(max64(job.x.row.size, job.x.column.size), job.x.batch.size) > INT32_MAX ||
        job.bins > planner->binding_room / 16) {
        PLAN_UNSUPPORTED(planner,
                         "x has an axis of 2^31 or more, or output_size is more than the "
                         "%" PRId64 " bins that the device's bindings allow",
                         planner->binding_room / 16);
        return;
    }
    tms_note_size(planner, "bins", job.bins);
    tms_plan_variant(planner, tms_roi_variants, &job);
}
