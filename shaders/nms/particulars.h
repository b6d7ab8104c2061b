// A candidate's group and score, as they are laid out.

FUNCTION uint2 read_group(ENV, uint image, uint box, uint class_number)
{
    uint at = offset_in(params.groups, image, box, 0u);
    if (params.groups.bytes == 8u)
        return PAIR(extra, at);
    return UINT2(params.groups.bytes == 4u ? WORD(extra, at) : class_number, 0u);
}

FUNCTION void write_score(ENV, uint image, uint place, uint4 candidate)
{
    bool is_logit = params.has_logits != 0u && params.objectness.bytes == 0u;
#ifdef IN_F64
    uint2 score = score_of_wide_candidate(candidate);
    SET_PAIR(WORK_PAIR(image, scores, place), is_logit ? as_bits(sigmoid(as_real(score))) : score);
#else
    // Soft-NMS needs the sigmoid of every candidate. Otherwise only the winners get theirs.
    uint score = score_of_candidate(candidate.xy);
    if (is_logit && params.is_soft != 0u)
        score = as_uint(sigmoid(as_float(score)));
    if (SPEC_WIDE != 0u)
        SET_PAIR(WORK_PAIR(image, scores, place), score_of_wide_candidate(candidate));
    else
        WORK_WORD(image, scores, place) = score;
#endif
}
