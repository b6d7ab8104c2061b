// Lays an image's candidates out in order of score, with the kernel's own write_box(). The groups
// of an image share its candidates evenly, and an invocation takes one at a time.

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

FUNCTION void lay_out(ENV, uint image, uint place)
{
    uint entry = image * params.list_pitch + place;
    uint4 candidate = SPEC_WIDE != 0u ? QUAD(list, entry) : PAIR(list, entry).xyxy;
    uint box = divide(candidate.y / 2u, params.classes);
    uint class_number = candidate.y / 2u - box * params.classes.value;
    write_box(env, image, place, box, offset_in(params.boxes, image, box, class_number));
    SET_PAIR(WORK_PAIR(image, groups, place), read_group(env, image, box, class_number));
    WORK_WORD(image, indices, place) = box;
    WORK_WORD(image, tallies, place) = 0u;
    if (params.has_bins != 0u && place % CANDIDATES_PER_BIN == 0u)
        WORK_WORD(image, bin_counts, place / CANDIDATES_PER_BIN) = 0u;
    if (params.keeps_scores != 0u)
        write_score(env, image, place, candidate);
}

FUNCTION void run(ENV, uint group, uint lane)
{
    uint image = group / params.groups_per_image;
    uint count = taking_part(env, image);
    uint share = divide_up(count, params.groups_per_image * GROUP_SIZE) * GROUP_SIZE;
    uint first = (group - image * params.groups_per_image) * share;
    for (uint place = first + lane; place < min(first + share, count); place += GROUP_SIZE)
        lay_out(env, image, place);
}
