// The samples of a bin on one axis. Their positions are rounded in the same steps on every device,
// as a last place can decide whether one is within x.

STRUCT(Samples)
{
    float start;
    float step;
    uint count;
    uint size;  // of the axis
    uint first; // from here to before `end`, they are within x
    uint end;
};

// The two cells round a sample, with their shares of the bin's mean.
STRUCT(Tap)
{
    uint low;
    uint high;
    float low_weight;
    float high_weight;
};

// Or zero. Clang would make a count of bits of the usual test, which Oclgrind cannot run.
FUNCTION bool is_power_of_two(uint count)
{
    return count << clz(count | 1u) << 1 == 0u;
}

// To within a few places, and exact for a power of two.
FUNCTION float share_of(uint count)
{
    float exact = as_float((96u + clz(count)) << 23);
    EXACT float rough = 1.0f / to_float(count);
    return is_power_of_two(count) ? exact : rough;
}

FUNCTION float position_of(Samples samples, uint number)
{
    EXACT float scaled = (to_float(number) + 0.5f) * samples.step;
    EXACT float offset = scaled * share_of(samples.count);
    if (!is_power_of_two(samples.count) && is_finite(scaled))
        offset = exact_quotient(flushed(scaled), to_float(samples.count));
    EXACT float position = samples.start + offset;
    return position;
}

// 0 before x, 1 within it and 2 past it, in the direction that the samples take.
FUNCTION uint stage_of(Samples samples, uint number)
{
    int position = ordered(as_uint(position_of(samples, number)));
    uint stage = to_uint(position >= ordered(as_uint(-1.0f))) +
                 to_uint(position > ordered(as_uint(to_float(samples.size))));
    uint reversed = 2u - stage;
    return samples.step < 0.0f ? reversed : stage;
}

FUNCTION uint count_before_stage(Samples samples, uint stage)
{
    uint low = 0u;
    for (uint high = samples.count; low < high;) {
        uint middle = (low + high) / 2u;
        uint next = middle + 1u;
        bool is_before = stage_of(samples, middle) < stage;
        low = is_before ? next : low;
        high = is_before ? high : middle;
    }
    return low;
}

FUNCTION Samples find_samples(float low, float step, uint count, uint bin, uint size)
{
    Samples samples;
    samples.start = horner(to_float(bin), step, low);
    samples.step = step;
    samples.count = count;
    samples.size = size;
    samples.first = 0u;
    samples.end = count;
    // No sample is further than a step from the start.
    EXACT float reach = fabs(step) * 1.001f;
    EXACT float least = samples.start - (step < 0.0f ? reach : 0.0f);
    EXACT float most = samples.start + (step < 0.0f ? 0.0f : reach);
    if (least < -1.0f || most > to_float(size)) {
        samples.first = count_before_stage(samples, 1u);
        samples.end = count_before_stage(samples, 2u);
    }
    return samples;
}

FUNCTION Tap find_tap(Samples samples, uint number)
{
    float position = fmax(position_of(samples, number), 0.0f);
    Tap tap;
    tap.low = min(to_uint(position), samples.size - 1u);
    tap.high = min(tap.low + 1u, samples.size - 1u);
    EXACT float past = position - to_float(tap.low);
    float fraction = tap.low < tap.high ? past : 0.0f;
    EXACT float low_weight = (1.0f - fraction) * share_of(samples.count);
    EXACT float high_weight = fraction * share_of(samples.count);
    tap.low_weight = low_weight;
    tap.high_weight = high_weight;
    return tap;
}
