// All the box tests for one tile, in parallel. An invocation owns a box of the tile. Its group
// stages a chunk of other boxes in shared memory, and tests its own against them. The chunk is
// either earlier boxes of the tile, which fills in the bit matrix, or boxes kept in earlier tiles,
// which suppress at once.
#include "prelude.h"

STRUCT(Chunk)
{
    float4 corners[GROUP_SIZE];
    uint group_lows[GROUP_SIZE];
    uint group_highs[GROUP_SIZE];
};

#define Shared Chunk
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/work.h"

#include "nms/tile.h"

STRUCT(Box)
{
    float4 corners;
    uint group_low;
    uint group_high;
};

// NO_INDEX gives an empty box.
FUNCTION Box read_box(ENV, uint image, uint place)
{
    Box box;
    box.corners = FLOAT4(0.0f, 0.0f, 0.0f, 0.0f);
    box.group_low = 0u;
    box.group_high = 0u;
    if (place != NO_INDEX) {
        box.corners = as_float4(WORK_QUAD(image, corners, place));
        if (SPEC_GROUPED != 0u) {
            box.group_low = WORK_WORD(image, groups, 2u * place);
            box.group_high = WORK_WORD(image, groups, 2u * place + 1u);
        }
    }
    return box;
}

// Which of 32 staged boxes overlap this one too much.
FUNCTION uint test_word(ENV, Box box, uint first)
{
    uint bits = 0u;
    for (uint i = 0u; i < 32u; i++) {
        bool are_rivals = SPEC_GROUPED == 0u || (lds.group_lows[first + i] == box.group_low &&
                                                 lds.group_highs[first + i] == box.group_high);
        if (are_rivals && overlap_exceeds(box.corners, lds.corners[first + i], params.iou_limit))
            bits |= 1u << i;
    }
    return bits;
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint strips = divide_up(params.tile_size, GROUP_SIZE);
    uint tasks = strips + params.kept_groups;
    uint task_in_all = group / strips;
    uint image = task_in_all / tasks;
    uint strip = group - task_in_all * strips;
    uint task = task_in_all - image * tasks;
    NmsTile tile = find_tile(env, image);
    uint own = strip * GROUP_SIZE + lane;
    Box box = read_box(env, image, own < tile.count ? tile.first + own : NO_INDEX);

    // A task in the tile is one chunk, if that comes before this strip. The others take turns
    // through the kept list.
    bool in_tile = task < strips;
    uint first = (in_tile ? task : task - strips) * GROUP_SIZE;
    uint end = in_tile ? min(tile.count, (min(task, strip) + 1u) * GROUP_SIZE) : tile.kept_before;
    end = strip * GROUP_SIZE < tile.count ? end : 0u;
    bool open = own < tile.count;

    for (; first < end; first += max(params.kept_groups, 1u) * GROUP_SIZE) {
        uint other = NO_INDEX;
        if (first + lane < end)
            other = in_tile ? tile.first + first + lane : WORK_WORD(image, kept, first + lane);
        Box staged = read_box(env, image, other);
        lds.corners[lane] = staged.corners;
        if (SPEC_GROUPED != 0u) {
            lds.group_lows[lane] = staged.group_low;
            lds.group_highs[lane] = staged.group_high;
        }
        group_barrier();

        uint last = in_tile ? own : end - 1u;
        for (uint at = 0u; open && at < GROUP_SIZE && first + at <= last; at += 32u) {
            uint bits = test_word(env, box, at);
            if (in_tile) {
                uint earlier = own - (first + at);
                MATRIX_WORD(image, (first + at) / 32u, own) =
                    earlier < 32u ? bits & ((1u << earlier) - 1u) : bits;
            } else if (bits != 0u) {
                atomic_or_with(WORK_WORD(image, suppressed, tile.first + own), 1u);
                open = false;
            }
        }
        group_barrier();
    }
}

#include "main.h"
