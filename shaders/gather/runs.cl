// Gather where a line of the output is one contiguous run of x. An invocation owns 16 bytes of a
// run, so that a group's loads and stores are both wide and coalesced.
#include "prelude.h"

#include "gather/lookup.h"

#define CHUNK (RUN_CHUNK_BYTES / SPEC_UNIT_BYTES)

FUNCTION void run(ENV, uint group, uint lane)
{
    uint item = group * GROUP_SIZE + lane;
    if (item >= params.items)
        return;
    uint4 at = walk_to(env, item);
    uint from = look_up(env, at.x, at.y);
    if (from == OTHER_WINDOW)
        return;
    bool copies = from != FILL_WITH_ZERO;
    uint count = min(to_uint(CHUNK), params.line_length - at.w);

    uint from_byte = from * SPEC_UNIT_BYTES;
    uint to_byte = at.z * SPEC_UNIT_BYTES;
    if (copies && count == CHUNK && ((START(x) + from_byte | START(y) + to_byte) & 15u) == 0u) {
        SET_QUAD(QUAD_AT_BYTE(y, to_byte), QUAD_AT_BYTE(x, from_byte));
        return;
    }
    uint done = 0u;
    for (; copies && done + 4u <= count; done += 4u)
        STORE4(y, SPEC_UNIT_BYTES, at.z + done, LOAD4(x, SPEC_UNIT_BYTES, from + done));
    for (; done < count; done++)
        STORE(y, SPEC_UNIT_BYTES, at.z + done, read_unit(env, copies ? from + done : from));
}

#include "main.h"
