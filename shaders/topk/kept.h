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

// With `is_earliest`, its index is known to be the lowest so far.
FUNCTION Kept with_entry(Kept kept, Entry entry, bool is_earliest)
{
    Entry falling = entry;
    UNROLL
    for (uint rank = 0u; rank < SPEC_KEPT; rank++) {
        Entry held = kept.at[rank];
        bool displaces = goes_before(entry, held, is_earliest || entry.index < held.index);
        kept.at[rank] = choose(displaces, falling, held);
        falling = choose(displaces, held, entry);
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

FUNCTION void write_kept(ENV, Row row, Kept kept)
{
    for (uint rank = 0u; rank < params.k; rank++) {
        write_result(env, row, rank, kept.at[0]);
        kept = without_best(kept);
    }
}
