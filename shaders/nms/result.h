// Writes a kept box to the output, which has been filled with -1 beforehand.

FUNCTION void write_kept(ENV, uint image, uint rank, uint box)
{
    uint at = image * params.result_pitch + rank;
    uint index = WORK_WORD(image, indices, box);
    if (params.index_words == 1u)
        WORD(result, at) = index;
    else
        SET_PAIR(PAIR(result, at), UINT2(index, 0u));
}
