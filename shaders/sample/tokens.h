// Reads a row's tokens as keys, with no branch, so that several loads are in flight together.

FUNCTION uint key_at(ENV, uint4 row, uint index)
{
    uint at = min(index, params.size - 1u);
    uint bits = widen(LOAD(logits, SPEC_ELEMENT_BYTES, row.x + at * params.logits_step),
                      SPEC_ELEMENT_BYTES, params.logits_are_bf16 != 0u);
#ifdef HAS_BIAS
    if (SPEC_BIAS_BYTES != 0u) {
        uint place = row.y + at * params.bias_step;
        uint added = SPEC_BIAS_BYTES == 8u ? float_of_wide(PAIR(bias, place))
                                           : widen(LOAD(bias, SPEC_BIAS_BYTES, place),
                                                   SPEC_BIAS_BYTES, params.bias_is_bf16 != 0u);
        bits = as_uint(plus(flushed(as_float(bits)), flushed(as_float(added))));
    }
#endif
    return key_of_logit(bits) | (index == at ? 0u : NO_KEY);
}

FUNCTION uint4 keys_at(ENV, uint4 row, uint4 indices)
{
    return UINT4(key_at(env, row, indices.x), key_at(env, row, indices.y),
                 key_at(env, row, indices.z), key_at(env, row, indices.w));
}

// Of B blocks, block b is the tokens b, b + B, b + 2B and so on. So loads coalesce, and a run of
// good tokens spreads over many blocks.
FUNCTION uint4 four_of_block(ENV, uint block, uint first)
{
    return block + (first + UINT4(0u, 1u, 2u, 3u)) * params.blocks;
}
