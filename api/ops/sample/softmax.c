// Plans top-k's probabilities: a launch that weighs parts of each row, and one that divides.
#include "api/ops/sample/weighing.h"

#include "kernels.h"

enum { LOGITS, VALUES, WEIGHED_COUNTS, KEPT_COUNTS, SHARES, SUMS, FOOTPRINTS };
enum { MOST_PARTS = 64, STEPS_TO_WEIGH = 2, STEPS_TO_SHARE = 48 };

// Sets params->sums, and the rest of how a row is cut.
static void cut_rows(const Planner *planner, SampleParams *params)
{
    enum { CPU_SLICE = 1 << 14, LEAST_BLOCK_BITS = 4 };
    if (is_on_cpu(planner)) {
        params->slice =
            (uint)round_up(max64(divide_up(params->size, MOST_PARTS), CPU_SLICE), CPU_MOST_BLOCK);
        params->sums = (uint)divide_up(params->size, params->slice);
    } else {
        int64_t team = min64(power_of_two_above(divide_up(params->size, 1 << LEAST_BLOCK_BITS)),
                             tms_group_size(planner, 256));
        params->team_bits = (uint)log2_up(team);
        params->block_bits =
            (uint)max64(log2_up(divide_up(params->size, team * MOST_PARTS)), LEAST_BLOCK_BITS);
        params->sums = (uint)divide_up(params->size, team << params->block_bits);
        params->blocks = params->sums << params->team_bits;
    }
    params->parts = tms_divisor(params->sums);
}

static void add_sums(Planner *planner, SampleParams params, Launch launch)
{
    int64_t parts = (int64_t)params.rows * params.sums;
    if (is_on_cpu(planner)) {
        int64_t each = min64(params.slice, params.size);
        params.per_item = (uint)tms_cpu_batch(planner, parts, 4 * each);
        launch.kernel = (KernelKey){&tms_kernel_sample_cpu_sums, 1};
        launch.groups = divide_up(parts, params.per_item);
        launch.steps = params.per_item * (each / 2 + STEPS_TO_SHARE);
    } else {
        launch.kernel = (KernelKey){
            &tms_kernel_sample_sums, tms_group_size(planner, 256), {params.logits_bytes}};
        launch.groups = divide_up(parts << params.team_bits, launch.kernel.group_size);
        launch.steps = ((int64_t)STEPS_TO_WEIGH << params.block_bits) + STEPS_TO_SHARE;
    }
    tms_add_launch(planner, launch, &params, sizeof params);
}

static void add_shares(Planner *planner, SampleParams params, Launch launch)
{
    params.per_item = is_on_cpu(planner) ? 64 : 1;
    params.parts = tms_divisor(divide_up(params.k, params.per_item));
    launch.kernel = (KernelKey){&tms_kernel_sample_shares,
                                tms_group_size(planner, is_on_cpu(planner) ? 8 : 128)};
    launch.groups = divide_up((int64_t)params.rows * params.parts.value, launch.kernel.group_size);
    launch.steps = STEPS_TO_SHARE + params.sums + 8 * min64(params.k, params.per_item);
    tms_add_launch(planner, launch, &params, sizeof params);
}

void tms_plan_softmax(Planner *planner, const Problem *problem, SoftmaxJob job)
{
    enum { FEW_KEPT = 16 }; // which each invocation adds up for itself
    const tamis_layout *values = &problem->outputs[job.values],
                       *kept = &problem->outputs[job.count];
    const tamis_layout *logits = job.is_of_kept ? values : &problem->inputs[0];
    const tamis_layout *weighed = job.is_of_kept ? kept : &problem->inputs[job.valid_count];
    SampleParams params = describe_logits(planner, logits, job.axis);
    params.k = (uint)values->shape[job.axis];
    params.values_step = (uint)values->strides[job.axis];
    params.nans_lead = job.nans_lead;
    if (!job.is_of_kept || params.k > FEW_KEPT)
        cut_rows(planner, &params);
    Space space = {0};
    for (int i = 0; i < values->rank; i++) {
        if (i != job.axis)
            tms_space_append(&space, (Dim){values->shape[i],
                                           {logits->strides[i], values->strides[i],
                                            stride_without(weighed, job.axis, i),
                                            stride_without(kept, job.axis, i)}});
    }
    const Footprint footprints[FOOTPRINTS] = {
        [LOGITS] = tms_footprint(&space, LOGITS, params.logits_bytes, span_along(logits, job.axis)),
        [VALUES] = tms_footprint(&space, VALUES, params.logits_bytes, span_along(values, job.axis)),
        [WEIGHED_COUNTS] = tms_footprint(&space, WEIGHED_COUNTS, bytes_of(weighed->dtype), 1),
        [KEPT_COUNTS] = tms_footprint(&space, KEPT_COUNTS, bytes_of(kept->dtype), 1),
        [SHARES] = tms_footprint(&space, VALUES, 4, span_along(values, job.axis)),
        [SUMS] = tms_dense_footprint(&space, 8 * (int64_t)params.sums),
    };
    Tiling tile = tms_tiling(&space, footprints, FOOTPRINTS, planner->binding_room);
    const Region sums = tms_take_region(planner, tms_tile_size(&tile) * 8 * params.sums);
    do {
        const Region selected =
            tms_tile_region(&tile, &footprints[VALUES], output_place(job.values));
        const Region counts =
            tms_tile_region(&tile, &footprints[KEPT_COUNTS], output_place(job.count));
        params.rows = (uint)tms_tile_size(&tile);
        params.walk_rank = tms_tile_walk(&tile, &space, params.walk);
        params.has_counts = weighed->dtype != TAMIS_NONE;
        if (params.sums > 0)
            add_sums(
                planner, params,
                (Launch){.bindings = {
                             job.is_of_kept
                                 ? selected
                                 : tms_tile_region(&tile, &footprints[LOGITS], input_place(0)),
                             selected,
                             job.is_of_kept ? counts
                                            : tms_tile_region(&tile, &footprints[WEIGHED_COUNTS],
                                                              input_place(job.valid_count)),
                             sums}});
        params.has_counts = kept->dtype != TAMIS_NONE;
        add_shares(planner, params,
                   (Launch){.bindings = {tms_tile_region(&tile, &footprints[SHARES],
                                                         output_place(job.probabilities)),
                                         selected, counts, sums}});
    } while (tms_next_tile(planner, &tile));
}
