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

// What a box's scores are multiplied by, or a NaN if none of them can pass.
FUNCTION uint box_weight(ENV, Cutoffs lowest, uint objectness)
{
    if (params.objectness.bytes == 0u || params.has_logits == 0u)
        return objectness;
    if (!reaches(objectness, lowest.logit))
        return NAN_BITS;
    return as_uint(sigmoid(as_float(objectness)));
}

// The score that a pair is ordered by, or a NaN if it does not pass.
FUNCTION uint judge_score(ENV, Cutoffs lowest, uint score, uint weight)
{
    if (params.objectness.bytes == 0u)
        return reaches(score, lowest.logit) ? score : NAN_BITS;
    if (params.has_logits != 0u) {
        if (!reaches(score, lowest.logit) || is_nan(weight))
            return NAN_BITS;
        score = as_uint(sigmoid(as_float(score)));
    }
    float product = times(flushed(as_float(score)), flushed(as_float(weight)));
    bool passes = !is_nan(score) && !is_nan(weight) && reaches(as_uint(product), lowest.score);
    return passes ? as_uint(product) : NAN_BITS;
}
