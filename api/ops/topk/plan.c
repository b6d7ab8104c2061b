// Plans top-k. Elements that take no part are made to sort last, so that selection need not know of
// them; a launch afterwards pads the result where they begin.
#include "api/ops/topk/topk.h"

#include "api/ops/common/rules.h"
#include "api/ops/sample/sample.h"
#include "kernels.h"

#include <math.h>

enum { ELEMENTS, VALID, TARGET };

// NaN never passes a threshold, so it then comes last in either direction and either order.
static KeyFormat choose_keys(const tamis_topk_desc *desc, tamis_dtype dtype)
{
    KeyFormat format = tms_key_format(dtype, !desc->smallest, desc->order == TAMIS_ORDER_TOTAL);
    if (desc->threshold.is_set) {
        format.nan_above = tms_key_format(dtype, true, false).nan_above;
        format.nan_bits = desc->smallest ? INT32_MAX : UINT32_MAX;
    }
    return format;
}

// An element that none is worse than, at the top of a word.
static uint worst_element(const KeyFormat *format, bool largest)
{
    const uint sign = 0x80000000;
    bool nan_is_best = largest && format->nan_above != UINT32_MAX && format->nan_bits == ~sign;
    uint bits = ~format->flip;
    return nan_is_best ? format->nan_above | sign
                       : bits ^ (bits & sign ? format->negative_mask : 0);
}

// Copies x with the worst element in the places past valid_count. Being last, those lose all ties.
static Place plan_mask(Planner *planner, const Problem *problem, const KeyFormat *key,
                       tamis_layout *x)
{
    int axis = tms_topk_axis(problem);
    const tamis_layout dense = tms_layout_dense(x), *valid = &problem->inputs[TOPK_VALID_COUNT];
    tamis_layout masked = dense;
    tms_layout_import(&masked, &dense, "x");
    Space space = {0};
    for (int i = 0; i < x->rank; i++)
        tms_space_append(&space, (Dim){x->shape[i],
                                       {x->strides[i], stride_without(valid, axis, i),
                                        masked.strides[i], i == axis}});
    int64_t bytes = bytes_of(x->dtype);
    const Place copy = tms_take_scratch(planner, tms_layout_elements(x) * bytes);
    uint worst = worst_element(key, !problem->desc.topk.smallest);
    tms_plan_points(planner, &space, (KernelKey){&tms_kernel_topk_mask, 0, {(uint32_t)bytes}},
                    (PointTensor[MAX_BINDINGS]){{input_place(0), ELEMENTS, bytes},
                                                {input_place(TOPK_VALID_COUNT), VALID, 4},
                                                {copy, TARGET, bytes}},
                    (PointParams){.filler_high = worst, .filler_low = 0 - (worst & 1)});
    *x = masked;
    return copy;
}

static void plan_selection(Planner *planner, const Problem *problem)
{
    const tamis_topk_desc *desc = &problem->desc.topk;
    const tamis_layout *values = &problem->outputs[TOPK_VALUES];
    const tamis_layout *earlier = &problem->inputs[TOPK_EARLIER_VALUES];
    tamis_layout x = problem->inputs[0];
    int axis = tms_topk_axis(problem);
    TopkJob job = {
        .x = input_place(0),
        .values = output_place(TOPK_VALUES),
        .indices = output_place(TOPK_INDICES),
        .element_bytes = bytes_of(x.dtype),
        .key = choose_keys(desc, x.dtype),
        .row_size = x.shape[axis],
        .result_step = values->strides[axis],
        .k = desc->k,
        .index_bytes = bytes_of(problem->outputs[TOPK_INDICES].dtype),
        .first_index = desc->first_index,
        .earlier = {.values = input_place(TOPK_EARLIER_VALUES),
                    .indices = input_place(TOPK_EARLIER_INDICES),
                    .count = earlier->shape[axis],
                    .step = earlier->strides[axis]},
    };
    if (has_input(problem, TOPK_VALID_COUNT))
        job.x = plan_mask(planner, problem, &job.key, &x);
    job.step = x.strides[axis];
    for (int i = 0; i < x.rank; i++) {
        if (i != axis)
            tms_space_append(
                &job.rows,
                (Dim){x.shape[i], {x.strides[i], values->strides[i], earlier->strides[i]}});
    }
    tms_note_size(planner, job.step > 1 ? "column" : "row", job.row_size);
    tms_note_size(planner, "k", job.k);
    tms_note_size(planner, "rows", min64(tms_space_size(&job.rows), 256));
    tms_plan_topk_pieces(planner, &job, desc->partitions.value);
}

// The integer that the same integers pass as pass the threshold, at the top of 64 bits. False if
// all of the type's do.
static bool find_integer_threshold(const tamis_topk_desc *desc, tamis_dtype dtype, uint64_t *bits)
{
    int width = 8 * (int)bytes_of(dtype);
    double lowest = is_among(dtype, UNSIGNED_TYPES) ? 0 : -ldexp(1, width - 1);
    double end = lowest + ldexp(1, width);
    double whole =
        fmax(desc->smallest ? ceil(desc->threshold_f64) : floor(desc->threshold_f64), lowest);
    if (desc->smallest ? whole >= end : desc->threshold_f64 < lowest)
        return false;
    if (whole >= end)
        *bits = (uint64_t)(end / 2) * 2 - 1;
    else
        *bits = whole < 0 ? (uint64_t)(int64_t)whole : (uint64_t)whole;
    *bits <<= 64 - width;
    return true;
}

// Values whose keys are below the threshold's take part. Floats narrower than f32 are widened to
// it.
static void describe_threshold(const tamis_topk_desc *desc, tamis_dtype dtype, PointParams *params)
{
    uint64_t bits = 0;
    params->has_threshold = true;
    if (!is_among(dtype, FLOAT_TYPES)) {
        params->has_threshold = find_integer_threshold(desc, dtype, &bits);
    } else if (dtype == TAMIS_F64) {
        bits = bits_of_f64(desc->threshold_f64 + 0.0); // which turns -0 into +0
    } else {
        bits = (uint64_t)bits_of(desc->threshold.value + 0.0f) << 32;
        dtype = TAMIS_F32;
    }
    params->key =
        choose_keys(&(tamis_topk_desc){.smallest = desc->smallest, .threshold.is_set = 1}, dtype);
    // As wide_key_of() in the kernels.
    uint flip = (bits >> 63 ? params->key.negative_mask : 0) ^ params->key.flip;
    params->threshold_key = (uint)(bits >> 32) ^ flip;
    params->threshold_key_low = (uint)bits ^ (0 - (flip & 1));
}

static void plan_padding(Planner *planner, const Problem *problem)
{
    const tamis_topk_desc *desc = &problem->desc.topk;
    const tamis_layout *values = &problem->outputs[TOPK_VALUES];
    const tamis_layout *valid = &problem->inputs[TOPK_VALID_COUNT];
    int axis = tms_topk_axis(problem);
    Space space = {0};
    for (int i = 0; i < values->rank; i++)
        tms_space_append(
            &space, (Dim){values->shape[i],
                          {values->strides[i], stride_without(valid, axis, i),
                           stride_without(&problem->outputs[TOPK_COUNT], axis, i), i == axis}});
    int64_t bytes = bytes_of(values->dtype);
    int64_t index_bytes = bytes_of(problem->outputs[TOPK_INDICES].dtype);
    PointParams params = {
        .index_words = (uint)(index_bytes / 4),
        .has_valid_count = valid->dtype != TAMIS_NONE,
        .is_bf16 = values->dtype == TAMIS_BF16,
    };
    if (desc->threshold.is_set)
        describe_threshold(desc, values->dtype, &params);
    tms_plan_points(
        planner, &space, (KernelKey){&tms_kernel_topk_pad, 0, {(uint32_t)bytes}},
        (PointTensor[MAX_BINDINGS]){{output_place(TOPK_VALUES), ELEMENTS, bytes},
                                    {output_place(TOPK_INDICES), ELEMENTS, index_bytes},
                                    {input_place(TOPK_VALID_COUNT), VALID, bytes_of(valid->dtype)},
                                    {output_place(TOPK_COUNT), TARGET, 4}},
        params);
}

static void plan_split(Planner *planner, const Problem *problem)
{
    const tamis_layout *indices = &problem->outputs[TOPK_INDICES];
    int64_t bytes = bytes_of(indices->dtype);
    const Space space = {1, {{tms_layout_elements(indices), {1}}}};
    tms_plan_points(planner, &space, (KernelKey){&tms_kernel_topk_split},
                    (PointTensor[MAX_BINDINGS]){{output_place(TOPK_INDICES), ELEMENTS, bytes},
                                                {output_place(TOPK_QUOTIENTS), ELEMENTS, bytes},
                                                {output_place(TOPK_REMAINDERS), ELEMENTS, bytes}},
                    (PointParams){.index_words = (uint)(bytes / 4),
                                  .divisor = (uint)problem->desc.topk.divisor.value});
}

void tms_topk_plan(Planner *planner, const Problem *problem)
{
    const tamis_layout *count = &problem->outputs[TOPK_COUNT];
    tms_plan_fill(planner, output_place(TOPK_COUNT), tms_layout_span_bytes(count) / 4, 0);
    if (tms_layout_elements(&problem->outputs[TOPK_VALUES]) == 0)
        return;
    plan_selection(planner, problem);
    if (count->dtype != TAMIS_NONE)
        plan_padding(planner, problem);
    if (problem->desc.topk.divisor.is_set)
        plan_split(planner, problem);
    const tamis_topk_desc *desc = &problem->desc.topk;
    if (desc->probabilities != TAMIS_PROBABILITIES_NONE)
        tms_plan_softmax(planner, problem,
                         (SoftmaxJob){.axis = tms_topk_axis(problem),
                                      .is_of_kept = desc->probabilities == TAMIS_PROBABILITIES_KEPT,
                                      .nans_lead = desc->order == TAMIS_ORDER_NUMERIC,
                                      .valid_count = TOPK_VALID_COUNT,
                                      .values = TOPK_VALUES,
                                      .count = TOPK_COUNT,
                                      .probabilities = TOPK_PROBABILITIES});
}
