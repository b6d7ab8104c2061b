// Devices to plan for, and what every planned launch must keep within.
#ifndef TESTS_LAUNCHES_H
#define TESTS_LAUNCHES_H

#include "api/ops/operation.h"

static const Limits floor_limits = {INT64_C(1) << 32, 128 << 20, 16 << 10, 128, 65535, 48000, 0};
static const Limits gpu_limits = {
    INT64_C(1) << 34, INT64_C(1) << 31, 48 << 10, 1024, 65535, 1 << 20, 0};
static const Limits cpu_limits = {INT64_C(1) << 33, INT64_C(1) << 31, 512 << 10, 4096,
                                  1 << 20,          1 << 20,          8};
static const Limits cramped_limits = {INT64_C(1) << 32, 64 << 10, 16 << 10, 32, 65535, 48000, 0};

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
                  (!launch->kernel.code->is_cpu_family || limits->cpu_threads);
    for (int i = 0; i < MAX_BINDINGS; i++) {
        Region region = launch->bindings[i];
        within = within && region.offset >= 0 && region.size >= 0 &&
                 region.size + MAX_ALIGNMENT <= limits->binding_bytes &&
                 region.offset + region.size <= bytes_behind(problem, list, region.slot);
    }
    return within;
}

#endif
