// Runs the groups of a launch one after another, and their warps in turn from barrier to barrier.
#include "bench/warps/machine.h"

#include <stdlib.h>
#include <string.h>

// In cycles. The two sides of a branch cannot overlap, but within a block any order may be taken.
enum { MISS_LATENCY = 250, BRANCH_LATENCY = 12, BARRIER_LATENCY = 30, MOST_PATHS = 1024 };

// When something happens: after so many cycles, and so many loads that waited for each other.
typedef struct {
    uint32_t half_cycles, chain;
} Moment;

// Some lanes, which run until they reach the place where they meet the others.
typedef struct {
    int32_t next, meeting;
    uint32_t lanes;
} Path;

typedef struct {
    Lanes *registers;
    Moment *ready; // of each register
    Moment now, last_issue;
    int depth;
    Path paths[MOST_PATHS];
    unsigned char private[WARP][PRIVATE_BYTES];
} Warp;

const char *warps_operation_name(int operation)
{
#define AS_TEXT(name) #name,
    static const char *const names[] = {OPERATIONS(AS_TEXT) NULL};
    return names[operation];
}

static Moment later(Moment a, Moment b)
{
    return (Moment){(uint32_t)larger(a.half_cycles, b.half_cycles),
                    (uint32_t)larger(a.chain, b.chain)};
}

static Moment after(Moment moment, int cycles)
{
    return (Moment){moment.half_cycles + 2 * (uint32_t)cycles, moment.chain};
}

static uint32_t lanes_that_pass(const Instruction *step, const Warp *warp)
{
    uint32_t lanes = 0;
    for (int i = 0; i < WARP; i++)
        lanes |= (uint32_t)warp->registers[step->guard][i] % 2 << i;
    return step->unless ? ~lanes : lanes;
}

static void take_branch(const Instruction *step, Warp *warp, uint32_t taking)
{
    Path *path = &warp->paths[warp->depth - 1];
    warp->now = after(later(warp->now, warp->last_issue), step->guard < 0 ? 0 : BRANCH_LATENCY);
    if (taking == path->lanes) {
        path->next = step->target;
    } else if (taking) {
        const Path staying = {path->next, step->meeting, path->lanes & ~taking};
        path->next = step->meeting;
        warp->depth -= path->meeting == step->meeting;
        warp->paths[warp->depth++] = staying;
        warp->paths[warp->depth++] = (Path){step->target, step->meeting, taking};
    }
}

static void execute(const Instruction *step, Warp *warp, uint32_t lanes, Group *group)
{
    Moment done = warp->now;
    if (step->guard >= 0) {
        lanes &= lanes_that_pass(step, warp);
        done = later(done, warp->ready[step->guard]);
    }
    for (int i = 0; i < step->operand_count; i++)
        done = later(done, warp->ready[step->operands[i]]);
    warp->last_issue = later(warp->last_issue, done);
    warp->now.half_cycles += 3 * (uint32_t)step->cost;
    done = after(done, step->latency);
    if (step->operation == DO_branch) {
        take_branch(step, warp, lanes);
    } else if (step->operation == DO_exit) {
        for (int i = 0; i < warp->depth; i++)
            warp->paths[i].lanes &= ~lanes;
    } else if (step->operation < DO_load) {
        do_arithmetic(step, warp->registers, lanes);
    } else if (do_access(step, warp->registers, lanes, group, warp->private)) {
        done = after(done, MISS_LATENCY);
        done.chain++;
    }
    for (int i = 0; i < step->result_count; i++) {
        Moment *ready = &warp->ready[step->results[i]];
        *ready = lanes == UINT32_MAX ? done : later(*ready, done);
    }
}

// Returns true at a barrier, and false at the end.
static bool advance(Warp *warp, Group *group)
{
    while (warp->depth > 0 && !group->has_strayed) {
        Path *path = &warp->paths[warp->depth - 1];
        if (!path->lanes || path->next == path->meeting) {
            warp->depth--;
            continue;
        }
        const Instruction *step = &group->task->program[path->next];
        group->task->profile[path->next++] += (uint64_t)step->cost;
        group->instructions += (uint64_t)step->cost;
        if (step->operation == DO_barrier)
            return true;
        execute(step, warp, path->lanes, group);
    }
    return false;
}

static void start_warp(Warp *warp, const Task *task, uint64_t first_lane, uint64_t group)
{
    for (uint64_t i = 0; i < WARP; i++) {
        warp->registers[LANE_REGISTER][i] = first_lane + i;
        warp->registers[GROUP_REGISTER][i] = group;
    }
    memset(warp->ready, 0, task->register_count * sizeof *warp->ready);
    warp->now = warp->last_issue = (Moment){0};
    warp->depth = 1;
    warp->paths[0] = (Path){0, -1, UINT32_MAX};
}

static void run_group(Group *group, Warp *warps, uint64_t warp_count)
{
    Moment end = {0};
    uint64_t barriers = 0;
    for (bool has_barrier = true; has_barrier; barriers += has_barrier) {
        has_barrier = false;
        for (Warp *warp = warps; warp < warps + warp_count; warp++) {
            has_barrier |= advance(warp, group);
            end = later(end, later(warp->now, warp->last_issue));
        }
        for (Warp *warp = warps; warp < warps + warp_count; warp++)
            warp->now = after(end, BARRIER_LATENCY);
    }
    Counts *counts = group->counts;
    counts->instructions += group->instructions;
    counts->passes += group->passes;
    counts->cycles += end.half_cycles / 2;
    counts->most_instructions = larger(counts->most_instructions, group->instructions);
    counts->most_passes = larger(counts->most_passes, group->passes);
    counts->most_cycles = larger(counts->most_cycles, end.half_cycles / 2);
    counts->chain = larger(counts->chain, end.chain);
    counts->barriers = larger(counts->barriers, barriers);
}

bool warps_run(const Task *task, Counts *counts)
{
    uint64_t warp_count = task->group_size / WARP, each = task->register_count;
    Warp *warps = calloc(warp_count, sizeof *warps);
    Lanes *registers = calloc(warp_count * each, sizeof *registers);
    Moment *ready = calloc(warp_count * each, sizeof *ready);
    Group group = {task, counts, .has_strayed = !warps || !registers || !ready};
    for (uint64_t i = 0; i < warp_count * each * WARP && !group.has_strayed; i++)
        registers[i / WARP][i % WARP] = task->registers[i / WARP % each];
    for (uint64_t number = 0; number < task->groups && !group.has_strayed; number++) {
        for (uint64_t i = 0; i < warp_count; i++) {
            warps[i].registers = registers + i * each;
            warps[i].ready = ready + i * each;
            start_warp(&warps[i], task, i * WARP, task->first_group + number);
        }
        group.number = (uint32_t)(task->groups_before + number + 1);
        group.instructions = group.passes = 0;
        run_group(&group, warps, warp_count);
    }
    free(ready);
    free(registers);
    free(warps);
    return !group.has_strayed;
}
