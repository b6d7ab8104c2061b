// Helpers for numbers. All take integers that are not negative, unless they say otherwise.
#ifndef TMS_BASE_NUMBERS_H
#define TMS_BASE_NUMBERS_H

#include "api/base/count_of.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline int64_t min64(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t max64(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp64(int64_t value, int64_t low, int64_t high)
{
    return min64(max64(value, low), high);
}

static inline int64_t divide_up(int64_t value, int64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline int64_t round_up(int64_t value, int64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

// The least power of two that is at least value.
static inline int64_t power_of_two_above(int64_t value)
{
    int64_t power = 1;
    while (power < value)
        power *= 2;
    return power;
}

// The greatest power of two that is at most value, which is at least 1.
static inline int64_t power_of_two_below(int64_t value)
{
    return power_of_two_above(value / 2 + 1);
}

static inline uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint64_t bits_of_f64(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

// The least n for which 2^n is at least value.
static inline int log2_up(int64_t value)
{
    int n = 0;
    while ((INT64_C(1) << n) < value)
        n++;
    return n;
}

// A step of FNV-1a. It guards against accidents, not against an opponent.
static inline uint64_t hash_byte(uint64_t so_far, unsigned char byte)
{
    return (so_far ^ byte) * UINT64_C(0x100000001b3);
}

// These stop at INT64_MAX, so that one comparison at the end catches an overflow at any step.
static inline int64_t saturating_add(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static inline int64_t saturating_multiply(int64_t a, int64_t b)
{
    return b != 0 && a > INT64_MAX / b ? INT64_MAX : a * b;
}

static inline bool ranges_overlap(uint64_t a, uint64_t a_size, uint64_t b, uint64_t b_size)
{
    return a_size > 0 && b_size > 0 && (a < b ? b - a < a_size : a - b < b_size);
}

#endif
