// A row's best key, from the groups of peaks.cl, and the bins that the whole row is first put in.
// The kernel names two shared words, BEST_WORD and WORST_WORD.

#define BINS_PER_DEPTH 1.22e-5f // which gives them 40 octaves

// All lanes call it. It has two barriers.
FUNCTION void find_extent(ENV, uint row_at, uint lane)
{
    if (lane == 0u)
        BEST_WORD = WORST_WORD = 0u;
    group_barrier();
    for (uint part = lane; part < params.parts.value; part += GROUP_SIZE) {
        uint2 peaks = PAIR(work, (row_at + ROW_PEAKS) / 2u + part);
        atomic_raise_to(BEST_WORD, ~peaks.x);
        atomic_raise_to(WORST_WORD, peaks.y);
    }
    group_barrier();
}

// Bins are of even width in the logits, down to the worst. Those that weigh nothing share the last,
// unless they count towards k.
FUNCTION float bins_per_logit(Rules rules, uint best, uint worst)
{
    EXACT float extent = as_float(flip_positive(best)) - as_float(flip_positive(max(worst, best)));
    uint magnitude = max(as_uint(extent) & 0x7fffffffu, LEAST_TEMPERATURE_BITS);
    float spanning = exact_quotient(to_float(BINS - 1u), as_float(magnitude));
    EXACT float weighing = rules.scale * BINS_PER_DEPTH;
    return as_float(max(as_uint(spanning), rules.k + 1u <= 2u ? as_uint(flushed(weighing)) : 0u));
}

FUNCTION uint bin_of(uint key, uint best, float per_logit)
{
    return scaled_gap(key, best, per_logit, to_float(BINS - 1u));
}
