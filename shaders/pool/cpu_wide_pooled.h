// What cpu_sliding.cl pools, in eight lanes of 64 bits. An element is in the low bits of a lane.

typedef ulong8 __attribute__((aligned(8))) LooseLongs;

// SPEC_MODE, as the preprocessor sees it.
#if CONSTANT_1 == MODE_AVERAGE
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef double8 __attribute__((aligned(8))) Sums;

STRUCT(Pooled)
{
    Sums sum;
    Sums lost;   // by the sum, to rounding
    Sums shrunk; // so that it cannot overflow
};

FUNCTION Pooled nothing_pooled(ENV)
{
    return (Pooled){0.0, 0.0, 0.0};
}

FUNCTION Pooled pooled_cells(ENV, uint bytes, ulong8 elements, ulong8 positions)
{
    uint8 narrow = convert_uint8(elements);
    if (bytes == 2)
        narrow = params.is_bf16 ? narrow << 16 : widen_f16(narrow);
    double8 cells = bytes == 8 ? as_double8(elements) : convert_double8(as_float8(narrow));
    return (Pooled){cells, -0.0, cells * 0x1p-64};
}

// Knuth's two-sum.
FUNCTION Pooled combine(Pooled a, Pooled b)
{
    double8 sum = a.sum + b.sum, of_b = sum - a.sum;
    double8 lost = (a.sum - (sum - of_b)) + (b.sum - of_b);
    return (Pooled){sum, a.lost + b.lost + lost, a.shrunk + b.shrunk};
}

// The shrunk sum has lost the smallest cells, so it serves only where the other has overflowed.
FUNCTION ulong8 finish(ENV, uint bytes, Pooled pooled, uint counted)
{
    const double largest = DBL_MAX * 0x1p-64, cells = max(counted, 1u);
    double8 averages = (pooled.sum + pooled.lost) / cells;
    long8 is_finite = fabs(averages) <= DBL_MAX;
    if (any_of(~convert_int8(is_finite))) {
        double8 shrunk = pooled.shrunk / cells;
        double8 grown = fmin(fmax(shrunk, (double8)-largest), (double8)largest) * 0x1p64;
        averages = is_finite ? averages : fabs(shrunk) <= DBL_MAX ? grown : shrunk;
    }
    if (bytes == 8)
        return as_ulong8(averages);
    uint8 bits = as_uint8(convert_float8(averages));
    if (bytes == 2)
        bits = params.is_bf16 ? narrow_to_bf16(bits) : narrow_to_f16(bits);
    return convert_ulong8(bits);
}

#define positions_of(pooled) ((ulong8)0)
#else
#define SIGN (1ul << 63)
#define IS_FLOAT (params.key.negative_mask != 0)
#define UNSIGNED_FLIP (params.key.flip == ~0u ? SIGN : 0)
#define INFINITE_RANK ((long)params.key.nan_above << 32)
#define NAN_RANK ((long)~SIGN)

typedef long8 __attribute__((aligned(8))) Ranks;

// A rank is a signed integer in the order of the cells, with -0 at 0 and every NaN at the top.
STRUCT(Pooled)
{
    Ranks rank, position;
};

FUNCTION Pooled nothing_pooled(ENV)
{
    return (Pooled){(long8)(IS_FLOAT ? -INFINITE_RANK : (long)SIGN), (long8)NO_INDEX};
}

FUNCTION Pooled pooled_cells(ENV, uint bytes, ulong8 elements, ulong8 positions)
{
    ulong8 bits = elements << (64 - 8 * bytes);
    long8 rank = as_long8(bits ^ UNSIGNED_FLIP);
    if (IS_FLOAT) {
        long8 magnitude = as_long8(bits & ~SIGN);
        rank = magnitude > INFINITE_RANK ? NAN_RANK : rank < 0 ? -magnitude : magnitude;
    }
    return (Pooled){rank, INDEXING ? as_long8(positions) : (long8)NO_INDEX};
}

FUNCTION Pooled combine(Pooled a, Pooled b)
{
    long8 wins = b.rank > a.rank;
    if (INDEXING) {
        wins |= (b.rank == a.rank) & (b.position < a.position);
        a.position = wins ? b.position : a.position;
    }
    a.rank = wins ? b.rank : a.rank;
    return a;
}

FUNCTION ulong8 finish(ENV, uint bytes, Pooled pooled, uint counted)
{
    ulong8 bits = as_ulong8(pooled.rank) ^ UNSIGNED_FLIP;
    if (IS_FLOAT)
        bits = pooled.rank < 0 ? as_ulong8(-pooled.rank) | SIGN : bits;
    return bits >> (64 - 8 * bytes);
}

#define positions_of(pooled) as_ulong8((pooled).position)
#endif
