// What top-k has selected, for its probabilities. Those are a softmax at a temperature of 1.

FUNCTION uint selected_bits(ENV, uint4 row, uint rank)
{
    return widen(LOAD(values, params.logits_bytes, row.y + rank * params.values_step),
                 params.logits_bytes, params.logits_are_bf16 != 0u);
}

// That of the first number, which only NaNs can come before. If there is none, nothing needs it.
FUNCTION uint best_selected_key(ENV, uint4 row)
{
    uint low = 0u, high = params.k - 1u;
    for (uint rank = 0u; low < high; rank = (low + high) / 2u) {
        uint bits = selected_bits(env, row, rank), next = rank + 1u;
        bool leads = (params.nans_lead != 0u ? bits & 0x7fffffffu : bits) - (INFINITY_BITS + 1u) <
                     0x007fffffu;
        low = leads ? next : low;
        high = leads ? high : rank;
    }
    return key_of_logit(selected_bits(env, row, low));
}

// How many of `most` take part.
FUNCTION uint count_taking_part(ENV, uint at, uint most)
{
    return params.has_counts != 0u ? clamped_count(WORD(counts, at), most) : most;
}

FUNCTION uint2 add_weight(ENV, uint2 sum, uint key, uint best)
{
    return wide_add(sum, integer_weight(depth_of(key, best, DEPTH_OF_A_NAT), params.lost_bits));
}
