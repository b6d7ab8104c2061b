// A candidate as an entry for the sort: the key of its score, and the number of its (box, class)
// pair. That is doubled, so that its lowest bit can hold the sign of a zero, which the key loses.

FUNCTION uint2 make_candidate(ENV, uint score, uint box, uint class_number)
{
    uint pair = box * params.classes.value + class_number;
    return UINT2(0x7fffffffu - to_uint(ordered(score)), 2u * pair + to_uint(score == 0x80000000u));
}

FUNCTION uint score_of_candidate(uint2 candidate)
{
    return from_ordered(to_int(0x7fffffffu - candidate.x)) | candidate.y << 31;
}

STRUCT(Cutoffs)
{
    int score;
    int logit;
};

FUNCTION Cutoffs read_cutoffs(ENV, uint image)
{
    Cutoffs lowest;
    lowest.score = to_int(WORK_WORD(image, header, LOWEST_SCORE));
    lowest.logit = to_int(WORK_WORD(image, header, LOWEST_LOGIT));
    return lowest;
}

// The score that a pair is ordered by, or a NaN if it does not pass.
FUNCTION uint judge_score(ENV, Cutoffs lowest, uint score, uint objectness)
{
    if (params.objectness.bytes == 0u)
        return reaches(score, lowest.logit) ? score : NAN_BITS;
    if (params.has_logits != 0u) {
        if (!reaches(score, lowest.logit) || !reaches(objectness, lowest.logit))
            return NAN_BITS;
        score = as_uint(sigmoid(as_float(score)));
        objectness = as_uint(sigmoid(as_float(objectness)));
    }
    float product = times(flushed(as_float(score)), flushed(as_float(objectness)));
    bool passes = !is_nan(score) && !is_nan(objectness) && reaches(as_uint(product), lowest.score);
    return passes ? as_uint(product) : NAN_BITS;
}
