// The best SPEC_KEPT entries that an invocation has met, best first. Every index into them is a
// constant once the loops are unrolled, which keeps them in registers.

STRUCT(Kept)
{
    Entry at[MAX_KEPT];
};

FUNCTION Kept nothing_kept()
{
    Kept kept;
    UNROLL
    for (uint rank = 0u; rank < MAX_KEPT; rank++)
        kept.at[rank] = no_entry();
    return kept;
}

FUNCTION Kept with_entry(Kept kept, Entry falling)
{
    UNROLL
    for (uint rank = 0u; rank < SPEC_KEPT; rank++) {
        Entry held = kept.at[rank];
        bool displaces = is_better(falling, held);
        kept.at[rank] = choose(displaces, falling, held);
        falling = choose(displaces, held, falling);
    }
    return kept;
}

FUNCTION Kept without_best(Kept kept)
{
    UNROLL
    for (uint rank = 1u; rank < SPEC_KEPT; rank++)
        kept.at[rank - 1u] = kept.at[rank];
    kept.at[SPEC_KEPT - 1u] = no_entry();
    return kept;
}
