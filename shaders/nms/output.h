// The place in the outputs that an invocation owns, and the candidate that goes there.

STRUCT(Output)
{
    uint image; // in `work`
    uint row;   // in the outputs as they are bound, as is `at`
    uint at;
    uint rank;
    uint count;
    uint place; // NO_INDEX for padding
};

// The row is params.images for an invocation with nothing to write.
FUNCTION Output find_output(ENV, uint item)
{
    Output slot;
    slot.row = item < params.ranks ? 0u : min(item / params.ranks, params.images);
    slot.image = params.first_image + min(slot.row, params.images - 1u);
    uint column = item - slot.row * params.ranks;
    slot.at = slot.row * params.max_output + column;
    slot.rank = params.first_rank + column;
    slot.count = WORK_WORD(slot.image, kept_before, params.round);
    slot.place = slot.rank < slot.count ? WORK_WORD(slot.image, kept, slot.rank) : NO_INDEX;
    return slot;
}
