// pooled.h for eight outputs at a time, in f32. For the cpu family only, whose devices compare all
// floats exactly, so a plain maximum needs no keys.
//
// Averages that come out not finite are taken again, with `mends` set: from cells that are shrunk,
// so that finite ones cannot overflow.
#define AVERAGING (SPEC_MODE == MODE_AVERAGE)
#define INDEXING (SPEC_MODE == MODE_MAX_INDEXED)

// A kernel that leaves NaNs out of its maxima, and pools again where it has met one, sets this
// first.
#ifndef HASTY
#define HASTY false
#endif

#include "pool/cpu_cells.h"

#include "common/cpu_keys.h"

STRUCT(Pooled)
{
    uint8 value;
    uint8 position;
};

// As tms_key_format() gives it for the largest f32, but known to the compiler.
FUNCTION KeyFormat f32_keys()
{
    const KeyFormat format = {0x7f800000u, 0x7fffffffu, 0x80000000u, 0x7fffffffu, 0x7fffffffu};
    return format;
}

FUNCTION Pooled pooled_cells(uint8 elements, uint8 positions, bool mends)
{
    if (mends)
        elements = as_uint8(as_float8(elements) * as_float(SHRINK_BITS));
    const Pooled pooled = {INDEXING ? keys_of(f32_keys(), 4, elements) : elements, positions};
    return pooled;
}

FUNCTION Pooled nothing_pooled()
{
    return pooled_cells((uint8)(AVERAGING ? 0u : 0xff800000u), (uint8)NO_INDEX, false);
}

FUNCTION Pooled only_where(int8 real, Pooled pooled)
{
    pooled.value = real ? pooled.value : nothing_pooled().value;
    pooled.position = real ? pooled.position : nothing_pooled().position;
    return pooled;
}

// One instruction on most processors. A NaN in `next` is lost.
FUNCTION uint8 greater(float8 old, float8 next)
{
#if defined(__clang__) && defined(__AVX__)
    return as_uint8(__builtin_ia32_maxps256(next, old));
#else
    float8 most = next > old ? next : old;
    return as_uint8(most);
#endif
}

FUNCTION Pooled combine(Pooled a, Pooled b)
{
    float8 old = as_float8(a.value), next = as_float8(b.value);
    if (AVERAGING) {
        a.value = as_uint8(old + next);
    } else if (!INDEXING) {
        // All ones is a NaN, and a NaN in `old` stays.
        a.value = greater(old, next) | as_uint8(next != next);
    } else {
        int8 wins = (b.value < a.value) | ((b.value == a.value) & (b.position < a.position));
        a.value = min(a.value, b.value);
        a.position = wins ? b.position : a.position;
    }
    return a;
}

FUNCTION int8 is_finite8(float8 values)
{
    return fabs(values) <= FLT_MAX;
}

// The shrunk sum has lost the smallest cells, so it serves only where the other has overflowed.
FUNCTION uint8 mended(uint8 written, float8 shrunk)
{
    const float largest = as_float(LARGEST_SHRUNK_BITS);
    float8 grown = is_finite8(shrunk)
                       ? fmin(fmax(shrunk, (float8)-largest), (float8)largest) * as_float(GROW_BITS)
                       : shrunk;
    return is_finite8(as_float8(written)) ? written : as_uint8(grown);
}

// As keys give it: +0 for either zero, and one NaN for all.
FUNCTION uint8 canonical(float8 maximum, bool may_be_nan)
{
    uint8 number = as_uint8(maximum + 0.0f);
    return may_be_nan ? (maximum != maximum ? (uint8)0x7fffffffu : number) : number;
}

FUNCTION void write_indices(ENV, Output place, uint y_at, uint step, uint count, uint8 positions)
{
    if (count == 8 && step == 1 && params.index_words == 1 && params.column_major_width == 0) {
        uint channel_step = params.channels_last ? params.index_channel_stride : 0;
        uint8 index = index_of(env, place, 0) + LANE_NUMBERS * channel_step +
                      positions * params.index_cell_stride;
        store8(POINTER(uint, indices) + y_at, index | as_uint8(positions == NO_INDEX));
        return;
    }
    uint lanes[8];
    store8_private(lanes, positions);
    NO_UNROLL
    for (uint i = 0; i < count; i++, place.at[CHANNEL] += params.channels_last)
        write_index(env, y_at + i * step, index_of(env, place, lanes[i]));
}

// Writes `count` neighbouring outputs from `place` on. With params.channels_last they are channels.
// Returns the lanes that need mending.
FUNCTION int8 write_pooled(ENV, Cells y, Output place, uint y_at, uint count, Pooled pooled,
                           float8 cells, bool is_again)
{
    uint8 values = AVERAGING  ? as_uint8(as_float8(pooled.value) / cells)
                   : INDEXING ? words_of(f32_keys(), pooled.value)
                              : canonical(as_float8(pooled.value), !HASTY || is_again);
    if (AVERAGING && is_again)
        values = mended(load_apart(y, y_at, count), as_float8(values));
    store_cells(y, y_at, count, values);
    if (INDEXING)
        write_indices(env, place, y_at, y.step, count, pooled.position);
    return AVERAGING ? ~is_finite8(as_float8(pooled.value)) : (int8)0;
}
