// candidate.h for scores of 64 bits: an entry is (high word of the key, pair, low word, 0).

FUNCTION uint4 make_wide_candidate(ENV, uint2 score, uint box, uint class_number)
{
    uint2 key = wide_ordered(score) ^ UINT2(0xffffffffu, 0x7fffffffu);
    uint pair = box * params.classes.value + class_number;
    return UINT4(key.y, 2u * pair + to_uint(score.y == 0x80000000u && score.x == 0u), key.x, 0u);
}

FUNCTION uint2 score_of_wide_candidate(uint4 candidate)
{
    return wide_from_ordered(UINT2(~candidate.z, candidate.x ^ 0x7fffffffu)) |
           UINT2(0u, candidate.y << 31);
}
