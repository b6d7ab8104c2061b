// Fast suppression: strikes each candidate that any earlier one suppresses. A group has a strip of
// candidates and a share of the earlier ones, which it stages as overlap.cl does.
#include "prelude.h"

#include "nms/chunk_type.h"

STRUCT(Staging)
{
    Chunk chunk;
};

#define Shared Staging
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/chunk.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    Strip strip = find_strip(env, group, params.tile_groups);
    NmsRound whole = find_round(env, strip.image);
    uint own = strip.first + lane;
    uint end = strip.first < whole.count ? min(strip.first + GROUP_SIZE, whole.count) : 0u;
    Box box = no_box();
    if (own < end)
        box = read_box(env, strip.image, own);
    bool is_struck = false;
    for (uint first = strip.task * GROUP_SIZE; first < end;
         first += params.tile_groups * GROUP_SIZE) {
        stage_box(env, lane, read_box(env, strip.image, min(first + lane, end - 1u)));
        group_barrier();
        for (uint at = 0u; !is_struck && own < end && at < GROUP_SIZE && first + at < own;
             at += 32u)
            is_struck = find_rivals(env, whole, box, at, low_bits(own - first - at)) != 0u;
        group_barrier();
    }
    if (is_struck)
        atomic_or_with(WORK_WORD(strip.image, tallies, own), STRUCK);
}

#include "main.h"
