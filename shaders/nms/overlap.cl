// The box tests of a round that can be made in parallel. An invocation owns a candidate of the
// round. Its group stages a chunk of other boxes in shared memory, and tests its own against them.
// The chunk is either earlier candidates of the round, which fills in the bit matrix, or boxes kept
// in earlier rounds, which go on its tally at once.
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
    uint strips = divide_up(params.round_size, GROUP_SIZE);
    uint matrix_tasks = params.has_matrix != 0u ? strips : 0u;
    uint tasks = matrix_tasks + params.kept_groups;
    uint task_in_all = group / strips;
    uint image = task_in_all / tasks;
    uint strip = group - task_in_all * strips;
    uint task = task_in_all - image * tasks;
    NmsRound current = find_round(env, image);
    uint own = strip * GROUP_SIZE + lane;
    bool is_real = own < current.count;
    Box box = no_box();
    if (is_real)
        box = read_box(env, image, current.first + own);

    // A task in the matrix is one chunk, if that comes before this strip. The others take turns
    // through the kept list.
    bool in_matrix = task < matrix_tasks;
    uint first = (in_matrix ? task : task - matrix_tasks) * GROUP_SIZE;
    uint end =
        in_matrix ? min(current.count, (min(task, strip) + 1u) * GROUP_SIZE) : current.kept_before;
    end = strip * GROUP_SIZE < current.count ? end : 0u;
    uint tally = is_real ? 0u : STRUCK;

    for (; first < end; first += max(params.kept_groups, 1u) * GROUP_SIZE) {
        if (first + lane < end)
            stage_box(env, lane,
                      read_box(env, image,
                               in_matrix ? current.first + first + lane
                                         : WORK_WORD(image, kept, first + lane)));
        group_barrier();

        // A candidate's own word of the matrix is written even where it is the first in it.
        uint others = in_matrix ? own : end;
        for (uint at = 0u; tally < STRUCK && at < GROUP_SIZE && first + at <= others; at += 32u) {
            uint2 found = test_word(env, current, box, at, low_bits(others - first - at));
            if (in_matrix)
                MATRIX_WORD(image, (first + at) / 32u, own) = found.x;
            else
                tally = add_to_tally(tally, found);
        }
        group_barrier();
    }
    if (is_real && tally >= STRUCK)
        atomic_or_with(WORK_WORD(image, tallies, box.place), STRUCK);
    else if (is_real && tally > 0u && params.max_per_class != STRUCK)
        atomic_add_to(WORK_WORD(image, tallies, box.place), tally);
}

#include "main.h"
