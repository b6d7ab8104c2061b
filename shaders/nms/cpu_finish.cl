// finish.cl on a CPU, for scores in f32. A work-item owns an image, most of whose output is often
// padding.
//
// Built ahead up to AVX2.
#include "prelude.h"

#define BUFFERS(READ, WRITE) READ(0, work) WRITE(1, indices) WRITE(2, count) WRITE(3, scores)
#include "nms/work.h"

#include "nms/results.h"

FUNCTION void fill(global uint *words, size_t count, uint word)
{
    for (size_t i = 0; i < count; i++)
        words[i] = word;
}

FUNCTION void run(ENV, uint row, uint lane)
{
    const uint image = params.first_image + row, at = row * params.max_output;
    const uint total = WORK_WORD(image, kept_before, params.round);
    const uint ranks = min(params.ranks, params.max_output);
    const uint filled = min(sub_sat(total, params.first_rank), ranks);
    if (params.first_rank == 0)
        WORD(count, row) = total;
    for (uint i = 0; i < filled; i++)
        write_result(env, image, WORK_WORD(image, kept, params.first_rank + i), at + i);
    fill(&WORD(indices, (at + filled) * params.index_words), (ranks - filled) * params.index_words,
         NO_INDEX);
    if (params.keeps_scores)
        fill(&WORD(scores, at + filled), ranks - filled, 0);
}

#include "main.h"
