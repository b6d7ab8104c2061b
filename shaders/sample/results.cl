// Copies each row's result to the outputs, for which the launch that found it had no bindings left.
// An invocation owns a row.
//
// Built ahead.
#include "prelude.h"

#define BUFFERS(READ, WRITE) \
    WRITE(0, indices) WRITE(1, probabilities) WRITE(2, counts) READ(3, work)
#include "sample/common.h"

FUNCTION void run(ENV, uint group, uint lane)
{
    uint number = group * GROUP_SIZE + lane, row_at = number * params.pitch;
    if (number >= params.rows)
        return;
    uint to = walk_to(env, number).x, index = WORD(work, row_at + ROW_INDEX);
    WORD(indices, to * params.index_words) = index;
    if (params.index_words == 2u)
        WORD(indices, 2u * to + 1u) = spread_sign(index);
    WORD(probabilities, to) = WORD(work, row_at + ROW_PROBABILITY);
    WORD(counts, to) = WORD(work, row_at + ROW_COUNT);
}

#include "main.h"
