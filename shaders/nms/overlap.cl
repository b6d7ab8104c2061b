// The box tests of a round that can be made in parallel. A group has a strip of the round, with a
// candidate for each invocation, and one task:
//   - a row of the bit matrix, which is the tests against 128 earlier candidates of the round;
//   - a share of the list of boxes that earlier rounds kept, which go on the tally at once;
//   - a share of the bins, for the kept boxes that are filed there.
// For the first two, it stages the other boxes in shared memory, a chunk at a time.
#include "prelude.h"

#include "nms/chunk_type.h"

STRUCT(Staging)
{
    Chunk chunk;
};

#define Shared Staging
#define BUFFERS(READ, WRITE) WRITE(0, work)
#include "nms/chunk.h"

#ifdef IN_F64
#define uses_bins(current) false
#define bins_suppress(environment, current, box, share) false
#else
#include "nms/bins.h"
#endif

// The boxes that a task stages.
STRUCT(Others)
{
    bool in_matrix;
    uint first;
    uint step;
    uint end;
};

FUNCTION Others find_others(ENV, NmsRound current, uint strip, uint task)
{
    Others others;
    others.in_matrix = task < params.matrix_rows;
    if (others.in_matrix) {
        others.first = task * MATRIX_ROW;
        others.step = GROUP_SIZE;
        others.end = min(min(others.first + MATRIX_ROW, (strip + 1u) * GROUP_SIZE), current.count);
    } else {
        others.first = (task - params.matrix_rows) * GROUP_SIZE;
        others.step = params.kept_groups * GROUP_SIZE;
        others.end = params.has_bins != 0u ? WORK_WORD(current.image, header, LOOSE_BOXES)
                                           : current.kept_before;
    }
    if (strip * GROUP_SIZE >= current.count || task >= params.matrix_rows + params.kept_groups)
        others.end = 0u;
    return others;
}

FUNCTION Box read_other(ENV, NmsRound current, Others others, uint at)
{
    if (at >= others.end)
        return no_box();
    if (others.in_matrix)
        return read_box(env, current.image, current.first + at);
    return read_box(env, current.image,
                    params.has_bins != 0u ? WORK_WORD(current.image, loose, at)
                                          : WORK_WORD(current.image, kept, at));
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint strips = divide_up(params.round_size, GROUP_SIZE);
    uint tasks = params.matrix_rows + params.kept_groups + params.bin_groups;
    uint task_in_all = group / strips;
    uint image = task_in_all / tasks;
    uint strip = group - task_in_all * strips;
    uint task = task_in_all - image * tasks;
    NmsRound current = find_round(env, image);
    Others others = find_others(env, current, strip, task);
    uint own = strip * GROUP_SIZE + lane;
    bool is_real = own < current.count;
    bool in_bins = tasks - task <= params.bin_groups && uses_bins(current);
    Box box = no_box();
    if (is_real && (in_bins || others.first < others.end))
        box = read_box(env, image, current.first + own);

    uint tally = is_real ? 0u : STRUCK;
    uint4 rivals = UINT4(0u, 0u, 0u, 0u);
    uint end = others.in_matrix ? min(own, others.end) : others.end;
    for (uint first = others.first; first < others.end; first += others.step) {
        stage_box(env, lane, read_other(env, current, others, first + lane));
        group_barrier();
        for (uint at = 0u; tally < STRUCK && at < GROUP_SIZE && first + at < end; at += 32u) {
            uint2 found = test_word(env, current, box, at, low_bits(end - first - at));
            if (others.in_matrix)
                rivals = with_component(rivals, (first + at) / 32u % 4u, found.x);
            else
                tally = add_to_tally(tally, found);
        }
        group_barrier();
    }

    uint share = tasks - 1u - task;
    if (is_real && in_bins &&
        bins_suppress(env, current, box,
                      UINT2(share / BIN_SHARES, share - share / BIN_SHARES * BIN_SHARES)))
        tally = STRUCK;
    if (any_bit(rivals)) {
        SET_QUAD(MATRIX_QUAD(image, task, own), rivals);
        atomic_or_with(WORK_WORD(image, tallies, box.place), 1u << task);
    }
    if (is_real && tally >= STRUCK)
        atomic_or_with(WORK_WORD(image, tallies, box.place), STRUCK);
    else if (is_real && tally > 0u && params.max_per_class != STRUCK)
        atomic_add_to(WORK_WORD(image, tallies, box.place), tally);
}

#include "main.h"
