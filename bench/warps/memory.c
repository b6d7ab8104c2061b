// Loads, stores and atomics, and what they ask of the caches.
#include "bench/warps/machine.h"

#include <string.h>

enum { LINE_BYTES = 128, BANKS = 32 };

// The distinct lines, or words of shared memory, that a warp's access touches.
typedef struct {
    uint64_t places[4 * WARP];
    int count;
} Touched;

static bool is_new(Touched *touched, uint64_t place)
{
    for (int i = touched->count - 1; i >= 0; i--) {
        if (touched->places[i] == place)
            return false;
    }
    touched->places[touched->count++] = place;
    return true;
}

// A bank serves one word at a time, and one atomic addition.
static uint64_t count_bank_passes(const Instruction *step, const Lanes addresses, uint32_t active,
                                  uint64_t bytes)
{
    Touched banks[BANKS];
    for (int bank = 0; bank < BANKS; bank++)
        banks[bank].count = 0;
    uint64_t passes[BANKS] = {0}, most = 0;
    for (; active; active &= active - 1) {
        uint64_t at = addresses[__builtin_ctz(active)] + (uint64_t)step->offset;
        for (uint64_t word = at / 4; 4 * word < at + bytes; word++) {
            passes[word % BANKS] +=
                is_new(&banks[word % BANKS], word) || step->operation > DO_store;
            most = larger(most, passes[word % BANKS]);
        }
    }
    return most;
}

// A group finds in the first cache whatever it has touched before.
static bool visit_sectors(const Instruction *step, const Lanes addresses, uint32_t active,
                          Group *group)
{
    Touched lines;
    lines.count = 0;
    bool has_missed = step->operation > DO_store;
    for (; active; active &= active - 1) {
        uint64_t at = addresses[__builtin_ctz(active)] + (uint64_t)step->offset;
        group->passes += is_new(&lines, at / LINE_BYTES);
        uint32_t *visitor = &group->task->last_visitors[at / SECTOR_BYTES];
        group->counts->sectors += *visitor <= group->task->groups_before;
        group->counts->group_sectors += *visitor != group->number;
        has_missed |= *visitor != group->number;
        *visitor = group->number;
    }
    return has_missed;
}

static void move_lane(const Instruction *step, Lanes *registers, int lane, unsigned char *place)
{
    size_t bytes = (size_t)step->bits / 8;
    uint64_t old = 0, given = registers[step->operands[1]][lane];
    for (int i = 0; i < step->result_count; i++) {
        memcpy(&old, place + (size_t)i * bytes, bytes);
        registers[step->results[i]][lane] = step->is_signed ? sign_extended(old, step->bits) : old;
    }
    for (int i = 1; step->operation == DO_store && i < step->operand_count; i++)
        memcpy(place + (size_t)(i - 1) * bytes, &registers[step->operands[i]][lane], bytes);
    if (step->operation > DO_store) {
        uint64_t changed = step->operation == DO_atomic_add    ? old + given
                           : step->operation == DO_atomic_exch ? given
                           : step->operation == DO_atomic_max  ? (old > given ? old : given)
                           : step->operation == DO_atomic_and  ? old & given
                                                               : old | given;
        memcpy(place, &changed, bytes);
    }
}

bool do_access(const Instruction *step, Lanes *registers, uint32_t active, Group *group,
               unsigned char (*private)[PRIVATE_BYTES])
{
    int elements = step->operation == DO_store ? step->operand_count - 1 : step->result_count;
    uint64_t bytes = (uint64_t)(elements * step->bits / 8);
    uint64_t room = step->detail == IN_SHARED    ? SHARED_BYTES
                    : step->detail == IN_PRIVATE ? PRIVATE_BYTES
                                                 : group->task->memory_bytes;
    Lanes addresses;
    memcpy(addresses, registers[step->operands[0]], sizeof addresses);
    for (uint32_t left = active; left; left &= left - 1) {
        int lane = __builtin_ctz(left);
        uint64_t at = addresses[lane] + (uint64_t)step->offset;
        group->has_strayed |= at > room - bytes;
        if (group->has_strayed)
            return false;
        move_lane(step, registers, lane,
                  at + (step->detail == IN_SHARED    ? group->shared
                        : step->detail == IN_PRIVATE ? private[lane]
                                                     : group->task->memory));
    }
    if (step->detail == IN_SHARED)
        group->passes += count_bank_passes(step, addresses, active, bytes);
    if (step->detail != IN_GLOBAL)
        return false;
    if (step->operation == DO_load) {
        group->counts->lanes_loading += (uint64_t)__builtin_popcount(active);
        group->counts->bytes_loaded += (uint64_t)__builtin_popcount(active) * bytes;
    }
    return visit_sectors(step, addresses, active, group);
}
