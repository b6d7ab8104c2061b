// A machine that runs a kernel in warps of 32, and counts what it does. ptx.py makes its programs,
// and machine.py has the same structs.
#ifndef BENCH_WARPS_MACHINE_H
#define BENCH_WARPS_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

enum { WARP = 32, SHARED_BYTES = 64 << 10, PRIVATE_BYTES = 512, SECTOR_BYTES = 32 };

// The first registers, which are set for each warp.
enum { LANE_REGISTER, GROUP_REGISTER };

// clang-format off
#define OPERATIONS(X) \
    X(mov) X(add) X(sub) X(mad) X(mad_wide) X(mul_high) X(div) X(rem) X(min) X(max) X(abs) X(neg) \
    X(and) X(or) X(xor) X(not) X(shl) X(shr) X(bfe) X(funnel_left) X(funnel_right) X(popc) X(clz) \
    X(setp) X(selp) X(extend) X(to_float) X(to_integer) X(floor) X(float_add) X(float_sub) \
    X(float_mul) X(float_div) X(float_fma) X(float_min) X(float_max) X(float_abs) X(float_neg) \
    X(float_setp) X(warp_min) X(warp_max) X(load) X(store) X(atomic_add) X(atomic_and) \
    X(atomic_exch) X(atomic_max) X(atomic_or) X(branch) X(barrier) X(exit)
// clang-format on
#define AS_ENUMERATOR(name) DO_##name,
enum { OPERATIONS(AS_ENUMERATOR) };

enum { IN_GLOBAL, IN_SHARED, IN_CONSTANT, IN_PRIVATE };
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8 };

typedef struct {
    int32_t operation;
    int32_t bits, is_signed;
    int32_t detail;        // IN_* for memory, IF_* for a comparison, or the source's bits
    int32_t guard, unless; // a register or -1, and 1 if it must be false
    int32_t result_count, results[4];
    int32_t operand_count, operands[5];
    int32_t offset;          // of an address
    int32_t target, meeting; // of a branch: where it goes, and where its lanes meet again
    int32_t cost, latency;   // in instructions, and in cycles
} Instruction;

typedef struct {
    const Instruction *program;
    const uint64_t *registers; // their first values
    unsigned char *memory;
    uint32_t *last_visitors; // for each sector, the latest group of any launch that has touched it
    uint64_t *profile;       // instructions issued, for each of the program's
    uint64_t memory_bytes;
    uint64_t register_count, group_size, first_group, groups, groups_before;
} Task;

typedef struct {
    uint64_t instructions, lanes_loading, bytes_loaded;
    uint64_t passes;                 // through the first cache or the banks of shared memory
    uint64_t sectors, group_sectors; // touched by the launch, and summed over its groups
    uint64_t cycles;                 // of each group were it alone, summed
    // The most in any group.
    uint64_t most_instructions, most_passes, most_cycles, chain, barriers;
} Counts;

typedef uint64_t Lanes[WARP];

typedef struct {
    const Task *task;
    Counts *counts;
    uint32_t number; // among those of all launches, from 1
    uint64_t instructions, passes;
    bool has_strayed; // out of its memory
    unsigned char shared[SHARED_BYTES];
} Group;

// The name of an operation, or NULL past the last.
const char *warps_operation_name(int operation);
// False if the kernel strayed out of its memory, or there was none to run it in.
bool warps_run(const Task *task, Counts *counts);

void do_arithmetic(const Instruction *step, Lanes *registers, uint32_t active);
// Returns whether it had to go past the first cache.
bool do_access(const Instruction *step, Lanes *registers, uint32_t active, Group *group,
               unsigned char (*private)[PRIVATE_BYTES]);

static inline uint64_t sign_extended(uint64_t value, int bits)
{
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

#endif
