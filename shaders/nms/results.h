// Writes a candidate's index and score to the outputs, or with a place of NO_INDEX, padding.
FUNCTION void write_result(ENV, uint image, uint place, uint at)
{
    bool is_kept = place != NO_INDEX;
    uint index = NO_INDEX;
    uint2 score = UINT2(0u, 0u);
    if (is_kept) {
        index = WORK_WORD(image, indices, place);
        if (params.keeps_scores != 0u)
            score = SPEC_WIDE != 0u ? WORK_PAIR(image, scores, place)
                                    : UINT2(WORK_WORD(image, scores, place), 0u);
    }
    WRITE_INDEX(indices, at, index);
    if (params.keeps_scores == 0u)
        return;
    bool is_logit =
        params.has_logits != 0u && params.objectness.bytes == 0u && params.is_soft == 0u;
    if (SPEC_WIDE != 0u)
        SET_PAIR(PAIR(scores, at), score);
    else
        WORD(scores, at) = is_logit && is_kept ? as_uint(sigmoid(as_float(score.x))) : score.x;
}
