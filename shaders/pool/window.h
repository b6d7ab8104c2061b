// Where a window lies on one axis, and how positions are counted.

// The cells of the input that a window covers on one axis.
STRUCT(Window)
{
    uint first;
    uint count;
    uint counted; // by an average
};

// floor(i * size / outputs), where the product may pass 32 bits.
FUNCTION uint adaptive_edge(PoolWindows windows, uint i)
{
    uint fraction = i * windows.ratio_high;
    uint carry = to_uint(fraction + mul_hi(i, windows.ratio_low) < fraction);
    return i * windows.ratio_whole + mul_hi(i, windows.ratio_high) + carry;
}

FUNCTION uint taps_before(uint limit, uint start, uint taps, uint dilation)
{
    if (limit <= start)
        return 0u;
    return min(taps, dilation == 1u ? limit - start : (limit - start - 1u) / dilation + 1u);
}

FUNCTION Window nth_window(PoolWindows windows, uint i)
{
    uint start = i * windows.stride;
    uint taps = windows.taps;
    if (taps == 0u) {
        uint next = adaptive_edge(windows, i + 1u);
        start = adaptive_edge(windows, i);
        taps = next - start + to_uint(next * windows.stride != (i + 1u) * windows.size);
    }
    uint skipped = taps_before(windows.read_begin, start, taps, windows.dilation);
    Window window;
    window.first = start + skipped * windows.dilation - windows.pad;
    window.count = taps_before(windows.read_end, start, taps, windows.dilation) - skipped;
    window.counted = taps_before(windows.counted_end, start, taps, windows.dilation) -
                     taps_before(windows.counted_begin, start, taps, windows.dilation);
    return window;
}

FUNCTION uint to_column_major(uint position, uint depth, uint height, uint width)
{
    uint row = position / width;
    uint slice = row / height;
    return ((position - row * width) * height + (row - slice * height)) * depth + slice;
}
