// work.h, for the kernels of the gpu family that read every score.
#define BUFFERS(READ, WRITE) READ(0, scores) READ(1, objectness) WRITE(2, work) WRITE(3, list)
#include "nms/work.h"

#include "nms/candidate.h"
#include "nms/header.h"

#include "common/entry.h"

STRUCT(Sieve)
{
    uint image;
    uint boxes; // that take part
    Cutoffs lowest;
};

FUNCTION Sieve find_sieve(ENV, uint image)
{
    Sieve sieve;
    sieve.image = image;
    sieve.boxes = params.box_count;
    sieve.lowest.score = find_lowest_score(env, GIVEN_SCORE);
    sieve.lowest.logit = sieve.lowest.score;
    if (params.has_begun != 0u) {
        sieve.boxes = WORK_WORD(image, header, VALID_BOXES);
        sieve.lowest = read_cutoffs(env, image);
    }
    return sieve;
}

FUNCTION uint decode_score(ENV, uint element)
{
    if (SPEC_SCORE_BYTES == 1u)
        return dequantized(params.scores, element);
    return widen(element, SPEC_SCORE_BYTES, params.scores.kind == NUMBER_BF16);
}

FUNCTION Entry entry_of(ENV, uint score, uint box, uint class_number)
{
    return unpack_entry(make_candidate(env, score, box, class_number).xyxy);
}

FUNCTION void write_entry(ENV, uint image, uint at, Entry entry)
{
    SET_PAIR(PAIR(list, image * params.list_pitch + at), UINT2(entry.key, entry.index));
}
