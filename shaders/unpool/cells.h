// From a point's index to its cell. The kernel defines BUFFERS first, with `indices` and `fault`.
#include "common/params.h"
#include "unpool/params.h"

#define Params UnpoolParams
#include "bindings.h"

#include "common/arithmetic.h"
#include "common/walk.h"

// Its offset in y, or NO_INDEX if it has none. `at` is as the walk gives it.
FUNCTION uint find_cell(ENV, uint4 at)
{
    uint low = WORD(indices, at.y * params.index_words);
    uint high = params.index_words == 2u ? WORD(indices, 2u * at.y + 1u) : spread_sign(low);
    uint first = params.first_index_low + at.w;
    uint first_high = params.first_index_high + to_uint(first < at.w);
    uint distance = low - first;
    uint place = divide(distance, params.index_step);
    if (high - to_uint(low < first) == first_high && distance < 0x80000000u &&
        place * params.index_step.value == distance && place < params.plane_cells)
        return at.z + place * params.cell_stride;
    if ((low & high) != NO_INDEX)
        atomic_or_with(WORD(fault, 0u), 1u);
    return NO_INDEX;
}
