// Ends a round, once the places that it keeps are in lds.places. The last of a job with few outputs
// also does the work of finish.cl.

#include "nms/bins.h"
#ifndef IN_F64
#include "nms/results.h"

FUNCTION void write_results(ENV, NmsRound current, uint lane, uint total)
{
    if (lane == 0u)
        WORD(count, current.image) = total;
    for (uint rank = lane; rank < params.max_output; rank += GROUP_SIZE) {
        uint place = NO_INDEX;
        if (rank < current.kept_before)
            place = WORK_WORD(current.image, kept, rank);
        else if (rank < total)
            place = lds.places[rank - current.kept_before];
        write_result(env, current.image, place, current.image * params.max_output + rank);
    }
}
#endif

// `total` counts those of earlier rounds too.
FUNCTION void end_round(ENV, NmsRound current, uint lane, uint total)
{
    uint image = current.image;
    bool is_last = total == params.max_kept || current.first + current.count >= current.taking_part;
    bool by_shape = files_by_shape(env, image);
    for (uint rank = current.kept_before + lane; rank < total; rank += GROUP_SIZE) {
        uint place = lds.places[rank - current.kept_before];
        WORK_WORD(image, kept, rank) = place;
        if (params.has_bins != 0u && !is_last)
            file_box(env, current, read_box(env, image, place), by_shape);
        if (params.counts_classes != 0u && !is_last)
            atomic_add_to(WORK_WORD(image, class_counts, WORK_WORD(image, groups, 2u * place)), 1u);
    }
    if (lane == 0u) {
        WORK_WORD(image, kept_before, params.round + 1u) = total;
        WORK_WORD(image, edge_counts, params.round + 1u) = 0u;
    }
#ifndef IN_F64
    if (params.writes_outputs != 0u)
        write_results(env, current, lane, total);
#endif
}
