// Devices to plan for, and what every planned launch must keep within.
#ifndef TESTS_LAUNCHES_H
#define TESTS_LAUNCHES_H

#include "api/ops/operations.h"

static const Limits floor_limits = {.buffer_bytes = INT64_C(1) << 32,
                                    .binding_bytes = 128 << 20,
                                    .shared_bytes = 16 << 10,
                                    .group_size = 128,
                                    .groups_per_axis = 65535,
                                    .loop_budget = 48000,
                                    .batch_steps = SLOW_PHONE_STEPS};
static const Limits gpu_limits = {.buffer_bytes = INT64_C(1) << 34,
                                  .binding_bytes = INT64_C(1) << 31,
                                  .shared_bytes = 48 << 10,
                                  .group_size = 1024,
                                  .groups_per_axis = 65535,
                                  .loop_budget = 1 << 20,
                                  .subgroup_size = 32,
                                  .is_wide = true,
                                  .has_f64 = true,
                                  .batch_steps = INT64_C(8) * SLOW_PHONE_STEPS};
static const Limits cpu_limits = {.buffer_bytes = INT64_C(1) << 33,
                                  .binding_bytes = INT64_C(1) << 31,
                                  .shared_bytes = 512 << 10,
                                  .group_size = 4096,
                                  .groups_per_axis = 1 << 20,
                                  .loop_budget = 1 << 20,
                                  .threads = 8,
                                  .family = TAMIS_FAMILY_CPU,
                                  .has_f64 = true,
                                  .batch_steps = INT64_C(4) * SLOW_PHONE_STEPS};
static const Limits cramped_limits = {.buffer_bytes = INT64_C(1) << 32,
                                      .binding_bytes = 64 << 10,
                                      .shared_bytes = 16 << 10,
                                      .group_size = 32,
                                      .groups_per_axis = 65535,
                                      .loop_budget = 48000,
                                      .batch_steps = SLOW_PHONE_STEPS};

static inline int64_t bytes_behind(const Problem *problem, const LaunchList *list, int slot)
{
    if (slot < SLOT_INPUT)
        return slot == SLOT_SCRATCH ? list->scratch_bytes : 4;
    return tms_layout_span_bytes(slot < SLOT_OUTPUT ? &problem->inputs[slot - SLOT_INPUT]
                                                    : &problem->outputs[slot - SLOT_OUTPUT]);
}

static inline bool is_within_limits(const Problem *problem, const LaunchList *list,
                                    const Launch *launch, const Limits *limits)
{
    bool within = launch->groups > 0 && launch->kernel.group_size > 0 &&
                  launch->kernel.group_size <= limits->group_size &&
                  (launch->kind != LAUNCH_KERNEL || launch->kernel.code->spirv.packed ||
                   limits->family == TAMIS_FAMILY_CPU);
    int64_t steps = max64(launch->groups * launch->kernel.group_size * launch->mean_steps,
                          BUSY_LANES * launch->steps);
    within = within && (limits->family == TAMIS_FAMILY_CPU || steps <= limits->batch_steps);
    for (int i = 0; i < MAX_BINDINGS; i++) {
        Region region = launch->bindings[i];
        within = within && region.offset >= 0 && region.size >= 0 &&
                 region.size + MAX_ALIGNMENT <= limits->binding_bytes &&
                 region.offset + region.size <= bytes_behind(problem, list, region.slot);
    }
    return within;
}

#endif
