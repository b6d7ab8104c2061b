// Whether a candidate is above its class's own threshold, if there are any. `rank` is what it is
// ordered by.
FUNCTION bool passes_its_class(ENV, uint image, uint class_number, Bits rank)
{
    if (params.has_class_limits == 0u)
        return true;
    Bits score = rank;
    if (params.has_logits != 0u && params.objectness.bytes == 0u)
        score = as_bits(sigmoid(as_real(rank)));
    Bits limit = BITS_OF_WIDE(WORK_PAIR(image, class_limits, class_number));
    return !is_nan(limit) && is_below(ordered(limit), ordered(score));
}
