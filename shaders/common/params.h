// Parts of parameter blocks that several operations share.
//
// A block must have one layout in C, OpenCL C and GLSL's std140. So it holds only 4-byte scalars
// and structs; each struct in it is a multiple of 16 bytes, and they come before the scalars.
#ifndef TMS_SHADERS_COMMON_PARAMS_H
#define TMS_SHADERS_COMMON_PARAMS_H

#define NO_INDEX 0xffffffffu
#define SMALLEST_NORMAL_BITS 0x00800000u // of an f32

// Entries in a tile for each invocation of a group. It is odd, so that lanes which each write
// theirs in a row use different banks.
#define TILE_PER_LANE 7u

// The axes of a tensor, and one more for the two words of a 64-bit element.
#define MAX_DIMS 9

// Division by multiplication: see divide() in arithmetic.h.
STRUCT(Divisor)
{
    uint value;
    uint magic;
    uint shift;
    uint unused;
};

// One axis of an index space, with its stride in each of four things that are indexed by it.
STRUCT(WalkAxis)
{
    Divisor size;
    uint stride_x;
    uint stride_y;
    uint stride_z;
    uint stride_w;
};

// How to turn an element's bits, moved to the top of a word, into a key: see keys.h.
STRUCT(KeyFormat)
{
    uint nan_above;     // a greater magnitude is a NaN
    uint nan_bits;      // what every NaN counts as
    uint negative_zero; // bits that count as +0
    uint negative_mask; // inverted in negative values, to order sign and magnitude
    uint flip;          // inverted in all values, for the sign and the direction
    uint unused0;
    uint unused1;
    uint unused2;
};

// The same order in half the instructions, for up to 32 bits: see ranks.h.
STRUCT(RankFormat)
{
    uint invert; // makes the best values the largest
    uint split;  // above this are the negative floats
    uint top;
    uint turn;
    uint least; // NaNs lie beyond one of these two, or at it
    uint most;
    uint first_number; // the best rank that is no NaN's, where those are the best
    uint unused;
};

// For a kernel with an invocation for each point of a walk: see tms_plan_points().
STRUCT(PointParams)
{
    WalkAxis walk[MAX_DIMS]; // w is a position along some axis, counted from first_position
    KeyFormat key;
    uint walk_rank;
    uint points;
    uint first_position;

    uint filler_high; // the element that takes the place of one that is dropped, at the top of 64
                      // bits
    uint filler_low;
    uint index_words;
    uint has_valid_count;
    uint has_threshold;
    uint threshold_key; // of an f32, unless the elements are integers or have 64 bits
    uint threshold_key_low;
    uint is_bf16;
    uint divisor;
};

STRUCT(FillParams)
{
    uint count;
    uint word;
};

#endif
