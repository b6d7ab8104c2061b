#include "api/ops/common/planner.h"

#include "api/ops/common/rules.h"
#include "kernels.h"

#include <stdio.h>
#include <string.h>

Planner tms_planner(const Limits *limits, const Variant *variants)
{
    return (Planner){
        .limits = *limits,
        .binding_room = (limits->binding_bytes - MAX_ALIGNMENT) / 16 * 16,
        .variants = variants,
    };
}

static Fit fit_of(const Variant *row, const Planner *planner, const void *job)
{
    if (row->family == TAMIS_FAMILY_CPU && !is_on_cpu(planner))
        return UNFIT;
    if (row->family != TAMIS_FAMILY_CPU && planner->limits.is_precompiled && !row->is_built_ahead)
        return UNFIT;
    return row->fit ? row->fit(planner, job) : PREFERRED;
}

void tms_plan_variant(Planner *planner, const Variant *table, const void *job)
{
    if (planner->status != TAMIS_OK)
        return;
    bool is_own = table == planner->variants;
    const Variant *row = is_own ? planner->forced : NULL;
    if (row && fit_of(row, planner, job) == UNFIT) {
        if (!planner->list.variant) {
            PLAN_UNSUPPORTED(planner, "variant %s does not fit this problem on this device",
                             row->name);
            return;
        }
        row = NULL;
    }
    if (!row) {
        // The last row is the general one; it says for itself if it cannot.
        for (row = table; row[1].name && fit_of(row, planner, job) != PREFERRED;)
            row++;
    }
    if (is_own && !planner->list.variant)
        planner->list.variant = row->name;
    int32_t outer_family = planner->family;
    planner->family = row->family;
    row->plan(planner, job);
    planner->family = outer_family;
}

void tms_require_f64(Planner *planner, const char *input)
{
    if (!planner->limits.has_f64)
        PLAN_UNSUPPORTED(planner,
                         "%s is f64, but the device has no arithmetic in f64: convert it to f32, "
                         "or use the host device",
                         input);
}

void tms_note_size(Planner *planner, const char *name, int64_t size)
{
    char *shape = planner->list.shape;
    size_t used = strlen(shape);
    int64_t power = 1;
    while (power <= size / 4)
        power *= 4;
    snprintf(shape + used, sizeof planner->list.shape - used, "%s=%" PRId64 ",", name, power);
}

Place tms_take_scratch(Planner *planner, int64_t bytes)
{
    int64_t start = round_up(planner->scratch_used, MAX_ALIGNMENT);
    if (saturating_add(start, bytes) > min64(planner->limits.buffer_bytes, MAX_EXTENT)) {
        PLAN_UNSUPPORTED(planner,
                         "this needs more scratch than the device's largest buffer, of "
                         "%" PRId64 " bytes",
                         planner->limits.buffer_bytes);
        return (Place){SLOT_SCRATCH, 0};
    }
    planner->scratch_used = start + bytes;
    planner->list.scratch_bytes = max64(planner->list.scratch_bytes, planner->scratch_used);
    return (Place){SLOT_SCRATCH, start};
}

int64_t tms_cpu_batch(const Planner *planner, int64_t items, int64_t item_bytes)
{
    // Several work-items a thread even out the load; a least size keeps small jobs on one thread.
    enum { WORK_ITEMS_PER_THREAD = 16, LEAST_BYTES = 32 << 10 };
    int64_t even = divide_up(items, planner->limits.threads * WORK_ITEMS_PER_THREAD);
    return clamp64(divide_up(LEAST_BYTES, max64(item_bytes, 1)), even, items);
}

void tms_plan_fill(Planner *planner, Place place, int64_t words, uint32_t word)
{
    uint32_t group_size = tms_group_size(planner, 128);
    int64_t step = planner->binding_room / 4;
    for (int64_t done = 0; done < words && planner->status == TAMIS_OK; done += step) {
        const FillParams params = {(uint)min64(step, words - done), word};
        const Launch launch = {
            .kernel = {&tms_kernel_common_fill, group_size},
            .groups = divide_up(params.count, 4 * (int64_t)group_size),
            .bindings = {region_at(place_after(place, 4 * done), 4 * (int64_t)params.count)},
        };
        tms_add_launch(planner, launch, &params, sizeof params);
    }
}

// Granlund and Montgomery's method, for a 33-bit multiplier whose top bit the kernel adds itself.
Divisor tms_divisor(int64_t value)
{
    uint shift = (uint)log2_up(value);
    uint64_t excess = (UINT64_C(1) << shift) - (uint64_t)value;
    return (Divisor){(uint)value, (uint)((excess << 32) / (uint64_t)value + 1), shift, 0};
}

KeyFormat tms_key_format(tamis_dtype dtype, bool largest, bool total_order)
{
    static const uint infinity[] = {
        [TAMIS_F32] = 0x7f800000,
        [TAMIS_F16] = 0x7c000000,
        [TAMIS_BF16] = 0x7f800000,
        [TAMIS_F64] = 0x7ff00000,
    };
    const uint sign = 0x80000000;
    bool is_float = is_among(dtype, FLOAT_TYPES);
    bool is_signed = !is_among(dtype, UNSIGNED_TYPES);
    bool merges_ties = is_float && !total_order;
    return (KeyFormat){
        .nan_above = merges_ties ? infinity[dtype] : UINT32_MAX,
        .nan_bits = ~sign,
        .negative_zero = merges_ties ? sign : 0,
        .negative_mask = is_float ? ~sign : 0,
        .flip = (is_signed ? sign : 0) ^ (largest ? UINT32_MAX : 0),
    };
}

RankFormat tms_rank_format(const KeyFormat *key)
{
    const uint sign = 0x80000000;
    bool is_largest = key->flip & 1;
    if (key->negative_mask == 0)
        return (RankFormat){.invert = is_largest ? 0 : UINT32_MAX,
                            .split = UINT32_MAX,
                            .top = is_largest ? key->flip : ~key->flip,
                            .most = UINT32_MAX};
    uint zero = key->negative_zero ? sign : sign - 1; // the rank of +0, before the turn
    RankFormat format = {.invert = is_largest ? 0 : sign, .split = ~sign, .most = UINT32_MAX};
    if (key->nan_above != UINT32_MAX) {
        uint nans = ~sign - key->nan_above; // of each sign
        bool are_best = is_largest && key->nan_bits == ~sign;
        format.turn = are_best ? nans : key->nan_above - zero;
        format.least = are_best ? 2 * nans : 0;
        format.first_number = are_best ? 2 * nans + 1 : 0;
        format.most = are_best ? UINT32_MAX : sign + key->nan_above + format.turn + 1;
    }
    format.top = zero + format.turn;
    return format;
}
